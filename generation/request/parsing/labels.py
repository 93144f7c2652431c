"""Finds the vintage, the producer and the wine's own name, as a label or a shop gives them.

Capitals are no evidence, since people type in any case. What makes a name of unknown words is
their company: a vintage, a word such as `Estate`, or the grape that follows them.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

from generation.request.parsing.terms import DESCRIPTORS, WINE_KINDS, Term, after, at, before, spelt
from generation.request.refusal import Refusal
from generation.request.tasks import LONGEST_PHRASE
from generation.text.keys import name_key
from generation.text.words import clip
from generation.wine.names import find_producer
from generation.wine.tables import Producer

_OF_A_LABEL = ("opening", "ending", "label", "name")
_OF_A_NAME = ("unknown", "producer", *_OF_A_LABEL)
_MAY_BE_IN_A_NAME = (*DESCRIPTORS, "dish", "aside", "number")
_DESCRIBING = re.compile(r"(?:y|ish|able|ible|ing|ed|ful|ous|ic|est|ive|less)$")
_PARTICLES = ("de", "del", "di", "da", "do", "du", "des", "la", "le", "les", "y", "et", "von")
_LONGEST_NAME = 5
_WELL_KNOWN = 3


@dataclass
class Label:
    vintage: int | None = None
    producer: Producer | None = None
    unknown_producer: str = ""
    designation: str = ""


def is_label(terms: list[Term]) -> bool:
    kinds = {term.kind for term in terms if not term.is_weak}
    has_place = any("(" in term.tokens[0].gap for term in terms if term.kind == "origin")
    return has_place or not kinds.isdisjoint({"vintage", "producer", "opening", "ending"})


def take_label(terms: list[Term], ordinary: Container[str]) -> Label:
    has_label, names = is_label(terms), list[list[Term]]()
    label = Label(vintage=_vintage(terms))
    for start, end in _runs(terms):
        start += _wishes_before_name(terms[start:end], ordinary)
        if start < end and _is_a_name(terms, start, end, has_label, ordinary):
            is_announced = before(terms, start).kind == "from" and terms[start].kind == "producer"
            names.insert(0 if is_announced else len(names), terms[start:end])
            terms[start:end] = [Term("label", "")] * (end - start)
    for index, name in enumerate(names):
        label.producer, length = _known_producer(name)
        if not label.producer and (length := _producer_length(name)):
            label.unknown_producer = _titled(name[:length])
        if length:
            names[index] = name[length:]
            break
    own_names = [label.producer and label.producer.designation, *map(_titled, names)]
    label.designation = clip(" ".join(name for name in own_names if name), LONGEST_PHRASE)
    return label


def _vintage(terms: list[Term]) -> int | None:
    """Any other year is part of a name, as in `Cuvée 1955`."""
    years = [n for n, term in enumerate(terms) if term.kind == "vintage"]
    vintage = max((terms[n].value for n in years), key=lambda year: year or "NV", default="")
    for index in (n for n in years if terms[n].value != vintage):
        if all(term.kind not in _OF_A_NAME for term in terms):
            years_typed = f"{terms[index].value} or {vintage or 'NV'}"
            raise Refusal(f"One vintage at a time, please: {years_typed}?")
        terms[index] = terms[index].turned("name")
    return int(vintage) if vintage else None


def _runs(terms: list[Term]) -> list[tuple[int, int]]:
    """Each stretch of terms that could be a name, as a start and an end."""
    runs: list[tuple[int, int]] = []
    for index, term in enumerate(terms):
        is_cut = term.follows_break and not (term.tokens and "." in term.tokens[0].gap)
        goes_on = bool(runs) and runs[-1][1] == index and (not is_cut or term.kind == "name")
        is_joint = term.key in ("and", "the", "of") and after(terms, index).kind in _OF_A_NAME
        is_named_after = goes_on and terms[index - 1].kind == "opening" and term.kind == "filler"
        if (
            term.kind in (*_OF_A_NAME, *_MAY_BE_IN_A_NAME)
            or (goes_on and is_joint)
            or is_named_after
        ):
            runs.append((runs.pop()[0] if goes_on else index, index + 1))
    return runs


def _wishes_before_name(run: list[Term], ordinary: Container[str]) -> int:
    """`buttery Rombauer` starts with a wish, but `Hollow Fern` does not."""
    first = next((n for n, term in enumerate(run) if term.kind in _OF_A_NAME), len(run))
    is_plain_word = at(run, first).kind in ("unknown", "ending") and at(run, first).key in ordinary
    is_named = first < len(run) and all(term.kind != "aside" for term in run[:first])
    return 0 if is_named and (is_plain_word or at(run, first).kind == "ending") else first


def _is_a_name(
    terms: list[Term], start: int, end: int, has_label: bool, ordinary: Container[str]
) -> bool:
    name, earlier, later = terms[start:end], before(terms, start), after(terms, end - 1)
    wines = (*WINE_KINDS, "vintage", "label")
    touches_wine = at(terms, end).kind in wines or at(terms, start - 1).kind in wines
    if at(terms, start - 1).key in ("my", "our") and any(term.key == "s" for term in name):
        return False
    if any(term.kind == "name" for term in name):
        return True
    if any(term.kind in _OF_A_LABEL for term in name):
        return touches_wine or len(name) > 1
    if name[0].kind == "producer" and not name[0].is_weak:
        return True
    if len(name) > _LONGEST_NAME or earlier.kind == "for" or "(" in name[0].tokens[0].gap:
        return False
    if name[0].kind == "producer":
        is_alone = all(term.kind not in WINE_KINDS for term in terms)
        is_next_to = later.kind in wines or earlier.kind in wines
        return (
            is_next_to
            or earlier.kind == "from"
            or (is_alone and (has_label or len(name) == 1 or name[0].key not in ordinary))
        )
    is_namelike = name[-1].key not in ordinary or (len(name) > 1 and name[-1].kind == "unknown")
    is_namelike &= not _DESCRIBING.search(name[-1].key) or (has_label and len(name) > 1)
    is_namelike &= all(term.kind != "aside" for term in name) and name[0].key[0].isalpha()
    is_namelike &= has_label or name[-1].tokens[0].gap != "-" or name[-1].key not in ordinary
    if earlier.key == "by" or (has_label and earlier.kind == "vintage"):
        return is_namelike
    return is_namelike and (
        later.kind in ("subject", "origin", "nickname", "vintage")
        or (has_label and later.kind == "family")
    )


def _known_producer(name: list[Term]) -> tuple[Producer | None, int]:
    """With how many terms it takes up. `Smith` may be one, but not in `Smith Hollow Estate`."""
    if any(t.kind != "label" for t in name) and (producer := find_producer(name_key(spelt(name)))):
        return producer, len(name)
    for term in name[1:]:  # `Antinori Tignanello` names the wine as well as its producer
        wine = find_producer(term.value) if term.kind == "producer" else None
        if wine and wine.designation and name[0].key in name_key(wine.name):
            return wine, len(name)
    start = int(name[0].kind == "opening" and at(name, 1).kind == "producer")
    producer = find_producer(name[start].value) if name[start].kind == "producer" else None
    rest = name[start + 1 :]
    if not producer or (start and name[start].is_weak):
        return None, 0
    if not rest or rest[0].kind in ("label", "ending"):
        return producer, start + 1 + (at(rest, 0).kind == "ending")
    is_an_estate = any(term.kind == "ending" and term.key != "vineyard" for term in rest)
    is_well_known = not name[start].is_weak or producer.rows >= _WELL_KNOWN
    is_sure = is_well_known and not is_an_estate and rest[0].key not in (*_PARTICLES, "s", "and")
    return (producer, start + 1) if is_sure else (None, 0)


def _producer_length(name: list[Term]) -> int:
    """Up to a word such as `Estate`, or else up to one such as `Reserve`."""
    for index, term in enumerate(name):
        if term.kind == "label" or (term.kind == "ending" and index):
            return index + (term.kind == "ending")
    is_named = any(
        term.kind not in ("opening", "ending") and not term.key.isdecimal() for term in name
    )
    return len(name) if is_named else 0


def _titled(terms: list[Term]) -> str:
    typed = clip(spelt(terms), LONGEST_PHRASE)
    if not (typed.islower() or typed.isupper()):
        return typed
    words = typed.lower().split()
    return " ".join(w if n and w in _PARTICLES else w.capitalize() for n, w in enumerate(words))
