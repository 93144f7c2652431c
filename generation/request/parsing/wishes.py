"""Reads a request for a note, a pairing or a fact: takes what it understands, part by part, and
sets the rest aside."""

from itertools import groupby
from typing import Any

from generation.errors import SommelierError
from generation.request.parsing.clauses import Wishes, take_clauses
from generation.request.parsing.food import asks_for_pairing, take_dish
from generation.request.parsing.keywords import read_keywords
from generation.request.parsing.labels import Label, is_label, take_label
from generation.request.parsing.numbers import as_points
from generation.request.parsing.questions import check_topic, glossary_term, is_question, not_known
from generation.request.parsing.terms import (
    DESCRIPTORS,
    SMALL_WORDS,
    WINE_KINDS,
    Term,
    after,
    at,
    before,
    spelt,
)
from generation.request.parsing.titles import mark_names
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.parsing.wines import clues_in, one_of, settle, wine_from
from generation.request.refusal import Refusal
from generation.request.tasks import LONGEST_PHRASE, MOST_KEYWORDS, MOST_PHRASES, MOST_TOPICS, Wine
from generation.text.words import clip
from generation.wine.styles import with_kin
from generation.wine.tables import tables

_SHORT = 25
_LIMITS = {"words": ("most_words", 5, 500), "characters": ("longest", 30, 2000)}
_HEADLINE = (10, 200)
_LEFT_OVER = ("unknown", "aside", "producer", "dish", "number", "name", "opening", "ending")


def read_wishes(text: str, vocabulary: Vocabulary, wants_note: bool) -> dict[str, Any]:
    """The flat fields of a request. With `wants_note`, a question is not taken for one."""
    wishes = Wishes()
    if vocabulary.lexicon.goes_by_keywords:
        terms = read_keywords(text, vocabulary, wishes)
        return _parts(terms, vocabulary) | _words(terms, wishes)
    terms = vocabulary.read(text)
    if at(terms, 0).key in ("ok", "okay", "alright") and at(terms, 1).kind in SMALL_WORDS:
        del terms[0]  # `ok, pour me a red`
    if vocabulary.is_wine:
        mark_names(terms)
    is_pairing = vocabulary.is_wine and asks_for_pairing(terms)
    is_asking = vocabulary.is_wine and not wants_note and not is_pairing and is_question(terms)
    if is_asking and (term := glossary_term(terms)):
        return {"task": "fact", "term": term}
    is_serving = any(term.kind in ("for", "topic") for term in terms)
    dish = (
        take_dish(terms, is_pairing) if vocabulary.is_wine and (is_serving or not is_asking) else ""
    )
    if not (wants_note or dish) and (is_asking or (is_pairing and _asks_for_food(terms))):
        return _fact(terms, vocabulary, about_food=is_pairing)
    if is_pairing and not dish and not any(term.kind in (*WINE_KINDS, "aside") for term in terms):
        raise Refusal("With which dish, or which wine?", ["what goes with steak?"])

    take_clauses(terms, wishes)
    label = _take_label(terms, vocabulary)
    has_cue = is_pairing or any(term.kind in SMALL_WORDS for term in terms)
    is_clear = bool(dish and has_cue) or _is_clear(label, terms)
    check_topic(terms, vocabulary, is_clear)
    clues = clues_in(terms, vocabulary)
    clues.producer, clues.is_a_bottle = (
        label.producer,
        bool(label.producer or label.unknown_producer),
    )
    wine = wine_from(clues, vocabulary).model_copy(update={"vintage": label.vintage})
    fields = wine.model_dump(exclude_defaults=True) | _parts(terms, vocabulary)
    typed = {
        "dish": dish,
        "unknown_producer": label.unknown_producer,
        "designation": label.designation,
    }
    return fields | {name: value for name, value in typed.items() if value} | _words(terms, wishes)


def _take_label(terms: list[Term], vocabulary: Vocabulary) -> Label:
    settle(terms, vocabulary, is_label(terms))
    if not vocabulary.is_wine:
        terms[:] = [term.turned("aside") if term.kind == "vintage" else term for term in terms]
        return Label()
    unread = list(terms)
    label = take_label(terms, vocabulary.lexicon.ordinary)
    has_wine = any(term.kind in WINE_KINDS for term in terms)
    is_estate = any(term.kind in ("opening", "ending") for term in unread)
    if not (has_wine or label.producer or is_estate) and label.unknown_producer:
        raise not_known(unread, vocabulary)
    return label


def _is_clear(label: Label, terms: list[Term]) -> bool:
    """A producer whose name is one word may be anything, unless a vintage goes with it."""
    name = label.producer.name if label.producer else label.unknown_producer
    return bool(name) and (" " in name or label.vintage is not None)


def _asks_for_food(terms: list[Term]) -> bool:
    """`what goes with barolo`, but not `a barolo to drink with friends`."""
    has_wine = any(term.kind in (*WINE_KINDS, "producer") for term in terms)
    cues = [n for n, term in enumerate(terms) if term.key == "with"]
    company = [t for t in terms[cues[-1] + 1 :] if t.kind not in SMALL_WORDS] if cues else []
    return has_wine and (not company or any(t.kind in (*WINE_KINDS, "producer") for t in company))


