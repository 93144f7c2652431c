"""Reads UTF-8 text a line at a time, so that memory never grows with a file or with one line."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO

from generation.errors import SommelierError

LONGEST_LINE = 5_000_000
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The items of a file that has one a line, each with its line's number. `-` is standard
    input. Empty lines, and spaces around an item, are left out."""
    try:
        with (
            nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file,
            decoded(file) as text,
        ):
            for number, line in numbered_lines(text):
                # Files that were joined end to end each bring a byte-order mark.
                if item := line.removeprefix("\ufeff").strip():
                    yield number, item
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


@contextmanager
def decoded(file: IO[bytes]) -> Iterator[IO[str]]:
    """Leaves `file` open. Bad bytes come through as surrogates, for `require_utf8` to place."""
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
    try:
        yield text
    finally:
        if not text.closed:
            text.detach()


def numbered_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 2), ""), start=1):
        if len(line) - line.endswith("\n") > LONGEST_LINE:
            raise ValueError(f"line {number:,} is over the limit of {LONGEST_LINE:,} characters")
        require_utf8(line, number)
        yield number, line


def require_utf8(text: str, first_line: int) -> None:
    if not text.isascii() and (bad := _UNDECODED.search(text)):
        number = first_line + text.count("\n", 0, bad.start())
        raise ValueError(f"line {number:,} is not UTF-8 text. Save the file as UTF-8")


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def unreadable(path: Path, error: BaseException) -> SommelierError:
    reason = " ".join(str(getattr(error, "strerror", None) or error).split())
    return SommelierError(f"Cannot read {name_of(path)}: {reason.rstrip('.')}.")
