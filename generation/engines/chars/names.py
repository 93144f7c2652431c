"""Invents grape names."""

import random
import re

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from generation.artifacts.lexicon import Lexicon
from generation.engines.chars.network import CharNet
from generation.engines.protocol import Draft, Job, OneAtATime
from generation.guards.abuse import is_abusive
from generation.text.words import fold

_NAME = re.compile(r"[^\W\d_]{2,}(?:[ '-][^\W\d_]+){0,2}")
_STUMBLE = re.compile(r"[^aeiouy ]{4}|[aeiou]{3}|(\w)\1\1|(\w\w+)\2|\b[^aeiouy ]{2,}\b|\b\w$")
_TRIES, _AT_ONCE, _LONGEST = 20, 12, 22
_SHORTEST_NEW_WORD = 6
_TEMPERATURE = 0.9


class Namer(OneAtATime):
    def __init__(self, network: CharNet, lexicon: Lexicon) -> None:
        self._network, self._ordinary = network, lexicon.ordinary
        self._real = list(set(fold(" ".join([*lexicon.subjects, *lexicon.places])).split()))

    def write(self, job: Job) -> list[Draft]:
        name = self.name(job.resolved.opening, job.resolved.family, job.seed)
        return [Draft(name, len(name), 0, 0.0, subject=name)] if name else []

    def name(self, letters: str, family: str | None, seed: int) -> str | None:
        """None if nothing new can be made of the first letters."""
        start, rng = letters.title(), random.Random(seed)
        for _ in range(_TRIES):
            for name, _ in self._network.write(
                start, [family], _AT_ONCE, _LONGEST, _TEMPERATURE, rng.getrandbits(63)
            ):
                if name != start and self._is_good(name, len(fold(start))):
                    return name
        return None

    def _is_good(self, name: str, typed: int) -> bool:
        key = fold(name)
        return (
            bool(_NAME.fullmatch(name))
            and not _STUMBLE.search(key, typed)
            and any(map(self._is_new, key.split()))
            and not is_abusive(name)
        )

    def _is_new(self, word: str) -> bool:
        """One letter from a real name would be taken for that name, misspelt."""
        return (
            len(word) >= _SHORTEST_NEW_WORD
            and word not in self._ordinary
            and not process.extractOne(
                word, self._real, scorer=Levenshtein.distance, score_cutoff=1
            )
        )
