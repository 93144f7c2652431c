"""What a cell says: its text without markup, and its score however that is written."""

import html
import math
import re
from html.entities import html5

from generation.artifacts.catalogue import Scale
from generation.text.words import tidy

_NOTHING = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "\\N"}
    | {"#N/A", "#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!"}
)
_BEFORE_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")

# Only what is surely HTML: a known tag whose attributes have values, and a whole entity.
_INLINE = "b|i|u|em|strong|span|font|sub|sup|small"
_BLOCK = "a|br|hr|p|div|img|input|ul|ol|li|h[1-6]|blockquote"
_ATTRIBUTE = r"""\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = re.compile(rf"</?(?:({_INLINE})|{_BLOCK})(?:{_ATTRIBUTE})*+\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w{1,32}));")

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_UNIT = r"(?: ?(?:points?|pts?|p|stars?|★|\*)\.?)?"
_SCORE = re.compile(
    rf"(?P<first>{_NUMBER})\+?(?: ?(?:[-‐–—−]|to) ?(?P<last>{_NUMBER}))?[-+?]*{_UNIT}"
    rf"(?: ?(?:(?:/|out of|of) ?(?P<total>\d+)(?:\.0)?|(?P<percent>%)))?{_UNIT}\+?"
)
_STARS = re.compile(r"(★+) ?(1⁄2)?(☆*)")
_LONGEST_SCORE = 40


def cell_text(value: object) -> str | None:
    """None for an empty cell, however the program that wrote it spells one."""
    if value is None:
        return None
    text = str(value)
    if text.isascii() and text.isprintable():  # Most cells need no more, and `tidy` is slow.
        text = " ".join(text.split())
    else:
        text = tidy(_BEFORE_FRACTION.sub(" ", text))  # Or 1½ would become 11/2.
    return None if text in _NOTHING else text


def without_markup(text: str) -> str:
    if "<" not in text and "&" not in text:
        return text
    text = _TAG.sub(lambda tag: "" if tag[1] else " ", text)
    return tidy(_ENTITY.sub(_character, text))


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])


def plain_number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    if not re.fullmatch(_NUMBER, text := text.lower().replace("−", "-")):
        return None
    return number if math.isfinite(number := float(text.replace(",", "."))) else None


def written_score(text: str, scale: Scale) -> float | None:
    """`92+`, `92/100`, `92 pts` and `(92)` are 92, and `90-92` is its middle. None if it is not
    on the scale, as `17/20` is not on one that ends at 100."""
    if len(text) > _LONGEST_SCORE:
        return None
    if text.isdecimal():
        return float(text) if scale.low <= int(text) <= scale.high else None
    if stars := _STARS.fullmatch(text):
        count = len(stars[1]) + bool(stars[2]) / 2
        text = f"{count}/{math.ceil(count) + len(stars[3])}" if stars[3] else str(count)
    if scale.low >= 0:  # Elsewhere, brackets may be an accountant's minus sign.
        text = re.sub(r"[()\[\]]", "", text).strip()
    text = re.sub(r"(?<=\d) 1[⁄/]2\b", ".5", text.lower().replace("−", "-"))
    if not (score := _SCORE.fullmatch(text)):
        return None
    if int(score["total"] or (100 if score["percent"] else scale.high)) != scale.high:
        return None
    first, last = plain_number(score["first"]), plain_number(score["last"] or score["first"])
    if first is None or last is None or not scale.low <= first <= last <= scale.high:
        return None
    return (first + last) / 2
