"""How well real titles are understood, and whether pairings agree with X-Wines.

python -m benchmarks.wine REVIEWS.csv XWINES.csv

Give it reviews that the tables were not built from.
"""

import ast
import re
import sys
import time
from collections import Counter, defaultdict

import pandas as pd

from generation.artifacts.folder import HOUSE, ModelFolder
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.resolved import resolve
from generation.request.tasks import ReviewRequest
from generation.text.words import fold
from training.data.families import families
from training.data.presets import WINE

_YEAR = re.compile(r"\b(?:19[5-9]\d|20[0-4]\d)\b")
_SEEDS = 20
_LEAST_WINES = 10


def titles(parser: Parser, path: str) -> dict[str, list[bool]]:
    """A row's true family is the one that training gives it, from its label and its text."""
    table = pd.read_csv(path)
    paths = [[p for p in path if isinstance(p, str)] for path in table[WINE.origin].to_numpy()]
    rows = table.assign(
        subject=table["variety"].fillna(""),
        text=table["description"],
        origin=pd.Series(paths),
    )
    rows = rows.assign(family=families(rows, WINE, parser.lexicon)).dropna(subset="title")
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    for title, winery, variety, family in rows[["title", "winery", "subject", "family"]].to_numpy():
        years = [] if " NV " in title else _YEAR.findall(title.replace(str(winery), ""))
        try:
            request = parser.parse(title)
        except SommelierError:
            request = None
        note = request if isinstance(request, ReviewRequest) else None
        resolved = resolve(note, parser.lexicon) if note else None
        if fold(variety) in fold(title):
            hits["variety, where named"].append(bool(resolved and resolved.subject == variety))
        else:
            hits["family, where no grape is"].append(bool(resolved and resolved.family == family))
        vintage = int(years[0]) if years else None
        hits["vintage"].append(bool(note and note.wine.vintage == vintage))
        hits["producer"].append(bool(note and fold(note.producer or "") == fold(str(winery))))
    return hits


def pairings(parser: Parser, path: str) -> list[bool]:
    """For each dish that X-Wines lists often, whether it lists a wine of the family chosen."""
    listed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for kind, dishes in pd.read_csv(path)[["Type", "Harmonize"]].to_numpy():
        for dish in ast.literal_eval(dishes):
            listed[dish][kind.lower().removesuffix("/port")] += 1
    return [
        resolve(request.again(seed=seed), parser.lexicon).family in seen
        for dish, seen in listed.items()
        if seen.total() >= _LEAST_WINES
        for request in [parser.parse_wishes(f"what goes with {dish}?")]
        for seed in range(_SEEDS)
    ]


def main() -> None:
    reviews, xwines = sys.argv[1:]
    parser = Parser(ModelFolder(HOUSE).lexicon)
    start = time.process_time()
    parser.warm_up()
    print(f"loading: {1000 * (time.process_time() - start):.0f} ms")
    for name, hits in (titles(parser, reviews) | {"pairings": pairings(parser, xwines)}).items():
        print(f"{name}: {sum(hits) / len(hits):.1%} of {len(hits):,}")


if __name__ == "__main__":
    main()
