"""One row for each text, whatever its case and punctuation. Rows meet in a temporary database,
which keeps memory flat, and which has no name, so that not even a kill leaves it behind."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from generation.text.words import fold
from training.data.cells import plain_number
from training.data.importing import GUESSED, Review

_SUPERSEDED = "same text as a later row, which was used instead"


class Merge:
    def __init__(self, is_taught: Callable[[str], bool]) -> None:
        self.added = self.corrected = self.too_short = self.total = 0
        self.skipped: Counter[str] = Counter()
        self._is_taught = is_taught
        self._database = sqlite3.connect("")
        self._run = self._database.execute
        self._run("CREATE TABLE offered (row TEXT, empty TEXT, is_taught INTEGER, key BLOB UNIQUE)")

    def close(self) -> None:
        self._database.close()

    def offer(self, reviews: Iterable[Review]) -> None:
        """These are settled among themselves first, so that adding a file again changes nothing."""
        insert = "INSERT OR IGNORE INTO offered VALUES (?, ?, ?, ?)"
        update = "UPDATE offered SET row = ?, empty = ?, is_taught = ? WHERE key = ?"
        for review in reviews:
            key = _key(review)
            if not self._run(insert, (*self._entry(review), key)).rowcount:
                twin = self._run("SELECT row, empty FROM offered WHERE key = ?", [key]).fetchone()
                merged, is_correction = _merged(_review(*twin), review)
                self._run(update, (*self._entry(merged), key))
                self.skipped[_SUPERSEDED if is_correction else "duplicate"] += 1

    def onto(self, stored: Iterable[Review]) -> Iterator[str]:
        """The whole corpus, as JSON. Stored rows keep their places."""
        take = "DELETE FROM offered WHERE key = ? RETURNING row, empty"
        for review in stored:
            for twin in self._run(take, [_key(review)]).fetchall():
                review, is_correction = _merged(review, _review(*twin))
                self.corrected += is_correction
                self.skipped += Counter(duplicate=not is_correction)
            self.total += 1
            yield _as_json(review)
        for row, is_taught in self._run("SELECT row, is_taught FROM offered ORDER BY rowid"):
            self.added += 1
            self.too_short += not is_taught
            self.total += 1
            yield row

    def _entry(self, review: Review) -> tuple[str, str, bool]:
        empty = " ".join(column for column, value in review.items() if value is None)
        return _as_json(review), empty, self._is_taught(review["text"])


def _as_json(review: Review) -> str:
    return json.dumps({column: value for column, value in review.items() if value is not None})


def _review(row: str, empty: str) -> Review:
    return {**json.loads(row), **dict.fromkeys(empty.split())}


def _key(review: Review) -> bytes:
    return hashlib.sha256(fold(review["text"]).encode()).digest()[:12]


def _merged(old: Review, new: Review) -> tuple[Review, bool]:
    """A row that contradicts its twin is a correction, and wins in every column that it has, the
    empty ones too. A row that agrees only fills gaps. A guess never corrects anything."""
    for role, mark in GUESSED.items():
        if new.get(mark):
            new = new | {role: old[role], mark: old.get(mark)}
        else:
            old = old | {mark: None}
    if not all(_agree(old.get(column), value) for column, value in new.items()):
        return old | new, True
    merged = new | {column: value for column, value in old.items() if value is not None}
    if len(new.get("origin") or []) > len(old.get("origin") or []):
        merged["origin"] = new["origin"]
    return merged, False


def _agree(old: Any, new: Any) -> bool:
    if old is None or new is None or old == new:
        return True
    if isinstance(old, list) and isinstance(new, list):  # One origin may be narrower.
        return set(old) <= set(new) or set(new) <= set(old)
    number = plain_number(str(old))
    return number is not None and number == plain_number(str(new))
