"""Reads the parts of a request that are not the wine: mood, score, limits, and words."""

from itertools import groupby
from typing import Any

from generation.artifacts.catalogue import Scale
from generation.errors import SommelierError
from generation.request.parsing.clauses import Wishes
from generation.request.parsing.numbers import as_points
from generation.request.parsing.terms import (
    DESCRIPTORS,
    WINE_KINDS,
    Term,
    after,
    before,
    spelt,
)
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.parsing.wines import one_of
from generation.request.tasks import LONGEST_PHRASE, MOST_KEYWORDS, MOST_PHRASES
from generation.text.words import clip
from generation.wine.styles import with_kin
from generation.wine.tables import tables

_SHORT = 25
_LIMITS = {"words": ("most_words", 5, 500), "characters": ("longest", 30, 2000)}
_HEADLINE = (10, 200)
_LEFT_OVER = ("unknown", "aside", "producer", "dish", "number", "name", "opening", "ending")


def read_parts(terms: list[Term], vocabulary: Vocabulary) -> dict[str, Any]:
    """The mood, the score, the limits, the taster, the engine and the form."""
    fields: dict[str, Any] = {}
    faults = tables().descriptors["faults"] if vocabulary.is_wine else []
    faulty = ["negative" for word in _values(terms, "adjective") if word in faults]
    for field, noun, found in (
        ("sentiment", "mood", _values(terms, "tone") or _values(terms, "sentiment") or faulty),
        ("author", "taster", _values(terms, "author")),
        ("engine", "engine", _values(terms, "engine")),
        ("form", "form", _values(terms, "task")),
    ):
        if value := one_of(found, noun):
            fields[field] = value
    scale = vocabulary.lexicon.scale
    if (points := _points(terms, scale)) is not None:
        implied = scale.sentiment(points)
        if {fields.get("sentiment"), implied} == {"positive", "negative"}:
            raise SommelierError(f"{points} points is a {implied} review. Drop one or the other.")
        fields |= {"points": points, "sentiment": implied, "in_stars": scale.is_stars}
    return fields | _limits(terms, vocabulary.lexicon.style.headline)


def _values(terms: list[Term], kind: str) -> list[str]:
    return [term.value for term in terms if term.kind == kind]


def _points(terms: list[Term], scale: Scale) -> int | None:
    """A bare number is a score, unless it counts something or belongs to a label."""
    for index, term in enumerate(terms):
        if term.kind != "number":
            continue
        earlier, later = before(terms, index).kind, after(terms, index).kind
        is_a_count = later in ("unknown", "aside", "topic") or "for" in (earlier, later)
        is_a_count |= later in WINE_KINDS and len(term.key) == 1 and not scale.is_stars
        is_on_scale = scale.low <= float(term.key.replace(",", ".")) <= scale.high
        if not is_a_count and (is_on_scale or "label" not in (earlier, later)):
            terms[index] = term.turned("points", str(as_points(term.value, scale)))
    if len(scores := set(_values(terms, "points"))) > 1:
        raise SommelierError("One score at a time, please.")
    return next(map(int, scores), None)


def _limits(terms: list[Term], is_headline: bool) -> dict[str, int]:
    """A limit beyond any note's length is met by the longest that a request can hold."""
    fields = {}
    for unit, (field, least, most) in _LIMITS.items():
        short = [_SHORT] if unit == "words" and _values(terms, "short") else []
        if (limit := min([*map(int, _values(terms, unit))] or short, default=None)) is None:
            continue
        if is_headline and unit == "characters":
            if not _HEADLINE[0] <= limit <= _HEADLINE[1]:
                raise SommelierError(
                    "A headline's limit can be from {} to {} characters.".format(*_HEADLINE)
                )
        elif limit < least - 1:
            raise SommelierError(f"I need room for {least} {unit} at least.")
        fields[field] = min(limit, most)
    return fields


def read_words(terms: list[Term], wishes: Wishes) -> dict[str, Any]:
    """Descriptions become words to use, as far as there is room."""
    keywords = list(dict.fromkeys(wishes.keywords))
    if len(keywords) > MOST_KEYWORDS:
        raise SommelierError(f"I can work in {MOST_KEYWORDS} words or phrases at most.")
    for index, term in enumerate(terms):
        # The `hot` of `a hot day` and the `acid` of `low acid` do not describe the wine.
        is_of_other = after(terms, index).kind in ("unknown", "aside") and term.kind == "adjective"
        is_lessened = before(terms, index).key == "low" or before(terms, index).kind == "for"
        if term.kind not in DESCRIPTORS or term.value in keywords:
            continue
        if is_of_other or is_lessened or len(keywords) == MOST_KEYWORDS:
            terms[index] = term.turned("aside")
        elif term.key == "high" and after(terms, index).kind == "flavour":
            terms[index + 1] = terms[index + 1].turned("flavour", f"high {terms[index + 1].value}")
        else:
            keywords.append(term.value)
    avoided = list(dict.fromkeys(wishes.avoided))
    if len(avoided) > MOST_PHRASES:
        raise SommelierError(f"I can leave out {MOST_PHRASES} words or phrases at most.")
    unwanted = set(with_kin(avoided))
    if both := [k for k in keywords if k in unwanted or not unwanted.isdisjoint(k.split())]:
        raise SommelierError(f"I can't both use “{both[0]}” and leave it out.")
    set_aside = as_phrases([*wishes.set_aside, *left_over(terms)])
    found = {"keywords": keywords, "avoided": avoided, "set_aside": set_aside}
    return {name: words for name, words in found.items() if words}


def left_over(terms: list[Term]) -> list[str]:
    phrases: list[list[Term]] = []
    for is_left, group in groupby(
        terms, lambda t: t.kind in (*_LEFT_OVER, "label") and bool(t.tokens)
    ):
        for index, term in enumerate(group if is_left else ()):
            if not index or term.follows_break:
                phrases.append([])
            phrases[-1].append(term)
    # The end of `merlot's` is not worth a mention.
    return [spelt(phrase) for phrase in phrases if phrase[1:] or phrase[0].tokens[0].gap != "'"]


def as_phrases(phrases: list[str]) -> list[str]:
    """Any beyond the most that a reply can list are joined to the last."""
    first, rest = phrases[: MOST_PHRASES - 1], " ".join(phrases[MOST_PHRASES - 1 :])
    return [clip(phrase, LONGEST_PHRASE) for phrase in dict.fromkeys([*first, rest]) if phrase]
