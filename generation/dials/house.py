"""The dials that come with Sommelier."""

import tomllib
from functools import cache
from pathlib import Path

from generation.dials.dial import Dial


@cache
def house_dials() -> tuple[Dial, ...]:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return tuple(
        Dial(name=name, owner="house", weights=dict(map(_weighed, words.split(", "))))
        for name, words in lists.items()
    )


def _weighed(word: str) -> tuple[str, float]:
    return word.removeprefix("-"), -1.0 if word.startswith("-") else 1.0
