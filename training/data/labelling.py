"""Labels tasting notes that came with no score: the critic gives each its points, and naive Bayes
the kind of wine. The models load on first use, since most files need neither."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from generation.text.words import words
from generation.wine.names import colour_of, is_grape
from generation.wine.tables import tables

if TYPE_CHECKING:
    from generation.artifacts.folder import ModelFolder
    from generation.engines.critic.engine import CriticEngine
    from generation.engines.markov.naive_bayes import NaiveBayes

_SUBJECTS = {
    "red": "Red Blend",
    "white": "White Blend",
    "rosé": "Rosé",
    "sparkling": "Sparkling Blend",
    "dessert": "Dessert Wine",
}
# By naive Bayes alone, one note in ten would be of a rosé.
_CUES = {
    "rosé": re.compile(r"rosé|rosa[td]o|\bpink\b(?! grapefruit)|salmon|blush|copper", re.I),
    "sparkling": re.compile(r"sparkl|bubbl|mousse|bead|fizz|perlage|champagne|prosecco|brut", re.I),
    "dessert": re.compile(
        r"dessert|botryti|harvest|\bport\b|sherry|tawny|sweet wine|unctuous", re.I
    ),
}
_SHORT_NAMES = ("Cabernet", "Cab", "Pinot", "Sauvignon", "Zin", "Chard", "Touriga", "Tinta")
_NOT_ONE_GRAPE = re.compile(r"%|\b(?:blend\w*|mix\w*|percent|\w+-like|like an? (?-i:[A-Z]))", re.I)
_FEWEST_REVIEWS = 5


class Label(NamedTuple):
    score: int
    subject: str


type Labeller = Callable[[Sequence[str]], list[Label | None]]
"""Gives None for a text that is no tasting note."""


class ModelLabeller:
    def __init__(self, model: ModelFolder) -> None:
        self._model = model

    def __call__(self, texts: Sequence[str]) -> list[Label | None]:
        return [
            Label(int(opinion.points + 0.5), self._subject(text))
            if opinion.is_tasting_note
            else None
            for text, opinion in zip(texts, self._critic.judge(texts), strict=True)
        ]

    def _subject(self, text: str) -> str:
        """The grape, if the note names one and no other. Or else only the kind of wine."""
        from generation.engines.markov.chain import Group

        possible = ["red", "white", *(name for name, cue in _CUES.items() if cue.search(text))]
        family = self._bayes.likeliest(words(text), [Group(family=f) for f in possible]).family
        named = set(_grape_names().findall(text))
        if len(named) == 1 and named.isdisjoint(_SHORT_NAMES) and not _NOT_ONE_GRAPE.search(text):
            colour = colour_of(grape := named.pop())
            if colour and (colour == family or family not in ("red", "white")):
                return str(grape)
        return _SUBJECTS[str(family)]

    @cached_property
    def _critic(self) -> CriticEngine:
        from generation.engines.critic.engine import CriticEngine

        return CriticEngine(self._model)

    @cached_property
    def _bayes(self) -> NaiveBayes:
        from generation.engines.markov.chain import Chain
        from generation.engines.markov.naive_bayes import NaiveBayes

        return NaiveBayes(Chain.load(self._model.path))


@cache
def _grape_names() -> re.Pattern[str]:
    """A short name says that a grape is named, though not which. `Melon` is a flavour."""
    grapes = [
        name
        for name, variety in tables().varieties.items()
        if variety.rows >= _FEWEST_REVIEWS and is_grape(name) and name != "Melon"
    ]
    names = sorted([*grapes, *_SHORT_NAMES], key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
