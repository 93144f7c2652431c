"""Invents grape names."""

import random
import re
from typing import TYPE_CHECKING

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from generation.artifacts.lexicon import Lexicon
from generation.engines.chars.network import CharNet
from generation.engines.protocol import Answerer
from generation.errors import SommelierError
from generation.guards.abuse import is_abusive
from generation.request.resolved import resolve
from generation.request.results import GrapeName
from generation.request.tasks import NameRequest, ReviewRequest
from generation.text.words import fold

if TYPE_CHECKING:
    from generation.engines.loaded import LoadedModel

_NAME = re.compile(r"[^\W\d_]{2,}(?:[ '-][^\W\d_]+){0,2}")
_STUMBLE = re.compile(r"[^aeiouy ]{4}|[aeiou]{3}|(\w)\1\1|(\w\w+)\2|\b[^aeiouy ]{2,}\b|\b\w$")
_TRIES, _AT_ONCE, _LONGEST = 20, 12, 22
_SHORTEST_NEW_WORD = 6
_TEMPERATURE = 0.9


def load(loaded: LoadedModel, _name: str) -> Namer:
    return loaded.namer


class Namer(Answerer[NameRequest]):
    def __init__(self, network: CharNet, lexicon: Lexicon) -> None:
        self._network, self._lexicon = network, lexicon
        self._real = list(set(fold(" ".join([*lexicon.subjects, *lexicon.places])).split()))

    def answer(self, request: NameRequest) -> GrapeName:
        family = resolve(ReviewRequest(seed=request.seed), self._lexicon).family
        seed = random.Random(request.seed).getrandbits(63)
        if not (name := self.name(request.letters, family, seed)):
            raise SommelierError("I can't make a new name of that. Try other letters.")
        return GrapeName(text=name, tokens=len(name), variety=name, family=family)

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
            and word not in self._lexicon.ordinary
            and not process.extractOne(
                word, self._real, scorer=Levenshtein.distance, score_cutoff=1
            )
        )