def _fact(terms: list[Term], vocabulary: Vocabulary, about_food: bool) -> dict[str, Any]:
    """Each grape or place that is joined by `and` or `or` is a topic of its own."""
    asked = list(terms)
    terms = [term.turned("aside") if term.kind in DESCRIPTORS else term for term in terms]
    settle(terms, vocabulary, has_label=False)
    producers = [term for term in terms if term.kind == "producer"]
    names = [n for n, term in enumerate(terms) if term.kind in ("subject", "origin", "nickname")]
    label = take_label(terms, vocabulary.lexicon.ordinary) if producers and not names else Label()
    check_topic(terms, vocabulary, _is_clear(label, terms))
    cuts = [
        n
        for n in names[1:]
        if any(t.kind in ("and", "or") or "same" in t.key for t in terms[names[0] : n])
    ]
    cuts = [
        n
        for n in cuts
        if terms[n].kind == terms[names[0]].kind or at(terms, n - 1).kind in ("and", "or")
    ]
    topics: list[Wine] = []
    for start, end in zip([0, *cuts], [*cuts, len(terms)], strict=True):
        part = terms[start:end]
        # In `is Chablis sweet?` and `is Barolo red or white?`, the wine is Chablis or Barolo.
        last = max(
            (n for n, t in enumerate(part) if t.kind in ("subject", "origin", "nickname")),
            default=len(part),
        )
        clues = clues_in(
            [t for n, t in enumerate(part) if n <= last or t.kind not in ("family", "style")],
            vocabulary,
        )
        clues.producer = label.producer
        if about_food:
            topics.append(wine_from(clues, vocabulary))
        elif clues.subject or clues.origin or clues.family or clues.styles or clues.producer:
            named = {"subject": clues.subject, "origin": clues.origin, "family": clues.family}
            producer = label.producer.name if label.producer else None
            topics.append(Wine(**named, styles=tuple(clues.styles), producer=producer))
    if not topics:
        raise not_known(asked, vocabulary)
    fields = {"task": "fact", "topics": topics[:MOST_TOPICS], "about_food": about_food}
    return fields | {"set_aside": _kept(_left_over(terms))}


def _parts(terms: list[Term], vocabulary: Vocabulary) -> dict[str, Any]:
    """The mood, the score, the limits, the taster, the engine and the form."""
    scale, fields = vocabulary.lexicon.scale, dict[str, Any]()
    for index, term in enumerate(terms):
        beside = {before(terms, index).kind, after(terms, index).kind}
        is_a_count = after(terms, index).kind in ("unknown", "aside", "topic") or "for" in beside
        is_a_count |= "label" in beside and not (
            term.key.isdecimal() and scale.low <= float(term.key) <= scale.high
        )
        if term.kind == "number" and not is_a_count:
            terms[index] = term.turned("points", str(as_points(term.value, scale)))

    def values(kind: str) -> list[str]:
        return [term.value for term in terms if term.kind == kind]

    faults = tables().descriptors["faults"] if vocabulary.is_wine else []
    faulty = ["negative" for word in values("adjective") if word in faults]
    for field, noun, found in (
        ("sentiment", "mood", values("tone") or values("sentiment") or faulty),
        ("author", "taster", values("author")),
        ("engine", "engine", values("engine")),
        ("form", "form", values("task")),
    ):
        if value := one_of(found, noun):
            fields[field] = value
    if len(scores := set(values("points"))) > 1:
        raise SommelierError("One score at a time, please.")
    for points in map(int, scores):
        implied = scale.sentiment(points)
        if {fields.get("sentiment"), implied} == {"positive", "negative"}:
            raise SommelierError(f"{points} points is a {implied} review. Drop one or the other.")
        fields |= {"points": points, "sentiment": implied, "in_stars": scale.is_stars}
    for unit, (field, least, most) in _LIMITS.items():
        if vocabulary.lexicon.style.headline and unit == "characters":
            least, most = _HEADLINE
        if limits := [*map(int, values(unit))] or [_SHORT] * (
            unit == "words" and bool(values("short"))
        ):
            if not least - 1 <= min(limits) <= most:
                raise SommelierError(f"A limit can be from {least} to {most:,} {unit}.")
            fields[field] = min(limits)
    return fields


def _words(terms: list[Term], wishes: Wishes) -> dict[str, Any]:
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
    set_aside = _kept([*wishes.set_aside, *_left_over(terms)])
    found = {"keywords": keywords, "avoided": avoided, "set_aside": set_aside}
    return {name: words for name, words in found.items() if words}


def _left_over(terms: list[Term]) -> list[str]:
    phrases: list[list[Term]] = []
    for is_left, group in groupby(
        terms, lambda t: t.kind in (*_LEFT_OVER, "label") and bool(t.tokens)
    ):
        for index, term in enumerate(group if is_left else ()):
            if not index or term.follows_break:
                phrases.append([])
            phrases[-1].append(term)
    return [
        spelt(phrase) for phrase in phrases if len(spelt(phrase)) > 1 or spelt(phrase).isdigit()
    ]


def _kept(phrases: list[str]) -> list[str]:
    """Any beyond the most that a reply can list are joined to the last."""
    first, rest = phrases[: MOST_PHRASES - 1], " ".join(phrases[MOST_PHRASES - 1 :])
    return [clip(phrase, LONGEST_PHRASE) for phrase in dict.fromkeys([*first, rest]) if phrase]
