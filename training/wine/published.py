"""Reads the two published tables: X-Wines, and the EU's protected names."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from generation.errors import SommelierError
from generation.text.keys import listed, name_key
from generation.wine.dishes import dish_kinds
from generation.wine.tables import FAMILIES

_COUNTRIES = dict(
    pair.split(" ", 1)
    for pair in listed("""AT Austria, BE Belgium, BG Bulgaria, CY Cyprus, CZ Czech Republic,
    DE Germany, DK Denmark, ES Spain, FR France, GB England, GR Greece, HR Croatia, HU Hungary,
    IT Italy, LU Luxembourg, MT Malta, NL Netherlands, PT Portugal, RO Romania, SI Slovenia,
    SK Slovakia""")
)
_IN_LATIN_LETTERS = re.compile(r"[a-z0-9 ]+")


class ProtectedName(NamedTuple):
    names: list[str]
    country: str
    grapes: list[str]
    permits: list[str]


def read_protected_names(path: Path) -> Iterator[ProtectedName]:
    columns = ["Country", "PDOnam", "Category_of_wine_product", "Varieties_OIV", "Varieties_Other"]
    for country, name, categories, *lists in _read(path, columns).itertuples(index=False):
        # Each grape ends with the colour of its skin: B is white, and N black.
        grapes = [
            grape.rpartition(" ") for cell in lists for grape in cell.split("/") if cell != "na"
        ]
        colours = {colour for _, _, colour in grapes}
        is_still = "Wine" in categories.split("/")
        possible = {
            "red": is_still and "N" in colours,
            "white": is_still and bool(colours - {"N"}),
            "rosé": is_still and "N" in colours,
            "sparkling": "Sparkling" in categories,
            "dessert": bool(re.search("Lique|Raisined|Overripe", categories)),
        }
        names = [n.strip() for n in name.split("/") if _IN_LATIN_LETTERS.fullmatch(name_key(n))]
        if names and grapes:
            yield ProtectedName(
                names,
                _COUNTRIES.get(country, country),
                [grape for grape, _, _ in grapes],
                [family for family in FAMILIES if possible[family]],
            )


def read_xwines(path: Path) -> pd.DataFrame:
    """A row for each wine, with its `family`, main `grape`, `place`, `body` and `dishes`."""
    table = _read(path, ["Type", "Grapes", "Harmonize", "Body", "RegionName"])
    kind_of = {name: key for key, kind in dish_kinds().items() for name in kind.listed_as}
    return pd.DataFrame(
        {
            "family": table["Type"].str.lower().str.removesuffix("/port"),
            "grape": [
                "Port" if kind.endswith("Port") else ast.literal_eval(grapes)[0].partition("/")[0]
                for kind, grapes in zip(table["Type"], table["Grapes"], strict=True)
            ],
            "place": table["RegionName"],
            "body": table["Body"].str.lower().str.removeprefix("very "),
            "dishes": [
                {kind_of[dish] for dish in ast.literal_eval(cell) if dish in kind_of}
                for cell in table["Harmonize"]
            ],
        }
    )


def count_dishes(names: Iterable[str], dishes: Iterable[set[str]]) -> Mapping[str, Counter[str]]:
    """By the key of each name."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, kinds in zip(names, dishes, strict=True):
        counts[name_key(name)].update(sorted(kinds))
    return counts


def _read(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        return pd.read_csv(path, usecols=columns, dtype=str, keep_default_na=False)[columns]
    except ValueError as error:
        raise SommelierError(f"{path} needs the columns {', '.join(columns)}.") from error
