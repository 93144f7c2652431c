"""What counts as a word and a sentence, for every engine, guard and trainer alike."""

import re
import unicodedata
from collections.abc import Iterable

WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
PHRASE = re.compile(rf"{WORD.pattern}(?:[ -]{WORD.pattern})*")
COMPOUND = re.compile(r"\b[^\W\d_]+(?:-[^\W\d_]+)+")
SENTENCE_END = re.compile(r"""[.!?]["”')]?$""")
_SENTENCE_GAP = re.compile(r"""(?<=[.!?])\s+|(?<=[.!?]["”')])\s+""")
# Terminal colours, control characters, direction overrides and halves of characters.
_UNPRINTABLE = re.compile(
    r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff]"
)
_ALPHANUMERIC = re.compile(r"[^\W_]+")

FIRST_PERSON = ("I", "I'm", "I've", "I'd", "I'll")
FUNCTION_WORDS = frozenset(
    WORD.findall("""
    a about after all along also although an and any are as at be been before being both but
    by can could do does each even for from had has have here here's i if in into is isn't
    it it's its just like may more most much no nor not now of off on one only or out over
    quite rather should so some still such than that that's the their them then there
    there's these they this those though through to too up very was what when where which
    while who will with without would yet you your
    """)
)


def tidy(text: str) -> str:
    """One spelling for text that looks the same: single spaces, straight apostrophes."""
    text = _UNPRINTABLE.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(text.replace("’", "'").split())


def fold(text: str) -> str:
    """A key that ignores case, accents and punctuation: `Nero d'Avola` is `nero d avola`."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in decomposed if unicodedata.category(c) not in ("Mn", "Cf"))
    return " ".join(_ALPHANUMERIC.findall(text.casefold()))


def clip(text: str, limit: int) -> str:
    """To a length in UTF-16 units, which is how the platforms count."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return text
    return units[: 2 * limit - 2].decode("utf-16-le", "ignore") + "…"


def joined(items: Iterable[str], word: str = "and") -> str:
    """As in a sentence: `plum, fig and tar`."""
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def sentences(text: str) -> list[str]:
    return _SENTENCE_GAP.split(text.strip())


def starts_sentence(before: str) -> bool:
    """Whether a word that follows `before` opens a sentence."""
    for character in reversed(before):
        if character in ".!?,;:" or character.isalnum():
            return character in ".!?"
    return True


def takes_no_space(before: str) -> bool:
    """Whether the next word joins on, as after `full-` or `ripe—`."""
    return before.endswith(("-", "—")) and before[-2:-1].isalnum()
