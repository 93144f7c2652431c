"""Takes out the clauses that begin with `with`, `without`, `not` or `like`."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from generation.errors import SommelierError
from generation.request.parsing.terms import (
    DESCRIPTORS,
    SMALL_WORDS,
    TAKEN,
    WINE_KINDS,
    Term,
    after,
    at,
    spelt,
)
from generation.request.tasks import LONGEST_KEYWORD
from generation.text.words import PHRASE, clip

_LONGEST_QUOTED = 40
_CONTENT = ("unknown", "dish", "aside", "label", "ending", *DESCRIPTORS)
_NEVER_IN_A_LIST = ("for", "from", "like", "not", "without", "engine", "task", "author", "taken")
_MEASURES = ("points", "words", "characters", "vintage")
_OPPOSITES = {"positive": "negative", "negative": "neutral", "neutral": "negative"}
_ENDS_A_LIST = (
    "please",
    "pls",
    "plz",
    "thanks",
    "but",
    "that",
    "which",
    "be",
    "keep it",
    "make it",
)
_WHOSE = ("my", "our", "your", "his", "her", "their", "friends", "family", "guests")


@dataclass
class Wishes:
    keywords: list[str] = field(default_factory=list)
    avoided: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


def take_clauses(terms: list[Term], wishes: Wishes) -> None:
    """What is taken leaves `TAKEN` in its place."""
    denied = [n + 1 for n, term in enumerate(terms[:-1]) if term.kind == "not"]
    if {"positive", "negative"} <= {terms[n].value for n in denied}:  # `not great, not terrible`
        for n in (n for n in denied if terms[n].value == "positive"):
            terms[n] = terms[n].turned(terms[n].kind, "negative")
    for index in range(len(terms)):
        if terms[index].kind == "not":
            _take_negation(terms, index, wishes)
        elif terms[index].kind == "like":
            _take_likeness(terms, index, wishes)
        elif terms[index].kind in ("with", "without"):
            _take_list(terms, index, wishes)
        elif after(terms, index).key == "free" and terms[index].kind in DESCRIPTORS:
            wishes.avoided.append(terms[index].value)
            terms[index : index + 2] = TAKEN, TAKEN


def as_keyword(typed: str) -> str:
    keyword = re.sub(r"^(?:an?|the|some) ", "", " ".join(typed.lower().split()))
    if len(keyword) > LONGEST_KEYWORD or not PHRASE.fullmatch(keyword):
        raise SommelierError(
            f"I can't use “{clip(keyword, _LONGEST_QUOTED)}”. Give words or short phrases, up to "
            f"{LONGEST_KEYWORD} letters each, with no digits and with commas between them."
        )
    return keyword


def _take_list(terms: list[Term], start: int, wishes: Wishes) -> None:
    marker, items, end = terms[start], list[list[Term]]([[]]), start + 1
    is_wanted = marker.kind == "with"
    while end < len(terms) and not _ends_list(terms, end, items, is_wanted):
        if terms[end].kind in ("and", "or", "with") or terms[end].follows_break:
            items.append([])
        if terms[end].kind not in ("and", "or", "with"):
            items[-1].append(terms[end])
        end += 1
    phrases = [(item, phrase) for item in items if (phrase := _trimmed(item))]
    if not phrases and marker.key == "with" and end == len(terms):
        raise SommelierError("With what? For example: syrah with pepper, smoked meat")
    for item, phrase in phrases:
        is_a_wine = len(phrase) == 1 and phrase[0].kind in WINE_KINDS and not phrase[0].is_weak
        if item[0].key in _WHOSE:
            wishes.set_aside.append(spelt(item))
        elif is_wanted:
            wishes.keywords.append(as_keyword(spelt(phrase)))
        elif is_a_wine and phrase[0].kind != "nickname":
            wishes.avoided.append(phrase[0].value.lower()[:LONGEST_KEYWORD])
        else:
            wishes.avoided.append(as_keyword(spelt(phrase)))
    terms[start:end] = [TAKEN] * (end - start)


def _ends_list(terms: list[Term], index: int, items: list[list[Term]], is_wanted: bool) -> bool:
    """`with tar negative` ends in a mood, but `with great length` and `with French oak` do not."""
    term, is_first = terms[index], len(items) == 1 and all(t.kind in SMALL_WORDS for t in items[0])
    if term.tokens and term.tokens[0].gap == "-":
        return False
    if term.kind == "aside" and not term.key[0].isalpha():  # a price
        return True
    if term.kind in (*_NEVER_IN_A_LIST, *_MEASURES) or term.key in _ENDS_A_LIST:
        return True
    if is_first:  # `celebrate with Champagne` names the wine
        is_a_wine = term.kind in ("subject", "origin", "nickname") or term.key in (
            "bubbles",
            "red",
            "white",
        )
        return (
            is_wanted
            and is_a_wine
            and not term.is_weak
            and after(terms, index).kind not in _CONTENT
        )
    if term.kind == "with":
        return not is_wanted
    item = takewhile(lambda t: t is term or not t.follows_break, terms[index : index + 6])
    if term.follows_break and any(t.kind in ("opening", "ending", "vintage") for t in item):
        return True  # a label follows
    if re.search(r"[.!?]\s", term.tokens[0].gap) or term.kind in ("request", "question", "in"):
        return term.key not in ("of", "note")
    if not is_wanted and term.kind in ("adjective", "style", "family") and not term.is_weak:
        # In `no oak, crisp and dry`, only the oak is unwanted.
        return at(terms, index - 1).kind not in ("or", "adjective") or term.follows_break
    if term.kind == "subject" and not term.is_weak:
        return is_wanted or at(terms, index - 1).kind not in ("or", "and")
    is_a_part = term.kind in ("sentiment", "tone", "short", "producer", "number", *WINE_KINDS)
    is_a_flavour = term.is_weak or (term.kind, term.key) in (("family", "rose"), ("tone", "slate"))
    return is_a_part and not is_a_flavour and after(terms, index).kind not in _CONTENT


def _trimmed(item: list[Term]) -> list[Term]:
    """`lots of cherry notes` asks for cherry."""
    telling = [n for n, term in enumerate(item) if term.kind not in SMALL_WORDS]
    if telling:
        return item[telling[0] : telling[-1] + 1]
    return item if len(item) == 1 and item[0].kind != "filler" else []


def _take_negation(terms: list[Term], start: int, wishes: Wishes) -> None:
    end = start + 1
    while at(terms, end).kind in (*SMALL_WORDS, "like") and not terms[end].follows_break:
        end += 1
    denied, between = after(terms, end - 1), {term.key for term in terms[start + 1 : end]}
    is_disliked = not between.isdisjoint({"like", "i like"})
    wines = sum(term.kind in (*WINE_KINDS, "producer") for term in terms)
    if denied.kind in ("sentiment", "tone"):
        mood = "neutral" if denied.value == "negative" else _OPPOSITES[denied.value]
        terms[start], terms[end] = TAKEN, denied.turned(denied.kind, mood)
    elif is_disliked and denied.kind not in DESCRIPTORS and wines < 2:
        terms[start:end] = [
            terms[start].turned("sentiment", "negative"),
            *[TAKEN] * (end - start - 1),
        ]
    elif (denied.kind, denied.value) == ("style", "sweet"):
        # Beside another `sweet`, it means only a little.
        sweet = [n for n, term in enumerate(terms) if (term.kind, term.value) == ("style", "sweet")]
        for index in sweet:
            terms[index] = terms[index].turned("style", "off-dry" if sweet[1:] else "dry")
        terms[start] = TAKEN
    elif denied.kind == "with":
        terms[start], terms[end] = TAKEN, denied.turned("without")
    elif denied.kind in (*DESCRIPTORS, *WINE_KINDS):
        terms[start : end - 1] = [TAKEN] * (end - 1 - start)
        terms[end - 1] = Term("without", "")
        _take_list(terms, end - 1, wishes)
    else:
        end += denied is not TAKEN
        wishes.set_aside.append(spelt(terms[start:end]))
        terms[start:end] = [TAKEN] * (end - start)


def _take_likeness(terms: list[Term], start: int, wishes: Wishes) -> None:
    """A voice that is no taster's is set aside whole, so that it is not taken for a producer."""
    is_asked = at(terms, start - 1).kind in SMALL_WORDS or any(t.kind == "question" for t in terms)
    if start == len(terms) - 1 and not is_asked:
        raise SommelierError("Which taster? Say “help tasters” for the list.")
    end = start + 1 + (after(terms, start).key in ("a", "an", "the", "my"))
    first = end
    while after(terms, end - 1).kind in ("unknown", "aside", "adjective", "producer", "flavour"):
        end += 1
    if any(term.kind in ("unknown", "aside") or term.is_weak for term in terms[first:end]):
        wishes.set_aside.append(spelt(terms[start:end]))
        terms[start:end] = [TAKEN] * (end - start)
    else:
        terms[start] = terms[start].turned("filler")
