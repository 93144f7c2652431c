"""Cuts the names, numbers and facts about the estate out of a review, to leave its tasting note.

A request is answered in the manner of plain reviews. Few are plain as written, and those are the
vaguest, so the rest are made plain too.
"""

import re

from generation.artifacts.lexicon import Lexicon
from generation.text.words import SENTENCE_END, sentences, words
from generation.wine.cliches import ESTATE_FACT
from generation.wine.tables import is_wine

_SHARE = re.compile(r"\b100% (?=[A-Z])")
_MAIN_CLAUSE = re.compile(r", (?=(?:this|it)\b)")
_LOOKS_BACK = re.compile(
    r"^(?:The result|That|Th[eo]se|They|Both|Each|But|Yet|And|So|Still|Together|Here|H[ei]s?|She)\b"
    r"|\b(?:also|however|though,|latter|former|the two|the same|this one|as a result)\b",
    re.IGNORECASE,
)


def states_no_fact(text: str, own_names: frozenset[str], lexicon: Lexicon) -> bool:
    return lexicon.is_plain(text, own_names) and not (is_wine(lexicon) and ESTATE_FACT.search(text))


def pruned(text: str, own_names: frozenset[str], lexicon: Lexicon) -> str:
    """`Aged in French oak for 18 months, this is firm.` becomes `This is firm.` A sentence that
    leans on a dropped one goes too. Where too little is left, the review stays as it was."""
    kept, follows_gap = [], False
    for sentence in sentences(_SHARE.sub("", text)):
        starts = (0, *(clause.end() for clause in _MAIN_CLAUSE.finditer(sentence)))
        endings = (sentence[start:][:1].upper() + sentence[start + 1 :] for start in starts)
        plain = next((e for e in endings if states_no_fact(e, own_names, lexicon)), "")
        is_lost = not SENTENCE_END.search(plain) or (follows_gap and _LOOKS_BACK.search(plain))
        kept += [] if is_lost else [plain]
        follows_gap = bool(is_lost)
    left = " ".join(kept)
    return left if len(words(left)) >= lexicon.style.fewest_words else text
