"""Finds the words that tasters use for flavours and qualities, and those typical of a wine."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import pandas as pd

from generation.text.keys import name_key
from generation.text.words import COMPOUND, FUNCTION_WORDS, words
from generation.wine.dishes import kinds_in

_FLAVOURS = re.compile(
    r"\b(?:note|aroma|flavor|hint|scent|whiff|touch|nose|bouquet)(?:e?s)? of ([\w ,'-]+)"
)
_ADJECTIVE = re.compile(
    r"(?:\b(?:is|it's|are|feels|tastes|very|slightly|quite|rather|too) |(?:^|\. )(?:a )?)"
    r"([a-z-]+)(?=,| and )(?:,| and) ([a-z-]+(?=[,.]))?"
)
_SERVING = re.compile(
    r"\b(?:pair\w*|drink\w*|serve\w*|try|enjoy\w*|match|partner|accompani\w+|complement|companion"
    r"|go|goes|perfect|ideal|great|good|well|nicely|beautifully)\b[\w ]{0,20}?"
    r" (?:with|alongside|for|to) ([^.]+)"
)
_LEAST_USES = 5
_POOR_SCORE = 84
_TYPICAL = 5
_REVIEWS_FOR_APT = 200
_MOST_APT = 120
_REVIEWS_FOR_FLAVOURS = 20
_TOO_VAGUE = re.compile(
    r"fruit|berr|spice|note|flavor|aroma|oak|wood|herb$|flower$|^(?:ripe|fresh)"
)


def served_with(text: str) -> str:
    """The part of a review that recommends food."""
    return ", ".join(_SERVING.findall(text.lower()))


def dishes_recommended(text: str) -> set[str]:
    return set(kinds_in(name_key(served_with(text)).split()))


class Descriptors:
    def __init__(self, texts: pd.Series, scores: pd.Series) -> None:
        lowered = [text.lower() for text in texts]
        said = [_phrases(text) for text in lowered]
        uses = Counter(phrase for phrases in said for phrase in phrases)
        as_food = Counter(phrase for text in lowered for phrase in _phrases(served_with(text)))
        as_flavour = Counter(item for text in lowered for item in _listed_flavours(text))
        as_adjective = Counter(
            word for text in lowered for pair in _ADJECTIVE.findall(text) for word in pair if word
        )
        self.flavours = sorted(
            item
            for item, count in as_flavour.items()
            if count >= max(_LEAST_USES, as_food[item], uses[item] / 25)
        )
        self.adjectives = sorted(
            word
            for word, count in as_adjective.items()
            if count >= max(_LEAST_USES, uses[word] / 40)
            and word not in {*FUNCTION_WORDS, *self.flavours}
        )
        when_poor = Counter(
            phrase
            for phrases, score in zip(said, scores, strict=True)
            if score <= _POOR_SCORE
            for phrase in phrases
        )
        self.faults = [word for word in self.adjectives if when_poor[word] > uses[word] / 2]
        known = {*self.flavours, *self.adjectives}
        self._telling = {
            item
            for item in self.flavours
            if as_flavour[item] >= max(30, uses[item] / 12, 2 * as_adjective[item])
            and not (_TOO_VAGUE.search(item) and not item.endswith(("berry", "grapefruit")))
            and item != "berry"
        }
        self._said = pd.Series([phrases & known for phrases in said], index=texts.index)
        self._share = {item: uses[item] / len(said) for item in known}

    def apt(self, index: pd.Index) -> list[str]:
        """The descriptors that suit a popular wine: those used of it well above the usual rate."""
        if len(index) < _REVIEWS_FOR_APT:
            return []
        counts = Counter(item for said in self._said[index] for item in sorted(said))
        apt = [i for i, n in counts.most_common() if n >= 1.4 * len(index) * self._share[i] + 2]
        return sorted(apt[:_MOST_APT])

    def typical(self, index: pd.Index) -> list[str]:
        """The flavours that these reviews name often, and more often than other reviews do."""
        if len(index) < _REVIEWS_FOR_FLAVOURS:
            return []
        counts = Counter(item for said in self._said[index] for item in said & self._telling)
        worth = {
            item: count * math.log(count / len(index) / self._share[item])
            for item, count in sorted(counts.items())
            if count >= 3
        }
        chosen: list[str] = []
        for item in sorted(worth, key=lambda item: -worth[item]):
            stems = {word[:4] for other in chosen for word in other.split()}
            if worth[item] > 0 and item.split()[-1][:4] not in stems:
                chosen.append(item)
        return chosen[:_TYPICAL] if len(chosen) > 2 else []


def _phrases(text: str) -> set[str]:
    said = words(text)
    return {*said, *map(" ".join, pairwise(said)), *COMPOUND.findall(text)}


def _listed_flavours(text: str) -> Iterable[str]:
    """A list's last item runs on into the sentence, so it counts only if it is short."""
    for found in _FLAVOURS.findall(text):
        for item in re.split(r",? and |, ", found.strip(" ,")):
            if not 0 < len(item.split()) <= 2 or not FUNCTION_WORDS.isdisjoint(item.split()):
                break
            yield item
