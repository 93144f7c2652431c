"""The grammar of a corpus with no subjects, where a request's own words say what it is about."""

import re

from generation.artifacts.catalogue import SENTIMENTS
from generation.engines.registry import review_engines
from generation.request.parsing.clauses import Wishes, as_keyword
from generation.request.parsing.numbers import measures
from generation.request.parsing.terms import Term
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.parsing.words import FORMS

_PLAINEST = re.compile(
    rf"\b(?:{'|'.join([*SENTIMENTS, *(engine.name for engine in review_engines()), *FORMS])})\b",
    re.IGNORECASE,
)


def read_keywords(text: str, vocabulary: Vocabulary, wishes: Wishes) -> list[Term]:
    """Only the plainest words of the grammar count as such, and a mood that comes last."""
    terms = []
    for kind, value, start, end in reversed([*measures(text, vocabulary.lexicon.scale)]):
        if kind in ("points", "words", "characters"):
            terms.append(Term(kind, value))
            text = f"{text[:start]},{text[end:]}"
    terms += [term for word in _PLAINEST.findall(text) for term in vocabulary.read(word)]
    *start_words, last = _PLAINEST.sub(",", text).strip(" ,.!").split() or [""]
    mood = [t for t in vocabulary.read(last) if t.kind == "sentiment" and not t.typos]
    mood += [t for t in vocabulary.read(last) if t.key in ("harsh", "mean", "scathing", "glowing")]
    rest = " ".join(start_words if mood else [*start_words, last])
    wanted, *unwanted = re.split(r"\bwithout\b", rest, flags=re.IGNORECASE)
    wishes.keywords += _phrases(wanted)
    wishes.avoided += _phrases(",".join(unwanted))
    return terms + mood


def _phrases(text: str) -> list[str]:
    parts = re.split(r"[,;&]|\b(?:and|with)\b", text, flags=re.IGNORECASE)
    return [as_keyword(part.strip(" .!")) for part in parts if part.strip(" .!")]
