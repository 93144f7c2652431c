"""Reads a request for a note, a pairing or a fact: takes what it understands, part by part, and
sets the rest aside."""

from dataclasses import replace
from typing import Any

from generation.request.parsing.clauses import Wishes, take_clauses
from generation.request.parsing.everyday import take_everyday
from generation.request.parsing.food import asks_for_pairing, take_dish
from generation.request.parsing.keywords import read_keywords
from generation.request.parsing.labels import Label, is_label, take_label
from generation.request.parsing.parts import as_phrases, left_over, read_parts, read_words
from generation.request.parsing.questions import check_topic, glossary_term, is_question, not_known
from generation.request.parsing.terms import (
    DESCRIPTORS,
    SMALL_WORDS,
    WINE_KINDS,
    Term,
    at,
)
from generation.request.parsing.titles import mark_names
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.parsing.wines import clues_in, settle, wine_from
from generation.request.refusal import Refusal
from generation.request.tasks import MOST_TOPICS, Wine

_ESTABLISHED = 5


def read_wishes(text: str, vocabulary: Vocabulary, wants_note: bool) -> dict[str, Any]:
    """The flat fields of a request. With `wants_note`, a question is not taken for one."""
    wishes = Wishes()
    if vocabulary.lexicon.goes_by_keywords:
        terms = read_keywords(text, vocabulary, wishes)
        return read_parts(terms, vocabulary) | read_words(terms, wishes)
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

    if is_pairing and not dish:  # `to drink with friends` asks for no flavour
        terms = [term.turned("filler") if term.key == "with" else term for term in terms]
    take_clauses(terms, wishes)
    label = _take_label(terms, vocabulary)
    has_cue = is_pairing or any(term.kind in SMALL_WORDS for term in terms)
    is_clear = bool(dish and has_cue) or _is_clear(label)
    check_topic(terms, vocabulary, is_clear)
    fields = read_parts(terms, vocabulary)
    is_open = "points" not in fields and fields.get("sentiment") != "negative"
    if vocabulary.is_wine and is_open and not dish and take_everyday(terms):
        fields["everyday"] = True
    fields |= read_words(terms, wishes)
    clues = replace(
        clues_in(terms, vocabulary),
        producer=label.producer,
        is_a_bottle=bool(label.producer or label.unknown_producer),
        keywords=fields.get("keywords", ()),
        avoided=fields.get("avoided", ()),
    )
    wine = wine_from(clues, vocabulary).model_copy(update={"vintage": label.vintage})
    is_wide = clues.origin and len(vocabulary.path_of(clues.origin)) < 3
    if dish and is_wide and not (clues.subject or clues.is_a_bottle):  # the dish picks the grape
        wine = wine.model_copy(update={"subject": None, "family": clues.family})
    typed = {
        "dish": dish,
        "unknown_producer": label.unknown_producer,
        "designation": label.designation,
    }
    fields |= {name: text for name, text in typed.items() if text}
    return wine.model_dump(exclude_defaults=True) | fields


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


def _is_clear(label: Label) -> bool:
    """A producer whose name is one word may be anything, unless it is dated or well known."""
    name = label.producer.name if label.producer else label.unknown_producer
    is_established = bool(label.producer and label.producer.rows >= _ESTABLISHED)
    return bool(name) and (" " in name or label.vintage is not None or is_established)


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
    check_topic(terms, vocabulary, about_food or _is_clear(label))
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
        part = [term for term in terms[start:end] if term.kind != "or"]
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
    return fields | {"set_aside": as_phrases(left_over(terms))}
