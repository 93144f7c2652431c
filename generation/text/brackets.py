"""Brackets and quotation marks that a text leaves open."""

import re

_CLOSERS = {"(": ")", "“": "”", '"': '"'}
_MARK = re.compile(r'[()“”"]')
_STOP = re.compile(r"[.!?](?=\s|$)")


def left_open(text: str) -> str:
    """What would close it, innermost first. A quotation mark after a digit is for inches."""
    owed: list[str] = []
    for mark in _MARK.finditer(text):
        before, character = text[mark.start() - 1 : mark.start()], mark[0]
        if owed and character == owed[-1]:
            owed.pop()
        elif character in _CLOSERS and not (character == '"' and before.isalnum()):
            owed.append(_CLOSERS[character])
    return "".join(reversed(owed))


def closed(text: str, opening: str) -> str:
    """Closes what the typed opening left open, at the end of the sentence that carries it on."""
    if not (left_open(opening) and (stop := _STOP.search(text, len(opening)))):
        return text
    written = text[len(opening) : stop.start()]
    if len(left_open(opening)) > len(left_open(opening[:-1])):  # it ends with the bracket itself
        written = written.lstrip()
    return opening + written + left_open(opening + written) + text[stop.start() :]
