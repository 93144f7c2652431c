"""Suggestions for a request that is still being typed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, takewhile

from generation.artifacts.catalogue import Catalogue
from generation.text.keys import name_key
from generation.wine.names import find_producer, producer_keys
from generation.wine.tables import is_wine

_MOST, _FEWEST_WINES = 25, 10
_LONGEST = 100
_WORDS_IN_A_NAME = 4
_LETTERS_FOR_A_PRODUCER = 3
_PRODUCERS_RANKED = 200

_key = lru_cache(maxsize=8192)(name_key)


def completions(typed: str, catalogue: Catalogue, commands: Sequence[str]) -> list[str]:
    """What was typed comes first, since Enter takes the first suggestion."""
    words = typed.split()
    if len(typed) > _LONGEST:
        return []
    popular = sorted(catalogue.subjects, key=lambda name: -catalogue.subjects[name].rows)
    if not words:
        return [*popular[: max(_FEWEST_WINES, _MOST - len(commands))], *commands][:_MOST]
    entries = catalogue.places | catalogue.subjects
    popular = sorted(entries, key=lambda name: -entries[name].rows)
    found = [typed.strip(), *(word for word in commands if word.startswith(typed.lower()))]
    for kept in range(max(0, len(words) - _WORDS_IN_A_NAME), len(words)):
        # The last word is unfinished, so its `st` may be the start of Stellenbosch.
        begun = f"{name_key(' '.join(words[kept:-1]))} {name_key(words[-1] + 'x')[:-1]}".strip()
        names = [name for name in popular if begun and f" {begun}" in f" {_key(name)}"]
        if len(begun) >= _LETTERS_FOR_A_PRODUCER and is_wine(catalogue):
            names += _producers(begun)
        if names:
            found += [" ".join([*words[:kept], name]) for name in names[:_MOST]]
            break
    return [text for text in dict.fromkeys(found) if len(text) <= _LONGEST][:_MOST]


def _producers(begun: str) -> Iterator[str]:
    """The most reviewed first."""
    keys = _sorted_keys()
    later = islice(keys, bisect_left(keys, begun), None)
    matching = islice(takewhile(lambda key: key.startswith(begun), later), _PRODUCERS_RANKED)
    for producer in sorted(filter(None, map(find_producer, matching)), key=lambda p: -p.rows):
        yield " ".join(filter(None, [producer.name, producer.designation]))


@cache
def _sorted_keys() -> list[str]:
    return sorted(producer_keys())
