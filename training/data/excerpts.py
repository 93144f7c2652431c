"""What a model is taught of each text: a finished piece, of a length that suits a chat."""

import re

import pandas as pd

from generation.text.words import SENTENCE_END, sentences, words
from training.data.presets import Preset

_WITH = re.compile(r"\bw(?:/|\.? )(?!o\b)", re.IGNORECASE)
_BETWEEN_PHRASES = re.compile(r"(?!(?<=\d)\.\d)(?:[^\w\s'-]|_|\s-|-\s|-$|^-)[\W_]*")


def as_taught(rows: pd.DataFrame, preset: Preset) -> pd.DataFrame:
    if preset.style.headline:
        rows = rows.assign(text=rows["text"].map(_as_sentence))
    elif limit := preset.excerpt:
        rows = rows.assign(text=rows["text"].map(lambda text: _opening_sentences(text, limit)))
    else:
        return rows
    is_enough = rows["text"].map(lambda text: 3 * len(words(text)) >= preset.style.fewest_words + 3)
    return rows[is_enough].reset_index(drop=True)


def _opening_sentences(text: str, limit: int) -> str:
    kept = ""
    for sentence in sentences(text):
        if len(kept) + len(sentence) > limit:
            break
        kept += f" {sentence[:1].upper()}{sentence[1:]}"
    return kept.strip() + ("" if SENTENCE_END.search(kept) else ".")


def _as_sentence(headline: str) -> str:
    """`COSY loft | pool & gym!` becomes `Cosy loft, pool and gym.`"""
    phrases = _BETWEEN_PHRASES.split(_WITH.sub(" with ", headline.replace("&", " and ")))
    return ", ".join(" ".join(p.split()) for p in phrases if p.strip()).capitalize() + "."
