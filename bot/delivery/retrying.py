"""Calling a platform that may be having a bad moment."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from sqlalchemy.exc import SQLAlchemyError
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_delay,
    stop_never,
    wait_exponential,
)
from tenacity.stop import stop_base

from bot.chat.messages import Address, Chat, Destination, PostGone, Reply, Unreachable
from bot.ops.logs import describe
from generation.errors import SommelierError

log = logging.getLogger(__name__)

_SECONDS_OF_TRYING = 30 * 60  # as long as Slack's reply address lasts


class GaveUp(Unreachable):
    """The platform never said no. It only kept failing."""


async def retry[Result](chat: Chat, call: Callable[[], Awaitable[Result]]) -> Result:
    """For sending. Raises GaveUp once it has tried for half an hour."""
    stop, wait = stop_after_delay(_SECONDS_OF_TRYING), wait_exponential(0.25, max=30)
    return await _repeat(chat, call, (PostGone, Unreachable), stop, wait)


async def deliver_once(
    chat: Chat, to: Destination, reply: Reply, record: Callable[[Address], Awaitable[None]]
) -> None:
    """An edit is harmless to repeat, but a new message is not. So its address is first recorded as
    used, and any later attempt, after a restart too, knows that it may be a repeat."""
    repeat = to
    if not to.post:
        repeat = replace(to, address=to.address | {"sent": True})
        await record(repeat.address)
    attempts = iter([to])
    await retry(chat, lambda: chat.deliver(next(attempts, repeat), reply))


async def keep_trying(chat: Chat, call: Callable[[], Awaitable[None]]) -> None:
    """For connecting. A refused token or a broken database stops the bot. An outage does not, so
    that other platforms carry on."""
    wait = wait_exponential(1, max=300)
    await _repeat(chat, call, (SommelierError, SQLAlchemyError, BrokenPipeError), stop_never, wait)


async def if_possible(chat: Chat, nicety: Awaitable[None]) -> Exception | None:
    """For what a review can do without. Returns what went wrong."""
    try:
        await nicety
    except Exception as error:
        log.warning("Left a detail out on %s: %s", chat.name, describe(error))
        return error
    return None


async def _repeat[Result](
    chat: Chat,
    call: Callable[[], Awaitable[Result]],
    final: tuple[type[Exception], ...],
    stop: stop_base,
    wait: wait_exponential,
) -> Result:
    async def attempt() -> Result:
        return await call()

    return await AsyncRetrying(
        retry=retry_if_exception(lambda e: isinstance(e, Exception) and not isinstance(e, final)),
        stop=stop,
        wait=wait,
        before_sleep=partial(_warn, chat),
        retry_error_callback=_give_up,
    )(attempt)


def _warn(chat: Chat, state: RetryCallState) -> None:
    pause = state.upcoming_sleep
    log.warning("Trouble with %s, retrying in %g s: %s", chat.name, pause, _trouble(state))


def _give_up(state: RetryCallState) -> None:
    raise GaveUp(_trouble(state))


def _trouble(state: RetryCallState) -> str:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Exception)
    return describe(error)
