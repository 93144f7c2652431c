"""The one description of an engine. It is light, so that the bot process can read it."""

from dataclasses import dataclass
from typing import Literal

from generation.artifacts.folder import PartName

type Wish = Literal["author", "origin", "bags", "only"]
"""A field of a resolved request that only some engines can follow."""


@dataclass(frozen=True, kw_only=True)
class EngineSpec:
    name: str
    title: str
    """How replies credit it."""
    loader: str
    """`module:function`, imported on first use, since torch takes seconds. The function takes a
    `LoadedModel` and this name, and returns an `Engine` or an `Answerer`."""
    tasks: tuple[str, ...] = ("review", "complete", "invent")
    nicknames: tuple[str, ...] = ()
    follows: tuple[Wish, ...] = ()
    """The other wishes are set aside, and the reply says so."""
    needs_torch: bool = True
    stand_in: str | None = None
    """The engine that answers while this one is `Unavailable`."""
    rounds: int = 1
    """How many times it may try to get a draft past the guards."""
    taste_weight: float = 0.0
    """What being liked adds to a draft's merit. Only engines that the gate checks have any."""
    part: PartName | None = None
    """The small network that it is, if it is one."""
    files: str = ""
    """Otherwise, a pattern for its files in a model folder."""
