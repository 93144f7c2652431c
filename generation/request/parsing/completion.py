"""Suggestions for a request that is still being typed."""

from collections.abc import Sequence
from functools import lru_cache

from generation.artifacts.catalogue import Catalogue
from generation.text.words import fold

_MOST = 25
_LONGEST = 100
_WORDS_IN_A_NAME = 3

_folded = lru_cache(maxsize=4096)(fold)


def completions(typed: str, catalogue: Catalogue, commands: Sequence[str]) -> list[str]:
    """What was typed comes first, since Enter takes the first suggestion."""
    words = typed.split()
    if len(typed) > _LONGEST:
        return []
    popular = sorted(catalogue.subjects, key=lambda name: -catalogue.subjects[name].rows)
    if not words:
        return [*popular[: _MOST - len(commands)], *commands]
    found = [typed.strip(), *(word for word in commands if word.startswith(typed.lower()))]
    for kept in range(max(0, len(words) - _WORDS_IN_A_NAME), len(words)):
        begun = " " + fold(" ".join(words[kept:]))
        if names := [name for name in popular if begun.strip() and begun in " " + _folded(name)]:
            found += [" ".join([*words[:kept], name]) for name in names]
            break
    return [text for text in dict.fromkeys(found) if len(text) <= _LONGEST][:_MOST]
