"""What a model is taught of each text: a finished piece, of a length that suits a chat."""

import re
from typing import TYPE_CHECKING

from generation.text.words import FUNCTION_WORDS, SENTENCE_END, sentences, words
from training.data.presets import Preset

if TYPE_CHECKING:
    import pandas as pd

_CLAUSE_END = re.compile(r"[,;:] | [-–] | ?—")
_WITH = re.compile(r"\bw(?:/|\.? )(?!o\b)", re.IGNORECASE)
_BETWEEN_PHRASES = re.compile(r"(?!(?<=\d)\.\d)(?:[^\w\s'-]|_|\s-|-\s|-$|^-)[\W_]*")


def as_taught(rows: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    if not (preset.style.headline or preset.excerpt):
        return rows
    rows = rows.assign(text=rows["text"].map(lambda text: _excerpt(text, preset)))
    is_enough = rows["text"].map(lambda text: _is_enough(text, preset)).astype(bool)
    return rows[is_enough].reset_index(drop=True)


def is_taught(text: str, preset: Preset) -> bool:
    """Whether `as_taught` keeps it."""
    is_whole = not (preset.style.headline or preset.excerpt)
    return is_whole or _is_enough(_excerpt(text, preset), preset)


def _is_enough(text: str, preset: Preset) -> bool:
    return 3 * len(words(text)) >= preset.style.fewest_words + 3


def _excerpt(text: str, preset: Preset) -> str:
    """The opening sentences. If those that fit say too little, the next is cut to fit."""
    if preset.style.headline:
        return _as_sentence(text)
    kept, limit = "", preset.excerpt or len(text)
    for sentence in sentences(text):
        sentence = f"{sentence[:1].upper()}{sentence[1:]}"
        if len(kept) + len(sentence) > limit:
            if not _is_enough(kept, preset):
                kept += f" {_cut(sentence, limit - len(kept))}"
            break
        kept += f" {sentence}"
    return (kept := kept.strip()) + ("" if SENTENCE_END.search(kept) else ".")


def _cut(sentence: str, limit: int) -> str:
    """At the end of a clause in the second half, or else after a word that can end a sentence."""
    room = sentence[: max(limit, 0)]
    if ends := [end.start() for end in _CLAUSE_END.finditer(room, limit // 2)]:
        return room[: ends[-1]]
    kept = room.split()[:-1]
    while kept and kept[-1].lower() in FUNCTION_WORDS:
        kept.pop()
    return " ".join(kept).rstrip(",;:-–— ")


def _as_sentence(headline: str) -> str:
    """`COSY loft | pool & gym!` becomes `Cosy loft, pool and gym.`"""
    phrases = _BETWEEN_PHRASES.split(_WITH.sub(" with ", headline.replace("&", " and ")))
    return ", ".join(" ".join(p.split()) for p in phrases if p.strip()).capitalize() + "."
