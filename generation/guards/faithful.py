"""What a faithful note may not say: any flavour but its descriptors, and any fact about the wine.

Body, texture and praise are the writer's own, as they are in every note.
"""

import re
from collections.abc import Iterator
from functools import cache

from generation.request.resolved import ResolvedRequest
from generation.text.mentions import forms_of
from generation.text.negation import affirmed
from generation.text.words import fold, words
from generation.wine.cliches import ESTATE_FACT
from generation.wine.dishes import dish_names
from generation.wine.flavours import flavour_words, flavours_in

_FACT = re.compile(
    r"""(?:un|over)?oak\w*|barrels?|barriques?|casks?|tanks?|staves?|ferment\w*|vinif\w+|macerat\w+
    |blend(?:s|ed|ing)?|cuv[ée]e|grapes?|variet\w+|reserve|r[ie]serva|bottl\w+|selection|releases?d?
    |ag(?:e|ed|es|ing|eing)|age(?:able|worthy|r|ability)|cellar\w*|years?|months?|decades?|vintages?
    |young\w*|youth\w*|old\w*|matur\w+|now|soon|ready|future|potential|time|term|wait|hold|keep|peak
    |develop\w*|evol\w+|until|already|still|yet|new|decant\w*|drink|drunk
    |(?:semi|bitter)?sweet\w*|sugar\w*|(?:semi)?dry(?:ness|ish)?|drier|brut|residual|syrupy|cloying
    |dessert|dosage|alcohol\w*|price\w*|value|bargain|cheap|(?:in)?expensive|affordable|money|buy
    |colou?r\w*|hued?|ruby|garnet|gold|amber|copper|pale|opaque|inky|skinned
    |regions?|regional|appellation|terroir|climate|coast\w*|mountain\w*|valley|volcanic|harvest
    |french|american|italian|steely|perfume|sauces?|dish\w*|fare|cuisine|pair\w*|serve\w*""",
    re.VERBOSE,
)
_PART = re.compile(r"[^\W\d_]+")
_NO_FLAVOUR_ALONE = ("red", "white")


@cache
def _flavour_parts() -> frozenset[str]:
    """With the words that would narrow a descriptor to another flavour, and every dish."""
    known = flavour_words()
    in_phrases = "pencil shaving shavings sea bay bell graham orchard maple sous floor"
    dishes = (name for name in dish_names() if " " not in name)
    seasoned = (f"{noun.removesuffix('e')}ed" for noun in known.roots.values())  # `peppered`
    every = {*known.roots, *known.qualifiers, *known.parts, *in_phrases.split(), *dishes, *seasoned}
    return frozenset(every - {*_NO_FLAVOUR_ALONE})


def needs_asking(word: str) -> bool:
    """Whether a faithful note may use this word, or compound, only if its request has it."""
    return any(
        part in _flavour_parts() or _FACT.fullmatch(part) or ESTATE_FACT.fullmatch(part)
        for part in _PART.findall(word.lower())
    )


def unfaithful(written: str, resolved: ResolvedRequest) -> Iterator[str]:
    """Each thing that the text adds to its request, and each descriptor that it denies."""
    asked = forms_of(tuple(words(" ".join(resolved.keywords))))
    named = set(fold(" ".join([resolved.subject, *resolved.origin])).split())
    for word in _PART.findall(written):
        if needs_asking(word) and fold(word) not in asked and fold(word) not in named:
            yield word
    yield from re.findall(r"\d+", written)
    # Words that were each asked for can still make another flavour: `black plum`.
    listed = [forms_of(tuple(words(keyword))) for keyword in resolved.keywords]
    for flavour in flavours_in(written):
        parts = set(fold(flavour).split())
        if not any(parts <= forms for forms in [*listed, named]):
            yield flavour
    for descriptor in resolved.only:
        pattern = re.compile(rf"\b{re.escape(descriptor)}", re.IGNORECASE)
        if pattern.search(written) and not affirmed(pattern, written):
            yield f"no {descriptor}"
