"""Keeps sign-ins within Discord's 1,000 a day, past which it resets the bot's token.

The count is in the database, so that it holds through a crash loop under any service manager.
"""

import asyncio
import logging
import time

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.batching import patiently
from bot.store.facts import fact, set_fact

log = logging.getLogger(__name__)

# A token bucket: at most 100 + 86,400 / 100 = 964 in any day.
_BURST = 100
_SECONDS_EACH = 100


async def wait_for_sign_in(database: AsyncEngine) -> float:
    """Returns the time at which the bucket will be full again."""
    stored = await patiently(database, lambda: fact(database, "discord sign-ins"))
    # Capped, in case the clock has been set back.
    full_at = min(float(stored or 0), time.time() + _BURST * _SECONDS_EACH)
    if (pause := full_at - time.time() - (_BURST - 1) * _SECONDS_EACH) > 0:
        log.warning("Signing in to Discord too often, so waiting %d s.", pause)
        await asyncio.sleep(pause)
    return full_at


async def take_sign_in(database: AsyncEngine) -> None:
    full_at = max(await wait_for_sign_in(database), time.time()) + _SECONDS_EACH
    await patiently(database, lambda: set_fact(database, "discord sign-ins", str(full_at)))
