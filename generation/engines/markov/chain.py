"""Counts of which word follows which, kept apart by subject, family and mood."""

import json
import random
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from generation.artifacts.catalogue import Sentiment

HIGHEST_ORDER = 3
_BITS = 21  # three word numbers fit one int64
_USUAL_RANGE = 32  # most contexts have fewer rows, so the search for their end starts small
_IGNORED = [(1 << _BITS * (HIGHEST_ORDER - order)) - 1 for order in range(HIGHEST_ORDER + 1)]
"""By order: the bits of a context that it does not go by."""
_PADDING = np.full(_USUAL_RANGE, 2**63 - 1)  # so that no search runs off a table's end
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
        contexts = _packed(*(columns[name].astype(np.int64) for name in _COLUMNS[:3]))
        self._contexts = np.append(contexts, _PADDING).data
        self._words = columns["word"].data
        self._totals = np.append(0, columns["count"].cumsum(dtype=np.int64)).data
        self._odds = self._totals
        if "weight" in columns:
            self._odds = np.append(0, columns["weight"].cumsum(dtype=np.int64)).data

    def draw(self, context: int, order: int, support: int, rng: random.Random) -> int | None:
        """A word seen after this context, if the context was seen `support` times."""
        contexts, highest = self._contexts, context | _IGNORED[order]
        start = bisect_left(contexts, highest ^ _IGNORED[order])
        if contexts[start] > highest:
            return None
        if contexts[start + 1] > highest:
            if self._totals[start + 1] - self._totals[start] < support:
                return None
            rng.random()  # every draw takes one number, and seeds depend on that
            return self._words[start]
        near = start + _USUAL_RANGE
        stop = bisect_right(contexts, highest, start, near if contexts[near] > highest else None)
        if self._totals[stop] - self._totals[start] < support:
            return None
        odds = self._odds
        drawn = odds[start] + int(rng.random() * (odds[stop] - odds[start]))
        return self._words[bisect_right(odds, drawn, start, stop) - 1]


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
        self._as_nearest = {word: n << 2 * _BITS for n, word in enumerate(words[:common])}
        self._rare_as_nearest = common << 2 * _BITS
        # A cache of one of its own methods would be a cycle, and keep the chain in memory.
        counts = _Counts(words, groups, columns)
        self.uses = counts.uses
        self.table = lru_cache(maxsize=2048)(counts.table)
        self.word_counts = lru_cache(maxsize=32)(counts.word_counts)

    @classmethod
    def count(cls, sentences: Iterable[tuple[Group, Sequence[str]]]) -> Self:
        """Each sentence starts with HIGHEST_ORDER markers, which are contexts but never drawn."""
        sentences = list(sentences)
        said = list(chain.from_iterable(sentence for _, sentence in sentences))
        seen = Counter(said)
        numbers = {word: number for number, (word, _) in enumerate(seen.most_common())}
        common = sum(count > 1 for count in seen.values())
        groups = {group: n for n, group in enumerate(dict.fromkeys(g for g, _ in sentences))}

        lengths = np.array([len(sentence) for _, sentence in sentences], np.int64)
        flat = np.fromiter(map(numbers.__getitem__, said), np.int64)
        depth = np.arange(len(flat)) - np.repeat(lengths.cumsum() - lengths, lengths)
        at = np.flatnonzero(depth >= HIGHEST_ORDER)
        contexts = [np.minimum(flat[at - back], common) for back in (1, 2, 3)]
        group_of = np.repeat(np.array([groups[group] for group, _ in sentences], np.int64), lengths)
        keys = (flat[at] << _BITS | group_of[at], _packed(*contexts))
        order = np.lexsort(keys)
        firsts = np.flatnonzero(np.diff(np.stack(keys)[:, order], prepend=-1).any(0))
        parts = (part[order[firsts]] for part in (*contexts, flat[at], group_of[at]))
        columns = dict(zip(_COLUMNS, parts, strict=True))
        columns["count"] = np.diff(firsts, append=len(at))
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

    def favouring(self, log_odds: Callable[[str], float]) -> Self:
        """The same counts, drawn from with each word's odds changed by up to about seven times."""
        factors = 8 * np.exp(np.clip([log_odds(word) for word in self.words], -2, 2))
        weight = (self._columns["count"] * factors[self._columns["word"]]).astype(np.uint32)
        return type(self)(
            self.words, self._common, self._groups, self._columns | {"weight": weight}
        )

    def extend(self, context: int, word: str) -> int:
        """The context after one more word."""
        return self._as_nearest.get(word, self._rare_as_nearest) | context >> _BITS

    def words_before(self, word: str) -> Counter[str]:
        found = self._columns["word"] == self._numbers.get(word, len(self.words))
        before = self._columns["back_1"][found].tolist()
        return Counter(self.words[number] for number in before if number < self._common)


class _Counts:
    """A chain's rows, by the conditions that they meet."""

    def __init__(
        self, words: list[str], groups: list[Group], columns: dict[str, NDArray[Any]]
    ) -> None:
        self._words, self._groups, self._columns = words, groups, columns

    def table(self, condition: Group) -> Table:
        return Table(self._select(condition))

    def uses(self, condition: Group) -> NDArray[np.float64]:
        """How often each word is used under a condition."""
        columns = self._select(condition)
        return np.bincount(columns["word"], columns["count"], len(self._words)).astype(np.float64)

    def word_counts(self, condition: Group) -> Counter[str]:
        counts = zip(self._words, self.uses(condition).tolist(), strict=True)
        return Counter({word: int(count) for word, count in counts if count})

    @cached_property
    def _rows(self) -> dict[Group, list[NDArray[Any]]]:
        return _rows_by_condition(self._groups, self._columns["group"])

    def _select(self, condition: Group) -> dict[str, NDArray[Any]]:
        if condition == Group():
            return self._columns
        # Sorted again, since each group's rows are in order but the groups are interleaved.
        kept = np.sort(np.concatenate(self._rows.get(condition, [np.zeros(0, np.int64)])))
        return {name: column[kept] for name, column in self._columns.items() if name != "group"}


def _packed(*back: NDArray[np.int64]) -> NDArray[np.int64]:
    return back[0] << 2 * _BITS | back[1] << _BITS | back[2]


def _rows_by_condition(
    groups: list[Group], column: NDArray[Any]
) -> dict[Group, list[NDArray[Any]]]:
    ends = np.bincount(column, minlength=len(groups)).cumsum()
    found = defaultdict(list)
    for group, rows in zip(groups, np.split(column.argsort(kind="stable"), ends), strict=False):
        choices = ({group.subject, None}, {group.family, None}, {group.sentiment, None})
        for condition in product(*choices):
            found[Group(*condition)].append(rows)
    return found
