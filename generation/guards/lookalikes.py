"""Which Latin letters a character can pass for: `ɴ` for n, `€` for e, `1` for i or l."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

# Unicode's data lists what is mistaken for a letter. These are what people choose to put for one.
_STAND_INS = {
    "a": "4@^дλδ∆∀",
    "b": "86ßвбь฿",
    "c": "(<[{¢©ς₵",
    "d": "ðδ∂",
    "e": "3€£εσэєξ∑℮",
    "f": "∫",
    "g": "96₲",
    "h": "#нђ",
    "i": "1!|l¡",
    "k": "кκ₭",
    "l": "1|!£ℓ",
    "m": "м",
    "n": "ηπпийл₦∩",
    "o": "0°θфω¤",
    "p": "þ₱¶",
    "r": "®яг",
    "s": "5$§ς∫",
    "t": "7+†τт₮",
    "u": "vμυци∪ꝡ",
    "v": "ꝡ",
    "w": "ωшщ₩ꝡ",
    "x": "χж×✕✖❌",
    "y": "¥чψ",
}
# Letters drawn with several characters, and four that would lose their shape to NFKD. A stand-in
# keeps two readings open: `vv` is a w or a doubled v, and `><` an x or a gap.
_DRAWN = {
    "|\\|": "n", "/\\/": "n", "|\\/|": "m", "/\\/\\": "m", "\\/\\/": "w", "/\\": "a", "/-\\": "a",
    "\\/": "v", "|-|": "h", "|_|": "u", "|<": "₭", "|)": "d", "|=": "f", "><": "×",
    "()": "°", "[]": "°", "vv": "ꝡ", "VV": "ꝡ", "Ϲ": "C", "ſ": "∫", "ͺ": "i", "˛": "i",
}  # fmt: skip
_DRAWING = re.compile("|".join(map(re.escape, sorted(_DRAWN, key=len, reverse=True))))
_LETTER_EMOJI = re.compile(r":(?:regional_indicator_|alphabet-(?:white|yellow)-)([a-z]):")
_UNUSUAL = re.compile(r"[^\t-\r -~]")
_UNSEEN = ("Mn", "Me", "Cf", "Cc", "Cs", "Cn")
# As in LATIN LETTER SMALL CAPITAL A, and LATIN SMALL LETTER O WITH STROKE.
_NAMED_LETTER = re.compile(r"(?:LATIN|REGIONAL INDICATOR).*? ([A-Z])(?: WITH .*| BAR)?$")


def visible(text: str) -> str:
    """Without accents, type styles and invisible characters, and with one character a letter."""
    text = _DRAWING.sub(lambda drawn: _DRAWN[drawn[0]], _LETTER_EMOJI.sub(r"\1", text))
    return _UNUSUAL.sub(_if_seen, unicodedata.normalize("NFKD", text))


@lru_cache(maxsize=4096)
def readings(character: str) -> frozenset[str]:
    """For a character of `visible` text. Either case counts, since either may be typed for it."""
    if character.isascii():
        forms = {character.lower(), "l" if character == "I" else ""}
    else:
        cases = {character, character.lower(), character.upper()}
        forms = cases | {_prototype(case) for case in cases}
    letters = set(map(_latin_letter, forms)) - {""}
    chosen = letters | {character.lower()}
    stood_for = (letter for letter, others in _STAND_INS.items() if not chosen.isdisjoint(others))
    return frozenset(letters.union(stood_for))


def is_letter(character: str) -> bool:
    """Whether it can only be part of a word, unlike `!` or `1`, which may also end one."""
    return bool(readings(character) if character.isalpha() else _latin_letter(character))


def _if_seen(found: re.Match[str]) -> str:
    return "" if unicodedata.category(found[0]) in _UNSEEN else found[0]


def _latin_letter(form: str) -> str:
    named = len(form) == 1 and _NAMED_LETTER.search(unicodedata.name(form, ""))
    return named[1].lower() if named else ""


def _prototype(character: str) -> str:
    codes = _confusables().get(character, "").split()
    prototype = visible("".join(chr(int(code, 16)) for code in codes))
    return {"rn": "m", "3": "e", "6": "b"}.get(prototype, prototype)


@cache
def _confusables() -> dict[str, str]:
    lines = Path(__file__).with_name("confusables.txt").read_text("utf-8-sig").splitlines()
    pairs = (line.split(";") for line in lines if not line.startswith("#"))
    return {chr(int(source, 16)): prototype for source, prototype in pairs}
