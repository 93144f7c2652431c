"""Makes sense of what a member typed: the wine on the label, and any points that they gave."""

import re

from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.tasks import ScoreRequest, Wine
from generation.text.words import tidy
from generation.wine.tables import tables

_POINTS = r"(100|[5-9]\d)\+? ?(?:points?|pts?|/ ?100)"
_POINTS_AT_AN_END = re.compile(
    rf"^{_POINTS}(?:[.,;:!]| [-–—]|(?=\n))\s|(?:^|\s)\(?{_POINTS}[.!)]*$"
    r"|(?:(?<=[.!–—-]) |\n)(100|[89]\d)\+?[.!]?$",
    re.IGNORECASE,
)
# In `Parker gave it 95 points`, they are someone else's.
_OF_ANOTHER = re.compile(
    r"(?:^|[.,;:!?\n])(?![^.,;:!?\n]*\b(?:I|we)\b)[^.,;:!?\n]*"
    r"\b(?:g[ai]ves?|got|ha[sd]|scored|rate[sd]|awarded|says|said|not|than)\b[^.,;:!?\n]*$",
    re.IGNORECASE,
)
_ON_ANOTHER_SCALE = re.compile(r"(?<![\w/.])\d\d?(?:[.,]\d)? ?(?:/ ?(?:5|10|20)|stars?)(?=[.!)]*$)")
# A label in quotes, or else up to a colon that is no part of an emoji's name, a time or a link.
_LABEL = re.compile(
    r"""["“]([^"”]+)["”]\s*[:：]"""
    r"|((?:<a?:\w+:\d+>|(?<!\w)(?::[a-z\d_+-]+:)+|\b\d\d?:[0-5]\d\b|://|[^:：])*+)[:：]"
)


def as_typed(text: str) -> str:
    """With its lines, and its ½ and ™, which `tidy` would change. Only control characters go."""
    lines = ("".join(c for c in line if c.isspace() or tidy(c)) for line in text.splitlines())
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def split_label(typed: str) -> tuple[str, str]:
    """The label and the text. Without a colon, the first line is the label."""
    if found := _LABEL.match(typed):
        return found[1] or found[2], typed[found.end() :]
    label, _, text = typed.partition("\n")
    return label, text


def take_points(text: str) -> tuple[int | None, str]:
    """The writer's own points, from either end, and the rest."""
    found = _POINTS_AT_AN_END.search(text)
    if not found or _OF_ANOTHER.search(text[: found.start()]):
        return None, text
    return int("".join(found.groups(""))), (text[: found.start()] + text[found.end() :]).strip()


def score_on_another_scale(text: str) -> str | None:
    """Such as a closing `4/5`, which is not converted, since everyone uses those differently."""
    found = _ON_ANOTHER_SCALE.search(text)
    return found[0] if found else None


def for_the_critic(text: str) -> ScoreRequest:
    """Without the writer's points, which it is to guess."""
    return ScoreRequest(text=tidy(take_points(text)[1] or text))


def identify(label: str, parser: Parser) -> tuple[str | None, str | None, str | None]:
    """Its variety, family and country, as far as the label tells. Any label may be kept."""
    wine = _wine_on(label, parser)
    place = tables().places.get(wine.origin) if wine.origin else None
    variety = None if wine.is_a_guess else wine.subject
    known = parser.lexicon.subjects.get(variety or "")
    family = wine.family or (known.family if known else None)
    return variety, family, place.path[0] if place else None


def _wine_on(label: str, parser: Parser) -> Wine:
    try:
        return parser.parse_wishes(label).wine
    except SommelierError:
        return Wine()
