"""Reads what is asked of a blind round, typed now or scheduled: `hard red 5 minutes`."""

import re
from typing import NamedTuple

from bot.games.wording import duration
from bot.store.rounds import Level
from generation.engines.registry import review_engines
from generation.errors import SommelierError
from generation.text.words import clip, fold

_FEWEST_SECONDS = 5
_UNITS = {"s": 1, "m": 60, "h": 3600}
_SPELT = {"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "one": 1, "two": 2, "three": 3}
_SPELT |= {"four": 4, "five": 5, "six": 6, "ten": 10, "fifteen": 15, "twenty": 20, "thirty": 30}
_LENGTH = re.compile(
    rf"(?:(?<![\d.-])(?<!seq)(?<!gpt)(\d{{1,6}}(?:[.,]\d+)?)[ -]?|\b({'|'.join(_SPELT)})[ -])"
    r"(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)(?![a-z])"
)
_BARE_NUMBER = re.compile(r"(?<!\S)\d+(?:[.,]\d+)?$")
_SYNONYMS = {"reds": "red", "whites": "white", "difficult": "hard", "harder": "hard"}
_SYNONYMS |= {"easier": "easy"}
_FILLER = {
    *("a", "again", "an", "and", "blind", "day", "for", "game", "level", "mode", "of", "open"),
    *("please", "round", "taste", "tasting", "test", "the", "wine", "wines"),
}


class RoundWish(NamedTuple):
    level: Level
    family: str | None
    engine: str | None
    seconds: float

    def __str__(self) -> str:
        """As a schedule stores and shows it, and as `read_wish` reads it back."""
        parts = [self.level, self.family, self.engine, duration(self.seconds)]
        return ", ".join(filter(None, parts))


def read_wish(typed: str, usual_seconds: int, most_seconds: int) -> RoundWish:
    """A number with no unit, at the end, counts minutes."""
    text = _BARE_NUMBER.sub(r"\g<0> minutes", typed.lower().strip())
    lengths = [
        (_SPELT.get(word) or float(number.replace(",", "."))) * _UNITS[unit[0]]
        for number, word, unit in _LENGTH.findall(text)
    ]
    seconds = round(sum(lengths)) if lengths else usual_seconds
    if not _FEWEST_SECONDS <= seconds <= most_seconds:
        shortest, longest = duration(_FEWEST_SECONDS), duration(most_seconds)
        raise SommelierError(f"A round lasts from {shortest} to {longest}.")
    words = fold(_LENGTH.sub(" ", text)).replace("gpt 2", "gpt2").split()
    said = [_SYNONYMS.get(word, word) for word in words if word not in _FILLER]
    kinds = {"easy", "hard"}, {"red", "white"}, {engine.name for engine in review_engines()}
    if unknown := [word for word in said if not any(word in kind for kind in kinds)]:
        raise SommelierError(
            f"I choose the wine, so I can't use “{clip(' '.join(unknown), 60)}”. A round can be "
            "easy or hard, red or white, and have a length, as in: hard red for 5 minutes"
        )
    level, family, engine = (_only_one(kind.intersection(said)) for kind in kinds)
    return RoundWish("hard" if level == "hard" else "easy", family, engine, seconds)


def _only_one(named: set[str]) -> str | None:
    if len(named) > 1:
        raise SommelierError(f"Choose one of {' and '.join(sorted(named))}.")
    return next(iter(named), None)
