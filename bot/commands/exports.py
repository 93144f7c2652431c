"""Files that a command sends privately."""

import csv
import io
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from bot.chat.messages import Attachment
from bot.commands.spec import Call
from generation.errors import SommelierError
from generation.text.spreadsheets import as_cell

_EXPORTS_A_MINUTE = 3


def check_pace(call: Call) -> None:
    if call.bot.limits and not call.bot.pace.admits(("export", call.person), _EXPORTS_A_MINUTE):
        raise SommelierError("That is enough exports for one minute. Try again shortly.")


def spreadsheet(name: str, rows: Sequence[Mapping[str, object]]) -> Attachment:
    """A CSV file, in which `created` is a time."""
    # Every cell is quoted, or a spreadsheet set to semicolons would start one in mid-text.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(rows[0])
    writer.writerows([_cell(*item) for item in row.items()] for row in rows)
    return Attachment(f"{name}.csv", text.getvalue().encode("utf-8-sig"))  # marked for Excel


def _cell(column: str, value: object) -> object:
    if column == "created" and isinstance(value, float):
        return datetime.fromtimestamp(value, UTC).isoformat(timespec="seconds")
    return as_cell(value)
