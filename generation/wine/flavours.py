"""Finds the flavours and aromas that a tasting note names.

Structure, texture and praise are not flavours: `tannins`, `creamy`, `elegant`, and `fruit` alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from generation.text.keys import listed, plurals
from generation.text.words import PHRASE, WORD
from generation.wine.tables import tables, typed_table

_MOST_QUALIFIERS = 2


@dataclass(frozen=True)
class FlavourWords:
    """The table's lists, with every plural."""

    heads: frozenset[tuple[str, ...]]
    qualifiers: frozenset[str]
    parts: frozenset[str]
    roots: dict[str, str]
    """The plain noun of every word that is a flavour by itself: `smoke` for `smoky`."""

    longest: dict[str, int]
    """How many words the longest flavour has that starts with each word."""


@cache
def flavour_words() -> FlavourWords:
    table = typed_table("flavours")
    roots = {form: noun for noun in table["nouns"].split() for form in plurals(noun)}
    roots |= {form: noun for noun, forms in table["derived"].items() for form in forms.split()}
    fruits = [f"{kind} fruit" for kind in table["kinds_of_fruit"].split()]
    phrases = [form for phrase in (*listed(table["phrases"]), *fruits) for form in plurals(phrase)]
    phrases += [f"{fruit}ed" for fruit in fruits]
    heads = frozenset(tuple(name.split()) for name in (*roots, *phrases))
    return FlavourWords(
        heads=heads,
        qualifiers=frozenset(table["qualifiers"].split()),
        parts=frozenset(
            {"leaves", *(form for part in table["parts"].split() for form in plurals(part))}
        ),
        roots=roots,
        longest={head[0]: len(head) for head in sorted(heads, key=len)},
    )


def flavours_in(text: str) -> list[str]:
    """Each mention in order, as written but in lower case: `black cherry`, `violets`, `smoky`."""
    lowered = text.lower()
    return [lowered[start:end] for start, end in flavour_spans(lowered)]


def is_adjective(descriptor: str) -> bool:
    """`smoky` and `crisp` are, and `wet slate` and `minerality` are not."""
    last = descriptor.split()[-1]
    root = flavour_words().roots.get(last, last)
    is_derived = last not in plurals(root) and not last.endswith(("ness", "ity", "s"))
    return is_derived or (last not in flavour_words().roots and last in _adjectives())


@cache
def _adjectives() -> frozenset[str]:
    return frozenset(tables().descriptors["adjectives"])


def flavour_spans(lowered: str) -> Iterator[tuple[int, int]]:
    """Where each mention starts and ends in a text that is in lower case."""
    for run in PHRASE.finditer(lowered):  # so that no flavour runs over a comma
        found = list(WORD.finditer(lowered, *run.span()))
        said = [word[0].removesuffix("'s") for word in found]
        at = 0
        while at < len(said):
            if end := _end_of_flavour(said, at):
                yield found[at].start(), found[end - 1].start() + len(said[end - 1])
            at = end or at + 1


def _end_of_flavour(said: list[str], start: int) -> int:
    """The end of the longest flavour that starts at this word, or 0."""
    known, end = flavour_words(), 0
    for at in range(start, min(start + _MOST_QUALIFIERS + 1, len(said))):
        for length in range(known.longest.get(said[at], 0), 0, -1):
            if tuple(said[at : at + length]) in known.heads:
                end = max(end, min(at + length, len(said)))
                break
        if said[at] not in known.qualifiers:
            break
    # A part follows a noun (`lemon zest`), but not an adjective (`spicy juice`).
    if 0 < end < len(said) and said[end] in known.parts:
        last = said[end - 1]
        end += known.roots.get(last, last) == last
    return end
