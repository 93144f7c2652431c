"""How each family of wine is pictured."""

from typing import NamedTuple


class Appearance(NamedTuple):
    colour: int
    """As 0xRRGGBB."""
    glass: str
    """An emoji."""


_CLARET = 0x7B1E3A
_FAMILIES = {
    "red": Appearance(_CLARET, "🍷"),
    "white": Appearance(0xE6D690, "🥂"),
    "sparkling": Appearance(0xF7E7CE, "🍾"),
    "rosé": Appearance(0xF2A0A8, "🌸"),
    "dessert": Appearance(0xC98A2B, "🍯"),
    "fortified": Appearance(0xD9B96A, "🥃"),
}


def appearance(family: str | None) -> Appearance:
    """What is of no family has the bot's own colour, and no glass."""
    return _FAMILIES.get(family or "", Appearance(_CLARET, ""))
