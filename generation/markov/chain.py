"""Counts of which word follows which, kept apart by subject, family and mood."""

import json
import random
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from generation.menu import Sentiment

HIGHEST_ORDER = 3
_BITS = 21  # three word numbers fit one int64
_COLUMNS = ("back_1", "back_2", "back_3", "word", "group")


class Group(NamedTuple):
    """Where a sentence came from. As a condition, None matches anything."""

    subject: str | None = None
    family: str | None = None
    sentiment: Sentiment | None = None


class Table:
    """The counts that meet one condition, sorted by context with the nearest word first, so
    that every order's continuations are one contiguous range."""

    def __init__(self, columns: dict[str, NDArray[Any]]) -> None:
        back_1, back_2, back_3 = (columns[name].astype(np.int64) for name in _COLUMNS[:3])
        self._contexts = (back_1 << 2 * _BITS | back_2 << _BITS | back_3).data
        self._words = columns["word"].data
        self._totals = np.append(0, columns["count"].cumsum(dtype=np.int64)).data

    def draw(self, context: int, order: int, support: int, rng: random.Random) -> int | None:
        """A word seen after this context, if the context was seen `support` times."""
        ignored = _BITS * (HIGHEST_ORDER - order)
        lowest = context >> ignored << ignored
        start = bisect_left(self._contexts, lowest)
        stop = bisect_left(self._contexts, lowest + (1 << ignored), start)
        before, after = self._totals[start], self._totals[stop]
        if after - before < support:
            return None
        return self._words[
            bisect_right(self._totals, rng.randrange(before, after), start, stop) - 1
        ]


class Chain:
    def __init__(
        self, words: list[str], common: int, groups: list[Group], columns: dict[str, NDArray[Any]]
    ) -> None:
        """`words` is commonest first. Those from `common` on were seen once, and share one
        number as a context, which therefore tells what follows a word never seen at all."""
        self.words = words
        self._common = common
        self._groups = groups
        self._columns = columns
        self._numbers = {word: number for number, word in enumerate(words)}
        self.table = lru_cache(maxsize=256)(self._table)

    @classmethod
    def count(cls, sentences: Iterable[tuple[Group, Sequence[str]]]) -> Self:
        """Each sentence starts with HIGHEST_ORDER markers, which are contexts but never drawn."""
        sentences = list(sentences)
        seen = Counter(word for _, sentence in sentences for word in sentence)
        numbers = {word: number for number, (word, _) in enumerate(seen.most_common())}
        common = sum(count > 1 for count in seen.values())
        groups = {group: n for n, group in enumerate(dict.fromkeys(g for g, _ in sentences))}

        lengths = np.array([len(sentence) for _, sentence in sentences], np.int64)
        flat = np.array([numbers[w] for _, sentence in sentences for w in sentence], np.int64)
        depth = np.arange(len(flat)) - np.repeat(lengths.cumsum() - lengths, lengths)
        at = np.flatnonzero(depth >= HIGHEST_ORDER)
        contexts = [np.minimum(flat[at - back], common) for back in (1, 2, 3)]
        group_of = np.repeat(np.array([groups[group] for group, _ in sentences], np.int64), lengths)
        rows, counts = np.unique(
            np.stack([*contexts, flat[at], group_of[at]], axis=1), axis=0, return_counts=True
        )
        columns = dict(zip(_COLUMNS, rows.T, strict=True)) | {"count": counts}
        small = {n: c.astype(np.min_scalar_type(c.max(initial=0))) for n, c in columns.items()}
        return cls(list(numbers), common, list(groups), small)

    @classmethod
    def load(cls, folder: Path) -> Self:
        names = json.loads((folder / "markov.json").read_bytes())
        groups = [Group(*group) for group in names["groups"]]
        return cls(
            names["words"], names["common"], groups, load_file(folder / "markov.safetensors")
        )

    def save(self, folder: Path) -> None:
        names = {"words": self.words, "common": self._common, "groups": self._groups}
        (folder / "markov.json").write_text(json.dumps(names))
        save_file(self._columns, folder / "markov.safetensors")

    def extend(self, context: int, word: str) -> int:
        """The context after one more word."""
        number = min(self._numbers.get(word, self._common), self._common)
        return number << 2 * _BITS | context >> _BITS

    def uses(self, condition: Group) -> NDArray[np.float64]:
        """How often each word is used under a condition."""
        columns = self._select(condition)
        return np.bincount(columns["word"], columns["count"], len(self.words)).astype(np.float64)

    def words_before(self, word: str) -> Counter[str]:
        found = self._columns["word"] == self._numbers.get(word, len(self.words))
        before = self._columns["back_1"][found].tolist()
        return Counter(self.words[number] for number in before if number < self._common)

    def _table(self, condition: Group) -> Table:
        return Table(self._select(condition))

    def _select(self, condition: Group) -> dict[str, NDArray[Any]]:
        meets = [
            all(wanted in (None, actual) for wanted, actual in zip(condition, group, strict=True))
            for group in self._groups
        ]
        kept = np.flatnonzero(np.array(meets, bool)[self._columns["group"]])
        return {name: column[kept] for name, column in self._columns.items()}
