"""Gives a file to the reader for its format, and puts every failure in one line."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from compression.zstd import ZstdError
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Literal

from generation.text.lines import decoded, unreadable
from training.data.tables.binary import read_parquet, read_workbook
from training.data.tables.delimited import read_delimited
from training.data.tables.json_rows import read_json
from training.data.tables.rows import Row, Wanted
from training.data.tables.unpacking import on_disk, start_of, unpacked

type Format = Literal["parquet", "workbook", "json", "delimited"]

_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[{\]]|\{\s*["}])')
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, ZstdError, zipfile.BadZipFile, tarfile.TarError)


def read_table(path: Path, wanted: Wanted) -> Generator[Row]:
    """Every row that is not empty, under lower_case column names. `-` is standard input. The
    format is known by its content, since Yelp's JSON Lines are named `.json`."""
    with opened_table(path) as (file, kind), ExitStack() as stack:
        if kind == "parquet":
            yield from read_parquet(on_disk(file, stack), wanted)
        elif kind == "workbook":
            yield from read_workbook(on_disk(file, stack), wanted)
        elif kind == "json":
            yield from read_json(stack.enter_context(decoded(file)))
        else:
            yield from read_delimited(stack.enter_context(decoded(file)), wanted)


@contextmanager
def opened_table(path: Path) -> Iterator[tuple[IO[bytes], Format]]:
    """Unpacked. Whatever goes wrong while it is open becomes a SommelierError."""
    try:
        with ExitStack() as stack:
            if not (start := start_of(file := unpacked(path, stack))):
                raise ValueError("it is empty, with no header row")
            if start.startswith(b"PAR1"):
                yield file, "parquet"
            elif start.startswith(_WORKBOOKS):
                yield file, "workbook"
            else:
                yield file, "json" if _JSON.match(start) else "delimited"
    except _DAMAGE as error:
        raise unreadable(path, ValueError(f"it is damaged or cut short ({error})")) from None
    except MemoryError, RecursionError:
        reason = "it is over the limit on memory. Save the table's own cells as CSV"
        raise unreadable(path, ValueError(reason)) from None
    except (OSError, ValueError, RuntimeError) as error:  # The last is a zip's password or method.
        raise unreadable(path, error) from None
