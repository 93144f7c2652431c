"""The faults of a bottle. Magazines do not review faulty bottles, so no corpus teaches these."""

import re

from generation.text.negation import affirmed

_RUINOUS = re.compile(
    r"\b(?:corked|corky|cork taint|tca|tainted|faulty|gone (?:off|bad)|spoil(?:ed|t)(?! (?:by|for))"
    r"|(?<!almost )(?<!nearly )undrinkable(?! (?:now|young|at|in))"
    r"|(?:wet|damp|soggy|musty) (?:cardboard|newspaper|basement)|mou?ldy|mould(?! of)(?<!the mould)"
    r"|mildew(?:y|ed)?|mous(?:e?y|iness)|mouse cage|rotten eggs?|sewage|sewer|vomit"
    r"|(?<!balsamic )(?<!wine )vinegar|madei?ri[sz]ed|light-?struck|heat[- ]damaged?|putrid"
    r"|down the (?:drain|sink))\b",
    re.IGNORECASE,
)
_MARRING = re.compile(
    r"\b(?:oxidi[sz]ed|musty|vinegary|acetic|acetone|nail (?:polish|varnish)|volatile acidity"
    r"|brett(?:y|anomyces)?|band-?aids?|wet dog|burnt (?:rubber|match(?:es)?)"
    r"|sul(?:f|ph)ur(?:ous|ic|y)"
    r"|(?:cooked|boiled) cabbage|rancid|rotten|rotting|stale|flawed|skunky|solvent|paint thinner"
    r"|(?<=of )mold|over the hill|past (?:it|its (?:best|prime)))\b",
    re.IGNORECASE,
)


def faults_in(text: str) -> tuple[list[str], list[str]]:
    """Those that ruin a wine, and those that mar it. `No hint of cork taint` names none."""
    ruinous = affirmed(_RUINOUS, text)
    marring = [fault for fault in affirmed(_MARRING, text) if not any(fault in r for r in ruinous)]
    return _distinct(ruinous), _distinct(marring)


def _distinct(faults: list[str]) -> list[str]:
    return list(dict.fromkeys(map(str.lower, faults)))
