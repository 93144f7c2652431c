"""`palate`: what this workspace has come to like, and its admins' say over that."""

from dataclasses import replace
from functools import partial

from bot.chat.messages import Button, Reply
from bot.commands import admin, admin_replies
from bot.commands.spec import ButtonSpec, Call, CommandSpec, Permission
from bot.store import palates as stored
from bot.store.facts import fact

_TITLE = "The palate here"
_OFF = "The palate is off here, so thumbs do not change the notes. To undo that: palate on"
_LEANING = (
    "Most notes here lean that way, unless you ask for words, a dial or a style. "
    "One in ten does not, so that tastes can change."
)
_NO_CONSENT = (
    "I learn no palate here: Slack's rules may forbid learning from votes, so that takes a yes "
    "from whoever runs me, and only their own workspace can have one."
)


async def _tell(call: Call) -> Reply:
    bot, place = call.bot, call.place
    if not (await bot.workspaces.get(*place)).settings.palate:
        return Reply(_OFF, title=_TITLE)
    if not await bot.palates.has_consent(place):
        return await _ask_for_consent(call)
    palate, is_due = await stored.palate_of(bot.database, place)
    if palate and palate.taste:
        body = f"Going by the thumbs here, {palate.about}. {_LEANING}"
    elif palate:
        body = f"No palate yet: {palate.about}."
    else:
        body = "No palate yet. Give a 👍 to the notes that you like, and later ones will follow."
    reading = "I am still reading the latest votes. " if is_due else ""
    return Reply(body, title=_TITLE, footer=f"{reading}Admins: palate reset, palate off")


async def _ask_for_consent(call: Call) -> Reply:
    """It is the yes that a retrain asks for, so the same people are asked the same question."""
    is_home = call.command.workspace == await fact(call.bot.database, "slack home")
    if is_home and call.bot.retraining.slack.may_answer and await call.is_admin():
        question = admin_replies.SLACK_QUESTION
        body = f"{question.body}\n\nA yes counts for the palate here, and for retrains."
        return replace(
            question, body=body, buttons=[(a.label, Button(a.name, "0")) for a in _ANSWERS]
        )
    return Reply(_NO_CONSENT, title=_TITLE)


async def _answer(agrees: bool, call: Call) -> Reply:
    await admin.record_consent(agrees, call)
    return await _tell(call) if agrees else Reply("Votes from Slack stay out of all learning.")


async def _reset(call: Call) -> Reply:
    await stored.void(call.bot.database, call.place, reset=True)
    await call.audit_here("reset the palate")
    return Reply("The palate is reset. It starts afresh, from the notes that I pour from now on.")


async def _switch(is_on: bool, call: Call) -> Reply:
    await call.bot.workspaces.change(*call.place, palate=is_on)
    await stored.void(call.bot.database, call.place)
    await call.audit_here(f"switched the palate {'on' if is_on else 'off'}")
    if is_on and await call.bot.palates.has_consent(call.place):
        return Reply("The palate is on, and learns from the votes so far. To see it: palate")
    return await _tell(call)


_ADMIN = Permission.WORKSPACE_ADMIN
_ANSWERS = [
    ButtonSpec("palate-agree", partial(_answer, True), Permission.ADMIN, label="Use Slack votes"),
    ButtonSpec("palate-decline", partial(_answer, False), Permission.ADMIN, label="Leave them out"),
]

COMMANDS = [
    CommandSpec("palate", _tell, summary="what people here have come to like", buttons=_ANSWERS),
    CommandSpec("palate reset", _reset, _ADMIN, aliases=["reset palate"]),
    CommandSpec("palate off", partial(_switch, False), _ADMIN),
    CommandSpec("palate on", partial(_switch, True), _ADMIN),
]
