"""Workbooks and Parquet, through `binary_child`.

Their parsers are native code, which a small file can make ask for any amount of memory, and which
aborts the process when it is refused. So they run in a process of their own, under a cap.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby, islice
from typing import IO, Any

from training.data.tables.limits import check_expansion
from training.data.tables.rows import (
    ROWS_ABOVE_HEADER,
    Header,
    Row,
    Wanted,
    rows_under,
)

# Thread pools and Arrow's own allocator reserve memory by the gigabyte, which the cap would count.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}


def read_parquet(file: IO[bytes], wanted: Wanted) -> Iterator[Row]:
    rows = ((f"row {number:,}", cells) for _, number, cells in parsed("parquet", file))
    for _, names in rows:
        yield from rows_under(Header(names, wanted), rows, wanted)


def read_workbook(file: IO[bytes], wanted: Wanted) -> Iterator[Row]:
    """Every sheet. The rows of those that lack the header come last, as faults."""
    left_out: list[tuple[str, int]] = []
    has_header = False
    for sheet, records in groupby(parsed("workbook", file), key=lambda record: record[0]):
        rows = ((f"row {number:,} of sheet {name!r}", cells) for name, number, cells in records)
        above = []
        for _, cells in islice(rows, ROWS_ABOVE_HEADER):
            if wanted.is_header(cells):
                has_header = True
                yield from rows_under(Header(cells, wanted), rows, wanted)
                break
            above.append(cells)
        else:
            left_out.append((sheet, _rows_among(above) + sum(1 for _ in rows)))
    if not has_header:
        raise ValueError(f"no header row has the columns {wanted}")
    for sheet, count in left_out:
        fault = f"no header above it, in sheet {sheet!r}, that has the columns {wanted}"
        yield from [Row(f"sheet {sheet!r}", {}, fault)] * count


def _rows_among(top: list[list[Any]]) -> int:
    """What comes before a sheet's first number is its title and its header."""
    first = next(
        (at for at, cells in enumerate(top) if any(str(c)[:1].isdigit() for c in cells)), 1
    )
    return max(len(top) - first, 1)


def parsed(kind: str, file: IO[bytes]) -> Iterator[tuple[str, int, list[Any]]]:
    """Each row's sheet, number and cells."""
    packed, unpacked = os.fstat(file.fileno()).st_size, 0
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "training.data.tables.binary_child", kind],
            stdin=file,
            stdout=subprocess.PIPE,
            stderr=complaints,
            env=os.environ | _FRUGAL,
        ) as child,
    ):
        try:
            for line in child.stdout or ():
                if not line.endswith(b"\n"):
                    break
                if isinstance(record := json.loads(line), str):
                    raise ValueError(record)
                check_expansion(unpacked := unpacked + len(line), packed)
                yield record
            if child.wait():
                complaints.seek(0)
                if b"memory" in complaints.read().lower():
                    raise MemoryError
                raise ValueError("it is damaged. Save it again")
        finally:
            child.kill()
