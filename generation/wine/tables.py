"""What is known about wine, as data. Nothing is read until it is needed.

`tables/` is built by `sommelier wine build`. `typed/` has what no published table does.
"""

import gzip
import json
import tomllib
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from generation.artifacts.catalogue import Catalogue

TABLES = Path(__file__).parent / "tables"
FAMILIES = ("red", "white", "rosé", "sparkling", "dessert")


class Made(NamedTuple):
    """A wine that a place or a producer makes."""

    variety: str
    family: str
    place: str | None = None


class Variety(NamedTuple):
    rows: int
    family: str
    colour: str
    """Red or white: of the grape, and so of a sparkling or dessert wine that is made from it."""
    countries: list[str]
    places: list[str]
    flavours: list[str]
    points: list[int]
    """The middle half of its scores, as two ends. Like the flavours, empty if reviews are few."""
    apt: list[str]
    """The flavours and adjectives that are used of it more than of other wines."""
    body: str | None
    dishes: dict[str, int]
    """How often each kind of dish is recommended with it."""


class Place(NamedTuple):
    rows: int
    path: list[str]
    """Broad to narrow, ending with the place itself."""
    wines: list[list[Any]]
    """Variety, family and share in hundredths, commonest first."""
    flavours: list[str]
    points: list[int]
    dishes: dict[str, int]
    permits: list[str]
    """The families that the rules of a protected name leave possible. Empty for other places."""
    sole_grape: str | None
    aliases: list[str]


class GrapeClues(NamedTuple):
    """What tells one of the common grapes from the others of its colour."""

    family: str
    alike: list[str]
    """The three grapes that it is most often taken for."""
    bias: float
    weights: dict[str, float]
    """What each word adds to its log-odds."""


class Producer(NamedTuple):
    name: str
    rows: int
    wines: list[Made]
    """Commonest first."""
    designation: str | None = None
    """Set if it was found by the name of one of its wines."""


class Tables:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def varieties(self) -> dict[str, Variety]:
        return {name: Variety(*row) for name, row in self._read("varieties").items()}

    @cached_property
    def places(self) -> dict[str, Place]:
        return {name: Place(*row) for name, row in self._read("places").items()}

    @cached_property
    def descriptors(self) -> dict[str, list[str]]:
        """Tasters' `flavours` and `adjectives`, and those adjectives that are `faults`."""
        return self._read("descriptors")

    @cached_property
    def clues(self) -> dict[str, GrapeClues]:
        return {name: GrapeClues(*row) for name, row in self._read("clues")["grapes"].items()}

    @cached_property
    def name_words(self) -> frozenset[str]:
        """Folded words that name a grape, a place or a producer, and are not ordinary ones."""
        return frozenset(self._read("clues")["names"])

    @cached_property
    def producer_keys(self) -> dict[str, str]:
        """From each name's key to its line, which is split only if someone asks for it."""
        text = gzip.decompress((self._folder / "producers.tsv.gz").read_bytes()).decode()
        return dict(line.split("\t", 1) for line in text.splitlines())

    def producer(self, key: str) -> Producer | None:
        if not (line := self.producer_keys.get(key)):
            return None
        if line.startswith("="):
            return self.producer(line[1:])
        name, rows, designation, *wines = line.split("\t")
        made = [
            Made(v, family, place or None) for v, family, place in (w.split("|") for w in wines)
        ]
        return Producer(name, int(rows), made, designation or None)

    def _read(self, name: str) -> dict[str, Any]:
        table: dict[str, Any] = json.loads((self._folder / f"{name}.json").read_bytes())
        return table


@cache
def tables() -> Tables:
    return Tables(TABLES)


def is_wine(catalogue: Catalogue) -> bool:
    """Whether a model writes about wine, whatever its corpus is called."""
    return _are_mostly_varieties(catalogue.subject_names)


@lru_cache(maxsize=16)
def _are_mostly_varieties(names: frozenset[str]) -> bool:
    return 2 * len(names & tables().varieties.keys()) > len(names)


@cache
def typed_table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "typed" / f"{name}.toml").read_text("utf-8"))
