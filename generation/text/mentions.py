"""Whether a text uses a word, in any of its inflections."""

import re
from collections.abc import Iterable
from functools import lru_cache

from generation.text.words import fold


def missing_keywords(text: str, keywords: Iterable[str]) -> list[str]:
    """An inflection counts: `peppery` for `pepper`, `cherries` for `cherry`."""
    said = f" {fold(text)} " if keywords else ""
    return [k for k in keywords if not any(f" {form} " in said for form in inflections(fold(k)))]


@lru_cache(maxsize=256)
def forms_of(avoided: tuple[str, ...]) -> frozenset[str]:
    """Every way to say these words, folded. `cherries` rules out `cherry`, and `jammy` `jam`."""
    keys = [fold(word) for word in avoided]
    stems = (
        re.sub(ending, stem, key)
        for key in keys
        for ending, stem in (("ies$", "y"), ("(?<=[^su])s$", ""), (r"(?<=\w\w)(\w)\1?y$", r"\1"))
    )
    forms = {form for stem in {*keys, *stems} if stem for form in inflections(stem)}
    return frozenset(forms | {f"{key}{key[-1:]}y" for key in keys})


def mentions(text: str, avoided: tuple[str, ...]) -> bool:
    said = f" {fold(text)} "
    has_word = not forms_of(avoided).isdisjoint(said.split())
    return has_word or any(phrase in said for phrase in _phrases_of(avoided))


@lru_cache(maxsize=256)
def _phrases_of(avoided: tuple[str, ...]) -> list[str]:
    return [f" {form} " for form in forms_of(avoided) if " " in form]


@lru_cache(maxsize=256)
def words_to_shun(avoided: tuple[str, ...], keywords: tuple[str, ...]) -> frozenset[str]:
    """For an engine that chooses one word at a time: of a phrase, it shuns the last word, unless
    that is as common a word as the `dry` of `off-dry`."""
    singles = tuple(word.rpartition(" ")[2] for word in avoided if "-" not in word)
    return (forms_of(avoided) | forms_of(singles)) - set(fold(" ".join(keywords)).split())


def inflections(key: str) -> list[str]:
    forms = [key + ending for ending in ("", "s", "es", "y", "ed", "ing", "ness")]
    if key.endswith("y"):
        forms += [f"{key[:-1]}ies", f"{key[:-1]}iness"]
    if key.endswith("e"):
        forms += [key[:-1] + ending for ending in ("y", "ed", "ing")]
    return forms
