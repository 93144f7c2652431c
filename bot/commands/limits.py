"""How much one person may ask for, and how long the queue may grow."""

from bot.config import Limits
from bot.store.intake import Load


def refusal(limits: Limits, load: Load) -> str | None:
    if load.asked_this_minute >= limits.per_user_per_minute:
        return "That is a lot of wine for one minute. Try again shortly."
    # A tenth more is kept for workspaces with nothing waiting, so that one cannot shut out all.
    room = limits.queue + (0 if load.waiting_here else limits.queue // 10)
    return "Too many people are waiting. Try again in a minute." if load.waiting >= room else None
