"""What rules can catch in a tasting note: hype, opposites, repeats and invented facts."""

import re
from collections.abc import Sequence
from functools import lru_cache

from generation.text.negation import affirmed
from generation.text.words import FUNCTION_WORDS, sentences, words


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


ESTATE_FACT = _any_of(
    r"organic(?:ally)?|biodynamic(?:ally)?|sustainabl[ey]|old[- ]vines?|vines|vineyards?"
    r"|estates?|winer(?:y|ies)|winemak(?:ers?|ing)|vintners?|producers?|growers?|owne(?:rs?|d)"
    r"|family|propert(?:y|ies)|parcels?|plots?|sites?|slopes?|hillsides?|altitude|elevation|soils"
    r"|planted|grown|farmed|harvested|sourced|hand-picked|clones?|cru|crus|import(?:ed|er)"
    r"|(?:co-?)?fermented (?:in|with)|(?:barrel|tank|steel|co)-fermented|vinified|unfiltered"
    r"|stainless|concrete|whole[- ]cluster|native yeasts?|wild yeasts?|malolactic"
    r"|(?:aged|aging|matured|time|months|years?) (?:in|on) (?:\w+ ){0,2}(?:oak|barrels?|barriques?"
    r"|casks?|wood|tanks?|lees)|aged for|percent|equal (?:parts|amounts)|cases|production"
    r"|(?:two|three|four|five|six|seven|eight|nine|ten) (?:\w+ )?(?:grapes|varieties)"
    r"|named (?:after|for)|flagship|label|famous|famed|renowned|legendary|historic"
    r"|vintages?|appellations?|screw ?caps?|vats?|barrels"
    r"|(?:wood|oak|barrel|cask|lees)[- ]ag(?:e?ing|ed)"
    r"|(?:was|been|is|it's) (?:aged|blended|made)"
    r"|(?:great|good|fine|difficult|challenging|hot|warm|cool|cold|wet|dry|ripe) year"
)
SUPERLATIVE = _any_of(
    r"(?:stunning|gorgeous|beautiful|superb|wonderful|exceptional|impressive|magnificent|fabulous"
    r"|fantastic|tremendous|extraordinar[yi]|outstanding|amazing|exquisite|spectacular|remarkabl[ey]"
    r"|incredibl[ey]|sensational|terrific|breathtaking|dazzling|glorious|sublime|impeccabl[ey]"
    r"|flawless|perfect|immense|enormous|astonishing|phenomenal|marvelous|excellent)(?:ly)?"
    r"|stunner|blockbuster|powerhouse|masterpiece|knockout|greatest|finest|great|superlative"
)
WORD_COSTS = {ESTATE_FACT: 6.0, SUPERLATIVE: 3.0}
"""Nats to take off such a word as it is drawn. GPT-2 gushes more than critics do."""
_POINTS_THAT_EARN_HYPE = 96

_TANNINS = r"(?:,? \w+)? tannins"
_OPPOSITES = [
    (_any_of(one), _any_of(other))
    for one, other in (
        (
            r"light[- ](?:bodied|weight|style|wine|in body)|lightweight|thin|watery|diluted?|lean"
            r"|light and|and light|a light,",
            r"full[- ]bodied|full in body|powerful|powerhouse|dense|thick|heavy|massive"
            r"|concentrated|opulent|weighty|a big",
        ),
        (r"medium[- ](?:bodied|weight)", r"(?:full|light)[- ]bodied|powerhouse|massive"),
        (
            r"(?:drink|enjoy)(?: it| this)? (?:now|up|soon|immediately)"
            r"(?![ -]?(?:through|to|or|and|until))|ready to drink|ready now",
            r"needs? (?:\w+ ){0,3}(?:time|years?|aging|age)|(?:still|too|very) young|will age"
            r"|give it (?:\w+ ){0,3}(?:time|years?)|cellar (?:it|this|for)|age (?:it|this) for",
        ),
        (
            rf"(?:soft|silky|smooth|gentle|supple|velvety){_TANNINS}",
            rf"(?:hard|harsh|rough|aggressive|tough|rugged){_TANNINS}",
        ),
        (
            r"bone[- ]dry|dry (?:wine|white|red|style)|(?:is|it's) dry",
            r"off-dry|sugary|cloying|residual sugar|sweet (?:wine|style)|(?:is|it's|too) sweet",
        ),
        (r"(?:long|lingering|lasting) finish|lingers?", r"short|fleeting|abrupt(?:ly)?"),
        (r"simple|basic|one-dimensional|bland|dull", r"complex|layered|vibrant|exciting"),
        (r"flabby|flat|low acidity|low in acid(?:ity)?", r"crisp|racy|zesty|lively|brisk|bracing"),
    )
]
_SAID_ONCE = [
    _any_of(r"finish(?:es|ing)?|aftertaste|the close"),
    _any_of(r"drink|enjoy (?:it |this )?(?:now|soon)|cellar|ready to"),
    _any_of(r"pair(?:s|ed|ing)?|serve|accompany"),
]
_OFTEN_REPEATED = frozenset(
    ("wine", "frui", "flav", "blac", "red", "whit", "dark", "gree", "drie", "yell", "well", "note")
)
_TOO_NEAR = 4
_SAME_IDEA = {
    word: kin.split()[0]
    for kin in (
        *("herb herbal herbaceous", "deep depth", "fresh refreshing", "burn burnt", "odd strange"),
        *("citrus citric citrusy", "tannin tannic", "salt saline briny", "inviting enticing"),
    )
    for word in kin.split()
}
_KIND_BESIDE_ITS_NAME = _any_of(r"\w+berry(?:,| and) berry|berry(?:,| and) \w+berry")


def discouraged(score: int, keywords: Sequence[str]) -> tuple[re.Pattern[str], ...]:
    """Which of `WORD_COSTS` apply to a request."""
    patterns = [ESTATE_FACT] if score >= _POINTS_THAT_EARN_HYPE else WORD_COSTS
    return tuple(pattern for pattern in patterns if not any(map(pattern.search, keywords)))


def invented_fact(text: str, given: str) -> str | None:
    """Something about the estate or the winemaking that is not among the `given` words."""
    known = {word[:5] for word in words(given)}
    claims = (found[0] for found in ESTATE_FACT.finditer(text))
    return next((claim for claim in claims if not {w[:5] for w in words(claim)} <= known), None)


def opposites(text: str) -> tuple[str, str] | None:
    """Two things that it says, of which only one can be true."""
    for first, second in _OPPOSITES:
        if (one := affirmed(first, text)) and (other := affirmed(second, text)):
            return one[0], other[0]
    return None


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    word = _SAME_IDEA.get(word, word)
    return re.sub(r"(?<=\w{3})(?:ness|ity|ing|ed|ly|es|[eys]){1,3}$", "", word)[:6]


def repeated(text: str) -> str | None:
    """A word that comes back in any form, or a topic that two sentences take up."""
    last: dict[str, int] = {}
    for place, word in enumerate(words(text)):
        if word in FUNCTION_WORDS:
            continue
        stem = _stem(word)
        if stem in last and (word[:4] not in _OFTEN_REPEATED or place - last[stem] < _TOO_NEAR):
            return word
        last[stem] = place
    if both := _KIND_BESIDE_ITS_NAME.search(text):
        return both[0]
    said = sentences(text)
    for topic in _SAID_ONCE if said[1:] else ():
        if len(found := list(filter(None, map(topic.search, said)))) > 1:
            return found[1][0]
    return None
