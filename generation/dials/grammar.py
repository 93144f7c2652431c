"""Takes `more smoky` and `less oaky` out of a request. Before any word that names no dial, `more`
and `less` stay, for the parser to read as `with` and `without`."""

import re
from collections.abc import Mapping

from generation.dials.dial import MOST_DIALS, Dial, DialSetting
from generation.errors import SommelierError

_DEGREE = r"(?:(?:a\s+(?:bit|little|lot|touch)|much|far|way|slightly|even)\s+)?"
_BEFORE = rf"(?<![\w-])(?<!\bno\s)(?<!\bnot\s)(?:(?:with|but|and)\s+)?{_DEGREE}"


def take_dials(text: str, dials: Mapping[str, Dial]) -> tuple[tuple[DialSetting, ...], str]:
    """The settings, and the rest of the text. In `more smoky and earthy`, both are turned up."""
    if not dials:
        return (), text
    names = "|".join(map(re.escape, sorted(dials, key=len, reverse=True)))
    name = rf"(?:{names})(?![\w-])"
    phrase = re.compile(
        rf"{_BEFORE}(more|less)\s+({name}(?:\s+(?:and|or|&)\s+{name})*)"
        r"(?:\s+(?:notes?|prose|speech|language|flavou?rs?)\b)?",
        re.IGNORECASE,
    )
    settings = {
        DialSetting.model_validate({"dial": dials[word], "direction": way}): None
        for found in phrase.finditer(text)
        for way in ["more" if found[1].lower() == "more" else "less"]
        for word in found[2].lower().split()[::2]
        if word in dials
    }
    if len({setting.dial.name for setting in settings}) < len(settings):
        raise SommelierError("A dial turns one way at a time: more or less.")
    if len(settings) > MOST_DIALS:
        raise SommelierError(f"I can turn {MOST_DIALS} dials at most.")
    return tuple(settings), phrase.sub(",", text)
