"""Recognises a wine's full title, so that the words of its names are not taken for wishes.

    Producer VINTAGE The wine's own name Grape (Place)

`Zero` and `No. 5` then ask for nothing, and `Nice` sets no mood.
"""

from generation.request.parsing.terms import SMALL_WORDS, WINE_KINDS, Term, after
from generation.text.keys import listed, name_key
from generation.wine.tables import typed_table

_KEPT_IN_A_NAME = ("producer", "opening", "ending", "label")
_OF_A_NAME = ("unknown", "producer", "opening", "ending", "dish", "name")
_CHAT = (
    *SMALL_WORDS,
    "sentiment",
    "tone",
    "question",
    "engine",
    "task",
    "aside",
    "short",
    "points",
)
_BEFORE_A_TITLE = ("with", "without", "not", "like", "for", "from", "request", "suits", "pairing")
_INSIDE_A_NAME = ("the", "of", "and", "a", "wine", "wines", "vino", "i", "do", "u")


def mark_names(terms: list[Term]) -> None:
    """Turns the terms that are part of a name into `name`."""
    numbered = [name_key(word) for word in listed(typed_table("names")["numbered_words"])]
    for index, term in enumerate(terms[:-1]):
        if term.key in numbered and terms[index + 1].kind == "number":
            terms[index : index + 2] = term.turned("label"), terms[index + 1].turned("name")
    years = [n for n, term in enumerate(terms) if term.kind == "vintage"]
    if not years:
        return
    year = max(years, key=lambda n: terms[n].value or "NV")
    wines = [
        n for n in range(year, len(terms)) if terms[n].kind in ("subject", "origin", "nickname")
    ]
    bracketed = [n for n in range(year + 1, len(terms)) if "(" in terms[n].tokens[0].gap]
    place = next((n for n in bracketed if n in wines), None)
    has_producer = _mark_producer(terms, year, {terms[n].kind for n in wines})
    end = place or next(iter(wines), year)
    own_name = terms[year + 1 : end]
    is_named = any(term.kind in (*_OF_A_NAME, "number") or term.typos for term in own_name)
    is_unbroken = not any("," in term.tokens[0].gap for term in terms[year + 1 : end + 1])
    is_a_clause = not place and any(term.kind in _BEFORE_A_TITLE for term in own_name)
    if has_producer and is_unbroken and not is_a_clause and (is_named or place):
        for index in range(year + 1, end):
            if terms[index].kind not in WINE_KINDS or terms[index].typos:
                is_kept = terms[index].kind == "label" or (
                    terms[index].kind in _CHAT and not is_named
                )
                terms[index] = terms[index] if is_kept else terms[index].turned("name")


def _mark_producer(terms: list[Term], year: int, named_later: set[str]) -> bool:
    """It is what stands before the vintage, back to the last word of ordinary talk."""
    start = year
    while start and not _is_cut(terms, start):
        term = terms[start - 1]
        is_talk = term.kind in (*_BEFORE_A_TITLE, "filler", "in", "topic", "question")
        if is_talk and term.key not in _INSIDE_A_NAME:
            break
        if term.kind in ("subject", "origin", "nickname") and term.kind not in named_later:
            return False
        start -= 1
    while start < year and (terms[start].kind in _CHAT and not terms[start].typos):
        start += 1
    name = terms[start:year]
    if not named_later or not any(term.kind in _OF_A_NAME or term.typos for term in name):
        return any(term.kind == "producer" for term in name)
    for index in range(start, year):
        is_wish = terms[index].kind == "adjective" and after(terms, index).kind == "producer"
        if terms[index].kind not in _KEPT_IN_A_NAME and not is_wish:
            terms[index] = terms[index].turned("name")
    return True


def _is_cut(terms: list[Term], index: int) -> bool:
    return terms[index].follows_break and "." not in terms[index].tokens[0].gap
