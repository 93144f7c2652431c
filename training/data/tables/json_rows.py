"""JSON Lines and JSON lists, a row at a time; and a document that is one object, whole."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from generation.text.lines import LONGEST_LINE, numbered_lines, require_utf8
from training.data.tables.limits import LARGEST_JSON_OBJECT, MOST_JSON_VALUES, check_columns
from training.data.tables.rows import Row, column_names

_CHUNK = 2**16
_SPACES = re.compile(r"\s*")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"it has two columns named {name[:50]!r}. Rename or remove one")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def read_json(text: IO[str]) -> Iterator[Row]:
    columns: set[str] = set()
    for place, record in _records(text):
        if not isinstance(record, dict):
            raise ValueError(f"it must hold one JSON object for each row, and {place} is not one")
        check_columns(len(record))
        cells = dict(zip(column_names(tuple(record)), record.values(), strict=True))
        cells.pop("", None)
        columns.update(cells)
        check_columns(len(columns))
        yield Row(place, cells)


def _records(text: IO[str]) -> Iterator[tuple[str, Any]]:
    lines = filter(None, map(str.strip, iter(partial(text.readline, LONGEST_LINE), "")))
    first, is_more = next(lines), next(lines, None) is not None
    opening, is_whole = first[0], first.endswith(("}", "},")) and len(first) < LONGEST_LINE
    text.seek(0)
    if opening == "{" and is_whole and is_more:
        yield from _lines(text)
    else:
        for number, record in enumerate(_items(text) if opening == "[" else _whole(text), start=1):
            yield f"row {number:,}", record


def _lines(text: IO[str]) -> Iterator[tuple[str, Any]]:
    for number, line in numbered_lines(text):
        if line := line.removeprefix("\ufeff").strip():
            try:
                yield f"line {number:,}", _DECODER.decode(line)
            except json.JSONDecodeError as error:
                raise _not_json(number, error.msg) from None


def _items(text: IO[str]) -> Iterator[Any]:
    window = _Window(text)
    window.take("[")
    if window.peek() != "]":
        yield window.value()
        while window.peek() == ",":
            window.take(",")
            yield window.value()
    window.take("]")
    window.take("")


class _Window:
    """Lets `json` decode one value after another from a stream."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._held, self._at, self._first_line = text, "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, or none at the end."""
        while True:
            if spaces := _SPACES.match(self._held, self._at):
                self._at = spaces.end()
            if self._at < len(self._held) or not self._slide():
                return self._held[self._at : self._at + 1]

    def take(self, mark: str) -> None:
        if self.peek() != mark:
            expected = repr(mark) if mark else "the end"
            raise _not_json(self._line_at(self._at), f"Expecting {expected}")
        self._at += len(mark)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._held, self._at)
                return value
            except json.JSONDecodeError as error:
                line = self._line_at(error.pos)
                if len(self._held) - self._at > LONGEST_LINE:
                    raise ValueError(
                        f"the row at line {line:,} is not JSON, or is over the limit of "
                        f"{LONGEST_LINE:,} characters"
                    ) from None
                if not self._slide():
                    raise _not_json(line, error.msg) from None

    def _slide(self) -> bool:
        self._first_line, kept = self._line_at(self._at), self._held[self._at :]
        more = self._text.read(max(_CHUNK, len(kept)))
        self._held, self._at = kept + more, 0
        require_utf8(self._held, self._first_line)
        return bool(more)

    def _line_at(self, position: int) -> int:
        return self._first_line + self._held.count("\n", 0, position)


def _whole(text: IO[str]) -> Iterator[Any]:
    """One row, a list of rows under some key, or the columns that pandas writes by default."""
    chunks, size, values = [], 0, 0
    for chunk in iter(partial(text.read, 16 * _CHUNK), ""):
        chunks.append(chunk)
        size += len(chunk)
        values += sum(chunk.count(mark) for mark in ",[{" if mark in chunk)
        if size > LARGEST_JSON_OBJECT or values > MOST_JSON_VALUES:
            raise ValueError(
                f"it is over the limit for one JSON object, of {LARGEST_JSON_OBJECT // 10**6} MB "
                f"and {MOST_JSON_VALUES:,} values. Save it as JSON Lines"
            )
    require_utf8(whole := "".join(chunks), 1)
    del chunks
    try:
        document = json.loads(whole, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and whole.find("\n") > LONGEST_LINE:
            raise ValueError(f"line 1 is over the limit of {LONGEST_LINE:,} characters") from None
        raise _not_json(error.lineno, error.msg) from None
    check_columns(len(document))
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and any(isinstance(item, dict) for item in value)
    }
    if len(lists) > 1:
        raise ValueError(f"it has several lists of rows, {list(lists)[:5]}. Save each by itself")
    if lists:
        yield from lists.popitem()[1]
    elif all(isinstance(column, dict) for column in document.values()):
        for index in dict.fromkeys(index for column in document.values() for index in column):
            yield {name: column.get(index) for name, column in document.items()}
    else:
        yield document


def _not_json(line: int, reason: str) -> ValueError:
    return ValueError(f"line {line:,} is not JSON: {reason}")
