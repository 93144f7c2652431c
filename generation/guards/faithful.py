"""What a faithful note may say: its descriptors, its wine's name, and plain words.

No list of flavours and facts could be complete, so it is the other words that are listed. They are
those used 22 times or more in the wine reviews, less any that a model took for a flavour, a dish or
a fact: oak, blend, estate, sweetness, age, colour or price. Body, texture and praise are plain.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

from generation.request.resolved import ResolvedRequest
from generation.text.mentions import forms_of
from generation.text.negation import affirmed
from generation.text.words import fold, words
from generation.wine.flavours import flavours_in, is_adjective


@cache
def plain_words() -> frozenset[str]:
    listed = files("generation.wine").joinpath("typed", "plain_words.txt").read_text("utf-8")
    return frozenset(listed.split())


def is_plain(text: str) -> bool:
    """Whether a faithful note may use this word, or compound, unasked."""
    return plain_words().issuperset(words(text))


def unfaithful(written: str, resolved: ResolvedRequest) -> Iterator[str]:
    """Each thing that the text adds to its request, and each descriptor that it denies."""
    named = set(fold(" ".join([resolved.subject, *resolved.origin])).split())
    listed = [forms_of(tuple(fold(keyword).split())) for keyword in resolved.keywords]
    asked = named.union(*listed)
    for word in words(written):
        if not (is_plain(word) or asked.issuperset(fold(word.removesuffix("'s")).split())):
            yield word
    yield from re.findall(r"\d+", written)
    # Words that were each asked for can still make another flavour: `black plum`.
    adjectives = {fold(keyword) for keyword in resolved.keywords if is_adjective(keyword)}
    for flavour in flavours_in(written):
        parts = set(fold(flavour).split()) - adjectives
        if not any(parts <= forms for forms in [*listed, named]):
            yield flavour
    for descriptor in resolved.only:
        pattern = re.compile(rf"\b{re.escape(descriptor)}", re.IGNORECASE)
        if pattern.search(written) and not affirmed(pattern, written):
            yield f"no {descriptor}"


def clumsy(text: str, descriptors: Sequence[str]) -> int:
    """How often a descriptor was squeezed in: `the tannins are berry`, `with plum, cocoa.`"""
    nouns, adjectives = (
        "|".join(re.escape(d) for d in descriptors if is_adjective(d) == wanted) or "$^"
        for wanted in (False, True)
    )
    noun, adjective = f"(?:{nouns})", f"(?:{adjectives})"
    plural = f"{noun}(?<=[^su]s)"  # not grass or citrus
    is_ = r"\b(?:is|are|it's|that's|feels?|tastes?|finishes)(?: all| \w+ly)?(?: \w+,? and| \w+,)?"
    patterns = (
        rf", (?:{noun}|{adjective})\.",  # a list with no `and`
        r"^it\b",  # with nothing before it to stand for
        rf"\b(?:wine to|for) {noun}[.,]",
        rf"{is_} {noun}(?:[.,]| and\b)",
        rf"\b(?:an?|this)(?: [\w-]+,)? {noun}(?:\.| wine\b| of\b| and an?\b|(?<=s)[,.])",
        rf"(?:\b{adjective},?|,|\band) {noun} (?:wine|style|texture|tannins)\b",
        rf"\. (?:{noun}|{adjective})\.",
        rf"(?:\bwhile|, the|, an?) {noun}(?: and {noun})?\.",  # a clause with no verb
        rf"(?:^|\. ){adjective} and {noun},|\b{adjective} in {noun}\b",
        r"^an? [^.]* aromas are\b|\bof(?: \w+,)+ \w+ly \w+\.|\bon this\.",
        rf"\b(?:of|with|by|an?|the) {adjective}\.",
        rf"\b{noun},? (?:and )?{adjective}(?:\.|,? and {noun}\b|, {noun}\b)",
        rf"\b(?:flavors|aromas|notes) {adjective}\.",
        rf"\b(?:an?|this)(?: [\w-]+,)+ {noun}(?: and [\w -]+\.| (?:note|flavor|offering)\b)",
        rf", {noun}(?: and {noun})? palate\b|\b(?:is|are) \w+ and \w+, {noun},",
        r"\baromas of (?:(?! (?:are|lead|precede))[^.])*(?:,| and| of) (?:\w+ )?(?:tannin|acidity)",
        r"\b(?:by|of|with)(?: the| \w+,)? (?:ripe|rich|fresh|soft|firm|tangy)\.",
        r"\b(?:of|with)(?:,| (?:and|but|to|of)\b)",  # its flavour was not allowed
        r"\ba (?!uni|eu|one)[aeiou]|\ban (?!h)[^aeiou]",
        rf"\ban?(?: [\w-]+,?){{0,2}}?(?<! of) {plural}\b",  # a firm tannins
        rf"\b{plural} (?:flavors|aromas|notes|character)\b",
        rf"\b(?:with|and|into) an? {noun}(?:\.|, {noun}(?:,| and) {noun}\.)",
        rf"\b(?:palate|notes|aromas|flavors) {noun}\b",
        rf"(?<![\w-])({noun}|{adjective})\b(?=.*(?:,|\band|\bof) \1\b)",  # said twice
    )
    return len(re.findall("|".join(patterns), text.lower()))
