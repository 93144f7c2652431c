"""What a faithful note may say: its descriptors, its wine's name, and plain words.

No list of flavours and facts could be complete, so it is the other words that are listed. They are
those used 22 times or more in the wine reviews, less any that a model took for a flavour, a dish or
a fact: oak, blend, estate, sweetness, age, colour or price. Body, texture and praise are plain.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from generation.request.resolved import ResolvedRequest
from generation.text.mentions import forms_of
from generation.text.negation import affirmed
from generation.text.words import fold, words
from generation.wine.flavours import flavours_in


@cache
def plain_words() -> frozenset[str]:
    listed = files("generation.wine").joinpath("typed", "plain_words.txt").read_text("utf-8")
    return frozenset(listed.split())


def is_plain(text: str) -> bool:
    """Whether a faithful note may use this word, or compound, unasked."""
    return plain_words().issuperset(words(text))


def unfaithful(written: str, resolved: ResolvedRequest) -> Iterator[str]:
    """Each thing that the text adds to its request, and each descriptor that it denies."""
    named = set(fold(" ".join([resolved.subject, *resolved.origin])).split())
    listed = [forms_of(tuple(fold(keyword).split())) for keyword in resolved.keywords]
    asked = named.union(*listed)
    for word in words(written):
        if not (is_plain(word) or asked.issuperset(fold(word.removesuffix("'s")).split())):
            yield word
    yield from re.findall(r"\d+", written)
    # Words that were each asked for can still make another flavour: `black plum`.
    for flavour in flavours_in(written):
        parts = set(fold(flavour).split())
        if not any(parts <= forms for forms in [*listed, named]):
            yield flavour
    for descriptor in resolved.only:
        pattern = re.compile(rf"\b{re.escape(descriptor)}", re.IGNORECASE)
        if pattern.search(written) and not affirmed(pattern, written):
            yield f"no {descriptor}"
