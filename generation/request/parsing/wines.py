"""Settles which subject, place and family a request names, when it names several."""

from collections.abc import Iterable

from generation.request.parsing.terms import Term, after, at, before
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.refusal import Refusal
from generation.request.tasks import Wine
from generation.text.words import joined
from generation.wine.identify import COLOURS, Clues, identify
from generation.wine.names import blend_of, family_of, grapes_of, is_avoided, is_same_grape
from generation.wine.tables import tables, typed_table


def one_of(values: Iterable[str], noun: str) -> str | None:
    distinct = list(dict.fromkeys(values))
    if len(distinct) > 1:
        raise Refusal(f"One {noun} at a time, please: {joined(distinct[:4], 'or')}?", distinct)
    return next(iter(distinct), None)


def settle(terms: list[Term], vocabulary: Vocabulary, has_label: bool) -> None:
    """Turns the rivals that lose into plain words: the `Red` of `Red Knot Chardonnay`."""
    has_unknown = any(term.kind in ("unknown", "producer", "name") for term in terms)
    is_varietal = sum(term.kind == "subject" for term in terms) > 1
    for index, term in enumerate(terms):
        if term.kind == "subject" and is_varietal and is_same_grape(term.value, "Rosé"):
            terms[index] = term.turned("family", "rosé")
        elif term.is_weak and not term.typos and _is_other_name(terms, index, has_label):
            terms[index] = term.turned("unknown")
    for kind in ("subject", "origin", "family"):
        rivals = [n for n, term in enumerate(terms) if term.kind == kind]
        keep = [n for n in rivals if not terms[n].is_weak] or rivals
        if kind == "origin":
            bracketed = [n for n in rivals if "(" in terms[n].tokens[0].gap]
            keep = bracketed[-1:] or keep
        if has_label and has_unknown and keep:
            keep = _last_group(terms, keep, vocabulary)
        for index in set(rivals) - set(keep):
            term = terms[index]
            is_flavour = kind == "subject" and term.key in vocabulary.lexicon.ordinary
            loser = "name" if has_label and has_unknown else "unknown"
            terms[index] = term.turned(*("flavour", term.key) if is_flavour else (loser,))
    if has_label and vocabulary.is_wine:
        _drop_colour_in_name(terms)


def _is_other_name(terms: list[Term], index: int, has_label: bool) -> bool:
    """Dan and Victoria are places, but not in `for Dan` or `Cuvée Victoria`."""
    kind, earlier, later = terms[index].kind, before(terms, index).kind, after(terms, index).kind
    is_in_name = (
        has_label and later != "taken" and not {"unknown", "name"}.isdisjoint([earlier, later])
    )
    return (kind == "origin" and is_in_name) or (kind in ("subject", "origin") and earlier == "for")


def _last_group(terms: list[Term], rivals: list[int], vocabulary: Vocabulary) -> list[int]:
    """A title ends with its grapes and its place. `Sparkling` and `Rosé` are no rivals."""
    last = terms[rivals[-1]]
    if last.kind == "family":
        return [
            n
            for n in rivals
            if terms[n] is last or terms[n].value in ("sparkling", "dessert", "rosé")
        ]
    if last.kind == "origin":
        return [n for n in rivals if _is_nested(terms[n].value, last.value, vocabulary)]
    keep = rivals[-1:]
    while keep[0] - 1 in rivals and _may_blend(terms[keep[0] - 1].value, last.value):
        keep.insert(0, keep[0] - 1)
    return keep


def _may_blend(one: str, other: str) -> bool:
    return {one, other} <= tables().varieties.keys() and bool(blend_of([one, other]))


def _is_nested(one: str, other: str, vocabulary: Vocabulary) -> bool:
    return one in vocabulary.path_of(other) or other in vocabulary.path_of(one)


def _drop_colour_in_name(terms: list[Term]) -> None:
    wines = [term for term in terms if term.kind in ("subject", "nickname")]
    for index, term in enumerate(terms):
        is_in_name = after(terms, index).kind in ("unknown", "name", "producer", "ending")
        is_foreign = term.key not in COLOURS and term.key != "rose" and term.value != "rosé"
        if term.kind == "family" and term.value in COLOURS and wines and (is_in_name or is_foreign):
            terms[index] = term.turned("name")
    colours = [n for n, term in enumerate(terms) if term.kind == "family" and term.value in COLOURS]
    if any(terms[n].value == "rosé" for n in colours):
        for index in colours:
            terms[index] = terms[index].turned("family", "rosé")


