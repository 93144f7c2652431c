"""Blanks out whatever in a note names a grape, a place or a producer."""

import re
from collections.abc import Container, Iterable

from generation.text.words import FIRST_PERSON, WORD, fold, starts_sentence

BLANK = "▒▒▒"
"""One length for every name, however many words it has."""

# Capitals that name a fruit or a biscuit. `French oak` and `Mediterranean herbs` hint at a place.
_HARMLESS = re.compile(
    r"\b(?:Bartlett|Bing|Bosc|Christmas|Conference pear|Earl Grey|Golden Delicious|Graham cracker"
    r"|Granny Smith|Key lime|Marasca|Meyer lemon|Morello)"
)
# Reviews spell these without a capital, but each is on the labels of only one country or grape.
_LABEL_TERM = re.compile(
    r"\b(?:(?:trocken|beeren)*auslese|spätlese|kabinett|(?:halb)?trocken|feinherb|eiswein|smaragd"
    r"|federspiel|vendanges? tardives?|crianza|joven|(?:(?:grand|premier) )?crus?)s?\b",
    re.IGNORECASE,
)
_RUN_OF_BLANKS = re.compile(rf"{BLANK}(?:(?:[ -]| (?:de|del|di|du|la|le) )?{BLANK})+")
_ARTICLE = re.compile(rf"\b([Aa])n (?={BLANK})")


def masked(text: str, names: Container[str], own: Iterable[str] = ()) -> str:
    """`names` are folded words, hidden in any case. `own` are this wine's grape and places."""
    for name in sorted(own, key=len, reverse=True):
        text = re.sub(rf"\b{re.escape(name)}\b", BLANK, text, flags=re.IGNORECASE)
    text = _LABEL_TERM.sub(BLANK, text)
    harmless = {at for found in _HARMLESS.finditer(text) for at in range(*found.span())}

    def hide(word: re.Match[str]) -> str:
        if word.start() in harmless or word[0] in FIRST_PERSON:
            return word[0]
        bare = word[0].removesuffix("'s")
        is_capital = not word[0].islower() and not starts_sentence(text[: word.start()])
        is_name = is_capital or fold(bare) in names
        return BLANK + word[0][len(bare) :] if is_name else word[0]

    joined = _RUN_OF_BLANKS.sub(BLANK, WORD.sub(hide, text))
    return _ARTICLE.sub(r"\1 ", joined)  # `an` would tell that a vowel follows
