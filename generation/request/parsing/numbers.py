"""Reads the numbers that come with a unit: scores, limits on length, prices and the like."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from generation.artifacts.catalogue import Scale
from generation.errors import SommelierError
from generation.text.keys import listed
from generation.text.words import fold

_SPELT = {
    word: number
    for number, word in [
        *enumerate(listed("zero, one, two, three, four, five, six, seven, eight, nine, ten")),
        *zip(
            (12, 15, 20, 30, 40, 50),
            listed("twelve, fifteen, twenty, thirty, forty, fifty"),
            strict=True,
        ),
    ]
}
_NUMBER = rf"(?:\d{{1,9}}(?:[.,]\d{{1,9}})?|(?:{'|'.join(_SPELT)})\b)"
_BOUND = r"""(?:under|below|(?:less|fewer|shorter|no\ more|no\ longer|not\ more)\ than
    |up\ to|within|at\ most|max(?:imum)?(?:\ of)?|limit
    |about|around|over|at\ least|more\ than|exactly|[<≤~])"""
_MEASURE = re.compile(
    rf"""(?<![^\W_])(?:
        (?:in\ )?(?P<bound>{_BOUND})?:?\ ?(?P<length>{_NUMBER})[- ]?
            (?P<unit>words?|char(?:acter)?s?|letters)(?:\ or\ (?:less|fewer)|\ max(?:imum)?)?
      | (?P<aside>(?:{_BOUND}\ ?)?(?:[$£€¥]\ ?\d+(?:[.,]\d+)*k?(?:-[$£€]?\d+)?
            | {_NUMBER}[- ]?(?:[$£€]|dollars?|bucks|euros?|pounds?|quid|usd|eur|gbp))
            | {_NUMBER}[- ]?(?:%|percent|abv|ml|cl|(?<=\d)l
                | (?:years?|yrs?)(?:[- ]old)?|sentences?|lines?)
            | (?:case|box|pack|crate)\ of\ {_NUMBER} | {_NUMBER}[- ]?(?:pack|bottles|glasses)
            | 50/50)
      | (?P<stars>-?{_NUMBER})(?P<half>\ and\ a\ half)?[- ]?
            (?:(?:/|out\ of\ )(?:5|five)(?:\ stars)?|stars?|[*★⭐]\ufe0f?)
      | (?P<marks>{_NUMBER})\ ?(?:/|out\ of)\ ?(?P<full>10|20|ten)(?:\ points|\ stars)?
      | (?P<points>-?\d{{1,9}}(?:[.,]\d{{1,9}})?)\+?[- ]?
            (?:points?|pointer|pts?|(?:/|out\ of)\ ?100)
      | (?:['‘]|(?=\d\d\ vintage\b(?!\ (?:port|champagne))))(?P<year>\d\d)(?:\ vintage)?
      | (?<!gpt)(?P<bare>(?<!\S)-\d{{1,9}}|\d{{2,3}}[.,]\d)
    )(?![^\W_])""",
    re.IGNORECASE | re.VERBOSE,
)
_EARLIEST_VINTAGE = 1900


class Measure(NamedTuple):
    kind: str
    """`points`, `words`, `characters`, `vintage`, `number` or `aside`."""
    value: str
    start: int
    end: int


def measures(text: str, scale: Scale) -> Iterator[Measure]:
    for found in _MEASURE.finditer(text):
        yield Measure(*_meaning(found, scale), *found.span())


def is_vintage(word: str) -> bool:
    return word.isdecimal() and len(word) == 4 and _EARLIEST_VINTAGE <= int(word) <= _this_year()


def as_points(typed: str, scale: Scale) -> int:
    if not scale.low <= (number := _number(typed)) <= scale.high:
        if _this_year() < number < _this_year() + 200:
            raise SommelierError(f"The grapes of {number:.0f} have not been picked yet.")
        raise SommelierError(f"Points run from {scale.low} to {scale.high}.")
    return round(number)


def _meaning(found: re.Match[str], scale: Scale) -> tuple[str, str]:
    if found["length"]:
        bound = (found["bound"] or "").lower()
        if bound in ("over", "at least", "more than", "exactly"):
            return "aside", found[0]
        is_strict = bound in ("under", "below", "<", "less than", "fewer than", "shorter than")
        kind = "words" if found["unit"][0] in "wW" else "characters"
        return kind, str(int(_number(found["length"])) - is_strict)
    if found["stars"]:
        stars = _number(found["stars"]) + 0.5 * bool(found["half"])
        if not 1 <= stars <= 5:
            raise SommelierError("Stars run from 1 to 5.")
        return "points", str(_from_stars(stars, scale))
    if found["marks"]:
        share = _number(found["marks"]) / _number(found["full"])
        return "points", str(_from_stars(min(max(5 * share, 1), 5), scale))
    if found["points"]:
        if is_vintage(found["points"]):  # as in `2015 Point West`
            return "vintage", found["points"]
        return "points", str(as_points(found["points"], scale))
    if found["year"]:
        return "vintage", str(_this_year() - (_this_year() - int(found["year"])) % 100)
    return ("number", found["bare"]) if found["bare"] else ("aside", found[0])


def _number(typed: str) -> float:
    sign, digits = (-1, typed[1:]) if typed[0] == "-" else (1, typed)
    spelt = _SPELT.get(fold(digits.upper()))  # a Turkish i matches with or without its dot
    plain = re.sub(r",(?=\d{3}$)", "", digits).replace(",", ".")
    return sign * (float(plain) if spelt is None else spelt)


def _this_year() -> int:
    return date.today().year


def _from_stars(stars: float, scale: Scale) -> int:
    """One and two stars are negative, three neutral, four and five positive."""
    if scale.is_stars:
        return round(stars)
    negative, neutral, positive = (scale.moods[m] for m in ("negative", "neutral", "positive"))
    steps = [negative[0], negative[1], sum(neutral) // 2, positive[0], sum(positive) // 2]
    below = min(int(stars), 4)
    return round(steps[below - 1] + (stars - below) * (steps[below] - steps[below - 1]))
