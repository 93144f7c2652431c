"""The keys by which names are looked up, so that `St. Émilion` finds `Saint-Emilion`."""

import re
from functools import lru_cache

from generation.text.words import fold

TOKEN = re.compile(r"[^\W_]+|&")
_SPELT_OUT = {"&": "and", "st": "saint", "ste": "sainte", "mt": "mount", "ch": "chateau"}


@lru_cache(maxsize=16384)
def word_key(word: str) -> str:
    folded = fold(word).replace(" ", "") or word
    return _SPELT_OUT.get(folded, folded)


def name_key(name: str) -> str:
    return " ".join(map(word_key, TOKEN.findall(name)))


def listed(text: str) -> list[str]:
    """The items of a list that is typed with commas, on one line or several."""
    return [" ".join(item.split()) for item in text.split(",") if item.strip()]


def plurals(name: str) -> list[str]:
    """The name itself, and its last word in the plural."""
    if name.endswith(("ch", "sh", "o")):
        return [name, f"{name}s", f"{name}es"]
    return [name, re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s"]
