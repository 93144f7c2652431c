"""Reads `91 points`, `91/100`, `2 stars` or a bare number as a score."""

import re

from generation.artifacts.catalogue import Scale
from generation.errors import SommelierError

_NUMBERS = {"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_SCORE = re.compile(
    rf"""(?<!\w)(?<!gpt[- ])(?:
        (?P<stars>-?\d+(?:[.,]\d+)?|{"|".join(_NUMBERS)})[- ]?
        (?:(?:/|out\ of\ )5\b(?:\ stars)?|stars?\b|[*★⭐]\ufe0f?)
      | (?P<points>-?\d+(?:[.,]\d+)?)(?:[- ]?(?:points?|pts?|/100))?(?!\w)
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def take_points(text: str, scale: Scale, needs_unit: bool = False) -> tuple[int | None, str]:
    """The score, if there is one, and the text without it."""

    def counts(match: re.Match[str]) -> bool:
        return not (needs_unit and match[0] == match["points"])

    scores = {_score(match, scale) for match in _SCORE.finditer(text) if counts(match)}
    if len(scores) > 1:
        raise SommelierError("One score at a time, please.")
    return next(iter(scores), None), _SCORE.sub(lambda m: " " if counts(m) else m[0], text)


def _score(match: re.Match[str], scale: Scale) -> int:
    typed = (match["stars"] or match["points"]).lower()
    number = _NUMBERS[typed] if typed in _NUMBERS else float(typed.replace(",", "."))
    if match["stars"]:
        if not 1 <= number <= 5:
            raise SommelierError("Stars run from 1 to 5.")
        return round(number) if scale.is_stars else _from_stars(number, scale)
    if not scale.low <= number <= scale.high:
        vintage = " I don't do vintages." if 1800 <= number <= 2100 else ""
        raise SommelierError(f"Points run from {scale.low} to {scale.high}.{vintage}")
    return round(number)


def _from_stars(stars: float, scale: Scale) -> int:
    """One and two stars are negative, three neutral, four and five positive."""
    negative, neutral, positive = (scale.moods[m] for m in ("negative", "neutral", "positive"))
    steps = [negative[0], negative[1], sum(neutral) // 2, positive[0], sum(positive) // 2]
    below = min(int(stars), 4)
    return round(steps[below - 1] + (stars - below) * (steps[below] - steps[below - 1]))
