"""Finds the dish in a request, and tells `with steak` from `with smoked meat`."""

from generation.request.parsing.terms import (
    DESCRIPTORS,
    SMALL_WORDS,
    TAKEN,
    WINE_KINDS,
    Term,
    after,
    at,
    before,
    spelt,
)
from generation.request.parsing.words import FLAVOUR_ENDINGS
from generation.request.tasks import LONGEST_PHRASE
from generation.text.keys import listed
from generation.text.words import clip
from generation.wine.dishes import kinds_in

_EATING = ("having", "eating", "cooking", "making", "grilling", "serving", "ordering", "ordered")
_FOOD = ("food", "foods", "dish", "dishes", "cuisine", "takeout", "takeaway")
_PART_OF_A_DISH = ("unknown", "dish", *DESCRIPTORS)
_JOINING = ("and", "or", "with", "in", "of", "on", "a", "some")


def asks_for_pairing(terms: list[Term]) -> bool:
    """`goes` counts only before a `with`, since a wine may also go down well."""
    for index, term in enumerate(terms):
        later = (other.key in ("with", "alongside") for other in terms[index + 1 : index + 5])
        opens_question = term.key in ("what", "which", "what s", "what is")
        if term.kind == "pairing" or ((term.kind == "suits" or opens_question) and any(later)):
            return True
    return False


def take_dish(terms: list[Term], is_pairing: bool) -> str:
    """The dish as typed, if there is one."""
    found = (n for n in range(len(terms)) if _is_dish(terms, n, is_pairing))
    if (core := next(found, None)) is None and is_pairing:
        core = _unlisted_dish(terms)
    if core is None:
        return ""
    start, end = core, core + 1
    while _describes_dish(before(terms, start)):
        start -= 1
    while length := _continuation(terms, end, is_pairing):
        end += length
    dish = spelt(terms[start:end]).lower()
    terms[start:end] = [TAKEN] * (end - start)
    for index in range(max(0, start - 3), start):
        if terms[index].key == "with" and all(
            t.kind in SMALL_WORDS for t in terms[index + 1 : start]
        ):
            terms[index] = TAKEN
    return clip(dish, LONGEST_PHRASE)


def _is_dish(terms: list[Term], index: int, is_pairing: bool) -> bool:
    term = terms[index]
    is_a_cuisine = after(terms, index).key in _FOOD and term.kind in ("origin", *_PART_OF_A_DISH)
    if is_a_cuisine and term.kind != "unknown":
        return True
    if not kinds_in(term.key.split()) or term.kind in ("subject", "producer", "style"):
        return False
    if term.key.endswith(("ese", "an", "ai")) and after(terms, index).kind in (
        "topic",
        *WINE_KINDS,
    ):
        return term.key.endswith("cheese")  # Japanese wine is no dish
    opener = index - 1
    while at(terms, opener).kind in (*_PART_OF_A_DISH, "and") or at(terms, opener).key in (
        "a",
        "the",
    ):
        opener -= 1
    cue = at(terms, opener)
    if cue.kind in ("without", "not") or after(terms, index).key in listed(FLAVOUR_ENDINGS):
        return False
    if cue.key in (*_EATING, "for") or (is_pairing and cue.kind in ("with", "in", "pairing")):
        return term.kind != "adjective" or after(terms, index).kind not in WINE_KINDS
    if cue.kind == "with":
        # Once a list has begun with a flavour, the rest are flavours too.
        listed_before = (t.kind == "and" or t.follows_break for t in terms[opener + 2 : index + 1])
        is_food = term.kind == "dish" or (term.key == "dessert" and opener == index - 1)
        return is_food and cue.key in ("with", "w") and not any(listed_before)
    is_on_a_label = any(other.kind == "vintage" for other in terms) and not is_pairing
    return not is_on_a_label and (term.kind == "dish" or (is_pairing and term.kind == "flavour"))


def _unlisted_dish(terms: list[Term]) -> int | None:
    """What follows the last `with` or `for`, unless that is a wine."""
    cues = [n for n, term in enumerate(terms) if term.key in ("with", "for", "alongside", "pair")]
    for index in range(cues[-1] + 1, len(terms)) if cues else ():
        if terms[index].kind == "producer" and after(terms, index).kind not in _PART_OF_A_DISH:
            break
        if terms[index].kind in _PART_OF_A_DISH or (
            terms[index].is_weak and not terms[index].typos
        ):
            return index if after(terms, index).kind not in ("subject", "origin") else None
        if terms[index].kind not in SMALL_WORDS:
            break
    return None


def _describes_dish(term: Term) -> bool:
    """As in `red snapper`, `roast beef` and `French toast`."""
    if term.kind in _PART_OF_A_DISH or term.key in ("roast", "pan", "sweet", "short", "cold"):
        return True
    is_a_nationality = term.kind == "origin" and term.key.endswith(("ish", "an", "ch", "ese", "ek"))
    return term.kind in ("family", "producer") or term.is_weak or is_a_nationality


def _continuation(terms: list[Term], end: int, is_pairing: bool) -> int:
    """How many more terms belong to the dish: `steak and chips`, `duck in red wine sauce`."""
    term = after(terms, end - 1)
    if term.kind in _PART_OF_A_DISH or term.key in (*_FOOD, "roast") or term.is_weak:
        return int(term.kind != "adjective" or after(terms, end).kind not in WINE_KINDS)
    ahead = terms[end : end + 5]
    for length, later in enumerate(ahead, start=1):
        if later.kind in ("dish", "flavour") or later.key == "sauce" or later.kind == "unknown":
            is_sure = later.kind != "unknown" or later.key == "sauce" or term.key in _JOINING
            return length if is_sure and (term is not TAKEN or later.kind == "dish") else 0
        if later.key not in (*_JOINING, "wine", "red", "white") and later.kind != "adjective":
            is_sauce = at(terms, end + length).key == "sauce"
            return length if is_sauce else 0
    return 0
