"""`sommelier pour --table`: a spreadsheet in, and the same with a note in each row out."""

import sys
from pathlib import Path

from bot.cli.shared import print_json
from bot.commands.presentation import as_record
from generation.errors import SommelierError
from sommelier import Sommelier
from training.sheets.saving import is_workbook, write_text


def pour_table(
    library: Sommelier, file: Path, output: Path | None, seed: int, strength: float, as_json: bool
) -> bool:
    """Whether any row has no note. Only the table goes to standard output."""
    table = library.pour_table(file, output, seed=seed, strength=strength)
    if as_json:
        for cells, request, answer in table.rows:
            if request is None or isinstance(answer, SommelierError):
                print_json({"row": cells, "error": str(answer)})
            else:
                print_json({"row": cells} | as_record(request, answer))
    elif not output:
        write_text(table.sheets, sys.stdout)
    failed = sum(isinstance(row.answer, SommelierError) for row in table.rows)
    said = [f"Wrote a note in {len(table.rows) - failed:,} of {len(table.rows):,} rows."]
    said += ["Each of the others has its reason."] * bool(failed)
    if not is_workbook(output):
        said += [
            f"Left out the sheet {s.name!r}, which lists no wines." for s in table.other_sheets
        ]
    print(*said, *table.notices, file=sys.stderr)
    return bool(failed)
