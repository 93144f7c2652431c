"""A whole new command in one file: two reviews in one post, and buttons of its own."""

from bot.chat.messages import Button, Reply
from bot.commands.pour import job_for
from bot.commands.review_post import REMOVE
from bot.commands.spec import Argument, ButtonSpec, CommandSpec, Enqueue, Permission
from bot.delivery.jobs import Job, Layout


def _finished(delivery, vote_buttons):
    first, second = delivery.jobs
    buttons = [("Rematch", Button("rematch", "riesling: 91 points"))]
    buttons += [(REMOVE.label, Button(REMOVE.name, first.handle))]
    return Reply(f"{first.result.text} or {second.result.text}", buttons=buttons)


PAIR = Layout("pair", lambda delivery, place: Reply("Pouring two…"), _finished)


async def _pair(call):
    job = await job_for(call.bot, call.argument.replace(":", ""))
    return Enqueue(PAIR, [[Job(job.request.again(), job.model, votable=False) for _ in "ab"]])


async def _shout(call):
    return Reply(call.argument.upper())


COMMANDS = [
    CommandSpec(
        "pair",
        _pair,
        refuse_if_slow=True,
        summary="two notes side by side",
        examples=["merlot"],
        argument=Argument("wine", "A request"),
        buttons=[ButtonSpec("rematch", _pair, refuse_if_slow=True)],
        layouts=[PAIR],
    ),
    CommandSpec(
        "shout", _shout, Permission.ADMIN, summary="Say it loud", argument=Argument("words", "Any")
    ),
]
