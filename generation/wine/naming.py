"""Puts a typed label into its note. No engine is told it, so none can make up a fact about it."""

import re

from generation.text.words import FUNCTION_WORDS

_ADJECTIVE = rf"(?!(?:{'|'.join(FUNCTION_WORDS)}|\w+[^sus]s) )[a-z-]+,? (?:and )?"
_ANY_WINE = "wine|bottling|offering|selection|effort"
_VERB = r"is|has|opens|offers|shows|smells|tastes|feels|delivers|boasts|leads|starts"


def with_label(text: str, label: str, variety: str, typed: int = 0) -> str:
    """`this firm wine` becomes `this firm 2019 Caymus`, at the first such place after the typed
    characters. A note that never points at its wine is left alone."""
    place = re.compile(
        rf"\b[Tt]his (?:(?:{_ADJECTIVE}){{0,3}}(?:(?P<noun>{_ANY_WINE})\b|(?={re.escape(variety)}))"
        rf"|(?=(?:{_VERB})\b))"
    ).search(text, typed)
    if not place:
        return text
    if place["noun"]:
        return text[: place.start("noun")] + label + text[place.end() :]
    return f"{text[: place.end()]}{label} {text[place.end() :]}"
