"""`forget-me`."""

from bot.chat.messages import Reply
from bot.commands.spec import Call, CommandSpec, Permission
from bot.store.batching import patiently
from bot.store.erasure import forget_person

_FORGOTTEN = Reply(
    "I have erased your votes, your notes, your guesses and scores, and every opening and word "
    "that you typed, along with the stored reviews that used them and any request of yours that "
    "was still waiting. Messages already in the chat stay there until someone removes them."
)


async def _forget(call: Call) -> Reply:
    bot, person = call.bot, call.person
    bot.dispatcher.withdraw(lambda delivery: delivery.concerns(person))
    await bot.queue.settled()
    await bot.votes.settled()
    await bot.picks.settled()
    await bot.rounds.guesses.record.settled()
    await patiently(bot.database, lambda: forget_person(bot.database, person))
    bot.dispatcher.withdraw(lambda delivery: delivery.concerns(person))  # accepted meanwhile
    return _FORGOTTEN


COMMANDS = [
    CommandSpec(
        "forget-me",
        _forget,
        Permission.ANYONE,
        summary="erase your votes, your notes and what you typed",
        aliases=["forgetme"],
    )
]
