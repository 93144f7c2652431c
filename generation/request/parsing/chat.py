"""Takes the habits of chat out of a request: markup, mentions, links and emoji."""

import re
import unicodedata

from generation.request.parsing.words import EMOJI
from generation.text.keys import listed, name_key
from generation.wine.dishes import dish_names

_WRAPPED = re.compile(r"(?<![^\s(])(\*{1,3}|_{1,3}|`{1,3}|~{1,2})(?=\S)(.+?)(?<=\S)\1(?![\w*])")
_MENTION = re.compile(r"<(?:@[!&]?|#|!)[^<>]*>|(?<!\S)@[\w.-]+|(?<!\S)/sommelier\b")
_LINK = re.compile(r"<?\bhttps?://\S+")
_STARS = re.compile(r"(?<!\d)(?<!\d )(?:(?:[★⭐🌟]\ufe0f?|:star2?:) ?)+☆*")
_NAMED_EMOJI = re.compile(r"<a?:(\w+):\d+>|:([a-z_+-][\w+-]*|100):", re.IGNORECASE)


def unwrapped(text: str) -> str:
    """Without the marks for bold, italics or code around its words."""
    return _WRAPPED.sub(r"\2", _WRAPPED.sub(r"\2", text))


def as_words(text: str) -> str:
    """Stars become a score, and other emoji a mood, a dish or nothing."""
    text = _LINK.sub(", link,", _MENTION.sub(" ", unwrapped(text)))
    text = _STARS.sub(lambda run: f" {len(re.findall(r'[★⭐🌟]|:star', run[0]))} stars ", text)
    text = _NAMED_EMOJI.sub(lambda emoji: _meaning(emoji[1] or emoji[2]), text)
    return "".join(
        _meaning(unicodedata.name(c, ""))
        if unicodedata.category(c) == "So" and c not in "★⭐"
        else c
        for c in text
    )


def _meaning(name: str) -> str:
    name = re.sub(r"_|(?<=\w)-", " ", name.lower())
    if name == "star":
        return " stars "
    for mood, names in EMOJI.items():
        if any(f" {known} " in f" {name} " for known in listed(names)):
            return f" {mood} "
    dishes = [word for word in name_key(name).split() if word in dish_names()]
    return f", {dishes[0]}, " if dishes and "face" not in name else " "
