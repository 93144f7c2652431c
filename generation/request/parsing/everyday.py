"""Reads `cheap`, `everyday` or a low price as asking for a warm, modest note."""

import re

from generation.request.parsing.terms import TAKEN, Term, spelt

_WORDS = frozenset(
    (
        *("cheap", "everyday", "budget", "bargain", "inexpensive", "affordable", "value"),
        *("supermarket", "weeknight", "box", "boxed"),
    )
)
_PRICE = re.compile(
    r"(?!over|at least|more than)(?P<bound>\D*?)(?:[$£€] ?(?P<after>[\d.,]+(?:-[$£€]?\d+)?)"
    r"|(?P<before>[\d.,]+|five|six|seven|eight|nine|ten|twelve|fifteen)[- ]?"
    r"(?:[$£€]|dollars?|bucks?|euros?|pounds?|quid|usd|eur|gbp))",
    re.IGNORECASE,
)
_NOT_CHEAP = 20


def take_everyday(terms: list[Term]) -> bool:
    found = [n for n, term in enumerate(terms) if is_everyday(term)]
    for index in found:
        terms[index] = TAKEN
    return bool(found)


def is_everyday(term: Term) -> bool:
    if term.kind != "aside":
        return False
    if not (price := _PRICE.fullmatch(spelt([term]))):
        return term.key in _WORDS
    amount = re.sub(r"[.,]\d\d?(?!\d)|[.,]", "", price["after"] or price["before"])
    most = _NOT_CHEAP if price["bound"].strip() else _NOT_CHEAP - 1  # as in `under $20`
    return all(int(number) <= most for number in re.findall(r"\d+", amount))