def clues_in(terms: list[Term], vocabulary: Vocabulary) -> Clues:
    values: dict[str, list[str]] = {"subject": [], "origin": [], "family": [], "style": []}
    implied: dict[str, str] = {}
    for term in terms:
        if term.kind == "nickname":
            implied |= typed_table("names")["wines"][term.value]
        elif term.kind in values:
            values[term.kind].append(term.value)
    is_choice = any(term.kind == "or" for term in terms)
    for index in (n for n, term in enumerate(terms) if term.kind == "or"):
        sides = at(terms, index - 1), at(terms, index + 1)
        if {side.kind for side in sides} == {"subject", "origin"}:
            one_of((side.value for side in sides), "wine")
    families = values["family"] or [*filter(None, [implied.get("family")])]
    if implied.get("family") not in (None, *COLOURS):
        families.append(implied["family"])
    kinds = [family for family in families if family not in COLOURS and vocabulary.is_wine]
    origin = _narrowest(values["origin"], vocabulary)
    if origin is None or origin in vocabulary.path_of(implied.get("origin", origin)):
        origin = implied.get("origin", origin)
    return Clues(
        subject=_subject(values["subject"], is_choice, vocabulary) or implied.get("subject"),
        origin=origin,
        colour=one_of((family for family in families if family not in kinds), "style"),
        kind="sparkling" if "sparkling" in kinds else next(iter(kinds), None),
        styles=list(dict.fromkeys(values["style"])),
    )


def wine_from(clues: Clues, vocabulary: Vocabulary) -> Wine:
    """Barolo is Nebbiolo, and rosé is Rosé. Otherwise the choice is left to the seed."""
    lexicon, subjects = vocabulary.lexicon, vocabulary.lexicon.subjects
    if vocabulary.is_wine:
        wine = identify(clues)
    else:
        wine = Wine(subject=clues.subject, family=clues.family, origin=clues.origin)
    place = lexicon.places.get(wine.origin or "")
    usual = [
        n
        for n in (place.subjects if place else ())
        if wine.family in (None, subjects[n].family) and not is_avoided(n, None, clues.avoided)
    ]
    named = [name for name in [(wine.family or "").title()] if name in subjects]
    subject = wine.subject or next(iter(usual + named), None)
    goes_without_saying = subject in subjects and subjects[subject or ""].family == wine.family
    family = None if goes_without_saying and not clues.family else wine.family
    if subject and subject not in subjects and not family:
        family = family_of(subject)
    return wine.model_copy(update={"subject": subject, "family": family})


def _subject(named: list[str], is_choice: bool, vocabulary: Vocabulary) -> str | None:
    """Several grapes are a blend. `Prosecco Glera` and `Syrah Shiraz` say one thing twice."""
    named = sorted(set(named), key=lambda name: (-vocabulary.subject_rows[name], name))
    if (
        len(named) > 1
        and vocabulary.is_wine
        and not is_choice
        and tables().varieties.keys() >= {*named}
    ):
        definite = [name for name in named if "blend" not in name.lower()] or named
        grapes = [g for name in definite for g in (grapes_of(name) if "-" in name else [name])]
        grapes = [
            g for n, g in enumerate(grapes) if not any(is_same_grape(g, o) for o in grapes[:n])
        ]
        if blend := grapes[0] if len(grapes) == 1 else blend_of(grapes):
            return blend
    return one_of(named, "wine")


def _narrowest(places: list[str], vocabulary: Vocabulary) -> str | None:
    """`Barolo, Italy` is one place, and so is `Oakville, Napa Valley`, which share a state."""
    paths = {place: vocabulary.path_of(place) for place in places}
    around = {wider for path in paths.values() for wider in path[:-1]}
    narrow = sorted({*places} - around or {*places}, key=lambda p: (vocabulary.place_rows[p], p))
    is_one_region = len({tuple(paths[place][:2]) for place in narrow}) == 1
    if is_one_region and narrow[1:] and any(map(_is_a_district, narrow[1:])):
        return narrow[0]
    return one_of(narrow, "place")


def _is_a_district(place: str) -> bool:
    return place.endswith(
        ("Valley", "County", "Coast", "Médoc", "Toscana", "Sicilia", "Langhe", ")")
    )
