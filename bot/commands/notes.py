"""`notes`: a member's own history and taste, and what they can do with their notes."""

import asyncio
from datetime import UTC, datetime

from bot.chat.messages import Button, Reply
from bot.commands import shared_note
from bot.commands.exports import check_pace, spreadsheet
from bot.commands.note import DELETE, SHARE, judged, owner, points_of, shown
from bot.commands.settings_records import read_number
from bot.commands.spec import Argument, ButtonSpec, Call, CommandSpec, Enqueue, Permission, typed
from bot.notes.tendencies import tendencies
from bot.store.notes import Note, delete_note, notes_of
from generation.errors import SommelierError
from generation.text.words import clip, tidy

_ON_A_PAGE, _LONGEST_LABEL, _LONGEST_TEXT = 8, 70, 150
_MOST_FOR_A_TASTE = 300
_NONE_YET = "You have no notes here yet. To keep one: note 2019 Barolo: tar and roses"
_USAGE = "Only you see these. After notes, say: show, share or delete, with a number · export"


async def _history(call: Call) -> Reply:
    page = read_number(call.argument or "1", "notes page 2")
    if not (notes := await notes_of(call.bot.database, owner(call))):
        return Reply(_NONE_YET)
    span = slice((page - 1) * _ON_A_PAGE, page * _ON_A_PAGE)
    if not notes[span]:
        raise SommelierError("Your notes do not run to that page.")
    notes[span] = await judged(call, notes[span])
    taste = [tendencies(notes[:_MOST_FOR_A_TASTE])] if page == 1 else []
    older = [("Older", typed(f"notes page {page + 1}"))] if notes[span.stop :] else []
    return Reply(
        "\n\n".join([*taste, *map(_entry, notes[span])]),
        title=f"Your {len(notes):,} notes" if notes[1:] else "Your note",
        footer=_USAGE,
        buttons=[*older, ("Export", typed("notes export"))],
    )


def _entry(note: Note) -> str:
    day = f"{datetime.fromtimestamp(note.created, UTC):%-d %b %Y}"
    heading = f"{note.number}. {clip(note.label, _LONGEST_LABEL)} · {day} · {points_of(note)}"
    return f"{heading}\n{clip(tidy(note.text), _LONGEST_TEXT)}"


async def _named(call: Call) -> Note:
    """By its number if that was typed, and by its key if a button was pressed."""
    which: dict[str, object] = {"key": call.argument}
    if call.command.content not in (Button(SHARE, call.argument), Button(DELETE, call.argument)):
        which = {"number": read_number(call.argument, "notes show 3")}
    if not (found := await notes_of(call.bot.database, owner(call), **which)):
        raise SommelierError("You have no such note. To see yours: notes")
    return found[0]


async def _show(call: Call) -> Reply:
    return shown(*await judged(call, [await _named(call)]))


async def _share(call: Call) -> Enqueue:
    return await shared_note.post(call, await _named(call))


async def _delete(call: Call) -> Reply:
    await delete_note(call.bot.database, owner(call), note := await _named(call))
    return Reply(
        f"I have erased this note. {note.label}: {note.text}",
        footer="If you shared it, that message stays until you press Remove on it.",
    )


async def _export(call: Call) -> Reply:
    check_pace(call)
    rows = [
        {name: getattr(note, name) for name in ("number", "created", "label", "text", "points")}
        | {"critic_points": note.guess, "critic_verdict": note.verdict}
        | {"variety": note.variety, "family": note.family, "country": note.country}
        for note in reversed(await notes_of(call.bot.database, owner(call)))
    ]
    if not rows:
        return Reply(_NONE_YET)
    file = await asyncio.to_thread(spreadsheet, "notes", rows)
    return Reply(f"All your notes here: {len(rows):,}.", attachment=file)


def _numbered(verb: str) -> list[str]:
    """`note delete 3` and `delete note 3`. Four digits would be a vintage, and start a label."""
    return [rf"(?:notes? {verb}|{verb}(?:my )?notes? )(#?\d{{1,3}})"]


_OWNER = Permission.OWNER
_NUMBER = Argument("number", "As notes lists it")

COMMANDS = [
    CommandSpec(
        "notes",
        _history,
        _OWNER,
        summary="your own notes, and what you tend to like",
        phrasings=["(?:show |list )?(?:me )?my notes|list notes|notes? (?:list|all|history)"],
        options=[],
        buttons=[
            ButtonSpec(SHARE, _share, refuse_if_slow=True),
            ButtonSpec(DELETE, _delete, _OWNER),
        ],
        layouts=[shared_note.LAYOUT],
    ),
    CommandSpec("notes page", _history, _OWNER, argument=Argument("page", "From 1")),
    CommandSpec("notes show", _show, _OWNER, phrasings=_numbered("(?:show )?"), argument=_NUMBER),
    CommandSpec(
        "notes share", _share, refuse_if_slow=True, phrasings=_numbered("share "), argument=_NUMBER
    ),
    CommandSpec(
        "notes delete",
        _delete,
        _OWNER,
        aliases=["notes remove"],
        phrasings=_numbered("(?:delete|remove) "),
        argument=_NUMBER,
    ),
    CommandSpec(
        "notes export", _export, _OWNER, phrasings=["export (?:my )?notes|notes? export(?: csv)?"]
    ),
]
