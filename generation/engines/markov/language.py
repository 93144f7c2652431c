"""Between prose and the chain's tokens: splitting, markers, spacing and capitals."""

import re
from collections.abc import Iterable, Iterator, Sequence

from generation.artifacts.lexicon import Lexicon
from generation.engines.markov.chain import HIGHEST_ORDER, Group
from generation.text.words import sentences, starts_sentence, takes_no_space

SUBJECT = "<subject>"
STOPS = frozenset(".!?")
_PUNCTUATION = STOPS | frozenset(",;:—")
_TOKEN = re.compile(rf"{SUBJECT}|[^\W_]+(?:['-][^\W_]+)*|[,;:—.!?]")
_SIMPLE_SENTENCE = re.compile(r"(?:[^\W\d_]++(?:[-'—]|[,;:]? ))++[^\W\d_]++[.!?]")
_PLACES_TOLD_APART = 3


def start_markers(place: int) -> list[str]:
    """Opening sentences describe the nose and later ones the finish, so their starts differ."""
    return [f"<{min(place, _PLACES_TOLD_APART - 1)}>"] * HIGHEST_ORDER


def tokens(sentence: str) -> list[str]:
    found = _TOKEN.findall(sentence)
    return [word.lower() for word in found[:1]] + found[1:]


def chain_sentences(
    reviews: Iterable[tuple[Group, str]], lexicon: Lexicon
) -> Iterator[tuple[Group, list[str]]]:
    """The sentences that would be true of any relative, with a slot for the subject's name."""
    for group, text in reviews:
        name = group.subject or SUBJECT
        for place, sentence in enumerate(sentences(text)):
            if _SIMPLE_SENTENCE.fullmatch(sentence) and not any(
                lexicon.names_in(sentence.replace(name, "it"))
            ):
                if name in sentence:
                    sentence = re.sub(rf"\b{re.escape(name)}(?![\w'-])", SUBJECT, sentence)
                yield group, start_markers(place) + tokens(sentence)


def join(opening: str, written: Sequence[str]) -> str:
    text = opening
    for token in written:
        if token in _PUNCTUATION:
            text += token
        elif text[-1:].isalnum():  # as most do, which spares them the slower checks
            text += f" {token}"
        elif takes_no_space(text):
            text += token
        elif starts_sentence(text):
            text = f"{text} {token[0].upper()}{token[1:]}".lstrip()
        else:
            text += f" {token}"
    return text


def article_for(word: str) -> str:
    return "an" if word[0].lower() in "aeiou" else "a"
