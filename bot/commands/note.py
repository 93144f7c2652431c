"""`note`: keeps what a member really drank and thought, and has the critic guess their points."""

import asyncio
import logging
import re
from collections.abc import Sequence

from bot.chat.messages import Button, Field, Form, Reply
from bot.commands import limits
from bot.commands.spec import Argument, ButtonSpec, Call, CommandSpec, Enqueue, Option
from bot.notes.reading import (
    as_typed,
    for_the_critic,
    identify,
    score_on_another_scale,
    split_label,
    take_points,
)
from bot.store.notes import Note, Owner, add_note, record_verdict
from generation.errors import SommelierError
from generation.request.results import Verdict
from generation.text.words import fold

log = logging.getLogger(__name__)

SHARE, DELETE = "note-share", "note-delete"
"""The names of buttons, whose value is a note's key."""

_LONGEST_LABEL, _LONGEST_TEXT, _MOST_NOTES = 150, 1500, 2000
_SECONDS_FOR_THE_CRITIC = 20
_USAGE = "Say what you drank, a colon, and what you thought: note 2019 Barolo: tar and roses"
# Taken for requests, these would be posted in public. The colon is no emoji's and no link's.
_OTHER_OPENINGS = (
    r"(?:notes|(?:add|new|my|save|keep)(?: an?| my)? notes?):? ([^:]*(?:[^:\s<]:(?!//)| :\s).+)"
)
_ASKS_FOR_ONE = re.compile(r"(?:on|for|about|of) [^:]*", re.IGNORECASE)


def owner(call: Call) -> Owner:
    return Owner(call.person, *call.place)


def points_of(note: Note) -> str:
    own = f"your {note.points} points" if note.points else ""
    guess = f"the critic's {note.guess}{'' if own else ' points'}" if note.guess else ""
    return ", ".join(filter(None, [own, guess])) or "no points"


def shown(note: Note) -> Reply:
    verdict = note.verdict or "The critic is away, and will read it when you say: notes"
    uncounted = score_on_another_scale(note.text)
    lines = [
        f"“{note.text}”\n",
        f"Your points: {note.points}." if note.points else "",
        f"I count only points out of 100, so not your {uncounted}." if uncounted else "",
        f"The critic's guess: {verdict}" if note.verdict else verdict,
    ]
    return Reply(
        "\n".join(filter(None, lines)),
        title=f"{note.number}. {note.label}",
        footer="Only you see this, and it trains no model. To see all of yours: notes",
        family=note.family,
        buttons=[("Share here", Button(SHARE, note.key)), ("Delete", Button(DELETE, note.key))],
    )


async def judged(call: Call, notes: Sequence[Note]) -> list[Note]:
    """With a verdict on each that the critic can be got to read just now. The worker is asked
    directly, since what is queued is posted, and is in the operator's export."""
    done = list(notes)
    try:
        async with asyncio.timeout(_SECONDS_FOR_THE_CRITIC):
            for place, note in enumerate(notes):
                if not note.verdict:
                    done[place] = await _judge(call, note)
    except (SommelierError, TimeoutError) as error:
        log.warning("A member's note has to wait for the critic. %s", error)
    return done


async def _judge(call: Call, note: Note) -> Note:
    model = await call.bot.parsers.default_model()
    verdict = await call.bot.worker.write(model, for_the_critic(note.text))
    # The critic opens with its points only if it stands by them.
    is_sure = isinstance(verdict, Verdict) and verdict.text[0].isdigit()
    note = note._replace(
        verdict=verdict.text, guess=verdict.record()["points"] if is_sure else None
    )
    await record_verdict(call.bot.database, owner(call), note)
    return note


async def _note(call: Call) -> Reply | Enqueue | None:
    if not call.command.options and _ASKS_FOR_ONE.fullmatch(call.argument):  # `note on merlot`
        return await call.bot.registry.default.run(call)
    label, text = _parts(call)
    _check_lengths(label, text)
    if not (fold(label) and text):
        return Reply(_USAGE, form=_form(label, text))
    return await _keep(call, label, text)


def _parts(call: Call) -> tuple[str, str]:
    if given := call.command.options:
        return _cleaned(given.get("wine", ""), given.get("text", ""))
    label, text = _cleaned(*split_label(call.argument))
    return ("", label) if not text and len(label) > _LONGEST_LABEL else (label, text)


def _cleaned(label: str, text: str) -> tuple[str, str]:
    return as_typed(label).replace("\n", " "), as_typed(text)


async def _submit(call: Call) -> Reply:
    answers = call.command.answers or {}
    label, text = _cleaned(answers.get("label", ""), answers.get("text", ""))
    try:
        _check_lengths(label, text)
        if not (fold(label) and text):
            raise SommelierError("A note needs the wine, and what you thought.")
        return await _keep(call, label, text)
    except SommelierError as error:
        return Reply(str(error), form=_form(answers.get("label", ""), answers.get("text", "")))


def _check_lengths(label: str, text: str) -> None:
    for name, typed, most in ("label", label, _LONGEST_LABEL), ("note", text, _LONGEST_TEXT):
        if len(typed) > most:
            raise SommelierError(f"That {name} is too long: {most:,} characters at most.")


async def _keep(call: Call, label: str, text: str) -> Reply:
    """It is stored before the critic is asked, so that no trouble there can lose it."""
    bot = call.bot
    own = (await bot.workspaces.settings(call.place)).per_user_per_minute
    most = limits.per_minute(bot.limits, own)
    if most and not bot.pace.admits(("note", owner(call)), most):
        raise SommelierError(limits.TOO_MUCH)
    parser = await bot.parsers.for_model(await bot.parsers.default_model())
    variety, family, country = identify(label, parser)
    note = Note(call.command.key, label, text, variety, family, country, take_points(text)[0])
    if not (kept := await add_note(bot.database, owner(call), note, _MOST_NOTES)):
        raise SommelierError(f"I can keep {_MOST_NOTES:,} of your notes. Export and delete some.")
    return shown(*await judged(call, [kept]))


def _form(label: str, text: str) -> Form:
    hint = "End with your own points if you like, as in: Tar and roses. 93 points"
    fields = [
        Field("label", "The wine", label, hint="As on its label", longest=_LONGEST_LABEL),
        Field("text", "What you thought", text, "paragraph", hint=hint, longest=_LONGEST_TEXT),
    ]
    return Form("A note of your own", Button(_SUBMIT.name, ""), fields)


_SUBMIT = ButtonSpec("note-submit", _submit)

COMMANDS = [
    CommandSpec(
        "note",
        _note,
        summary="keep a private note of a wine that you drank",
        examples=["2019 Barolo: tar and roses, and a long finish"],
        phrasings=[_OTHER_OPENINGS],
        argument=Argument("note", "LABEL: TEXT"),
        options=[
            Option("wine", "As on its label", typed_as="{}:"),
            Option("text", "What you thought"),
        ],
        buttons=[_SUBMIT],
    )
]
