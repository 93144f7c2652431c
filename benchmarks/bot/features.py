"""What is timed through every interface: each feature, small and large."""

from typing import NamedTuple

_LONG = (
    "From a windswept slope above the river, picked late after a long and kindly autumn, pressed "
    "in whole bunches and left in old barrels for two winters, bottled without fining and opened "
    "an hour before dinner, this patient and rather old-fashioned wine offers"
)
_PRIVATE = (
    *("help", "top", "stats", "palate", "leaderboard"),
    *("note Rioja: Dusty plum.", "notes", "forget-me"),
)
_ONLY_IN_CHAT = ("flight grenache", "blind", "duel grenache")
_REQUESTS = (
    *("what is barolo?", "score Ripe, with dusty plum.", "name", "grenache lstm"),
    *("what goes with steak?", "2019 Caymus Cabernet Sauvignon", "chardonnay without oak"),
    *("riesling under 20 words", "pinot more smoky", "poem grenache", "invent"),
    *("malbec only plum, cocoa, violet under 35 words", "complete Ripe and", f'grenache "{_LONG}"'),
)


class Case(NamedTuple):
    text: str
    at_once: int = 1
    is_posted: bool = True
    """It goes through the queue, where others get a private reply."""
    is_request: bool = True
    """`pour` takes it too."""

    def __str__(self) -> str:
        return f"{self.text[:30]}{'…' * (len(self.text) > 30)} × {self.at_once}"


def cases(is_short: bool) -> list[Case]:
    return [
        *(Case(text, is_posted=False, is_request=False) for text in _PRIVATE),
        *(Case(text, is_request=False) for text in _ONLY_IN_CHAT),
        *map(Case, _REQUESTS),
        *(Case("grenache markov", at_once) for at_once in (1, 16, 200)),
        *(Case("grenache", at_once) for at_once in ((1, 16) if is_short else (1, 16, 200))),
    ]
