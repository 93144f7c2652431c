"""`settings log` and `settings export`: what a workspace's admins have done, and its reviews."""

import asyncio
from typing import Any

from bot.chat.messages import Reply
from bot.commands.admin_replies import audit_log
from bot.commands.exports import check_pace, spreadsheet
from bot.commands.spec import Argument, Call, CommandSpec, Permission, typed
from bot.store.audit import latest_entries
from bot.store.exports import reviews_before
from generation.errors import SommelierError
from generation.text.words import clip

_ENTRIES_ON_A_PAGE, _LONGEST_ENTRY = 10, 200
_MOST_ROWS, _MOST_BYTES = 20_000, 8 * 2**20  # Discord takes files of 10 MB
_BYTES_BESIDE_THE_TEXT = 250


def read_number(typed: str, example: str) -> int:
    digits = typed.removeprefix("#")
    if not (digits.isdecimal() and len(digits) < 9 and int(digits)):
        raise SommelierError(f"That needs a number, as in: {example}")
    return int(digits)


async def _log(call: Call) -> Reply:
    page = read_number(call.argument or "1", "settings log 2")
    skipped = (page - 1) * _ENTRIES_ON_A_PAGE
    entries = await latest_entries(call.bot.database, _ENTRIES_ON_A_PAGE + 1, call.place, skipped)
    shown = [e._replace(what=clip(e.what, _LONGEST_ENTRY)) for e in entries[:_ENTRIES_ON_A_PAGE]]
    older = [("Older", typed(f"settings log {page + 1}"))] * (len(entries) > len(shown))
    nothing = "The log is not that long." if skipped else "No admin has changed anything here."
    return Reply(audit_log(shown) or nothing, title="What admins have done here", buttons=older)


async def _export(call: Call) -> Reply:
    """A page at a time, so that commands get their turn at the database meanwhile."""
    check_pace(call)
    rows: list[dict[str, Any]] = []
    before, size, withheld = None, 0, 0
    while page := await reviews_before(call.bot.database, call.place, before):
        if len(rows) >= _MOST_ROWS or size >= _MOST_BYTES:
            break
        before = page[-1].id
        for review in page:
            if review.is_typed and review.channel != call.command.channel:
                withheld += 1
            else:
                rows.append(review.columns)
                size += _BYTES_BESIDE_THE_TEXT + len(review.columns["text"].encode())
    said = [
        f"{len(rows):,} of this workspace's reviews, with their votes. Games are not in it."
        if rows
        else "",
        "They are the latest: older ones do not fit in one file." if page else "",
        f"Left out: {withheld:,} with words that someone typed in another channel. To get those, "
        "ask in that channel." * bool(withheld),
    ]
    body = " ".join(filter(None, said)) or "Nothing has been poured here yet."
    if not rows:
        return Reply(body)
    await call.audit_here("exported the reviews")
    return Reply(body, attachment=await asyncio.to_thread(spreadsheet, "reviews", rows[::-1]))


_ADMIN = Permission.WORKSPACE_ADMIN

COMMANDS = [
    CommandSpec(
        "settings log", _log, _ADMIN, aliases=["settings logs"], argument=Argument("page", "From 1")
    ),
    CommandSpec("settings export", _export, _ADMIN, aliases=["settings export csv"]),
]
