"""The table of producers: what each usually makes, and the short names that it goes by."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import combinations

import pandas as pd

from generation.text.keys import listed, name_key
from generation.wine.tables import typed_table

_MOST_WINES = 8
_USUAL_SHARE = 0.7
_SHARE_OF_A_NAME = 0.5
"""Of the reviews of all who have it in theirs: `Lafite` means one estate, and `Haut` none."""
_ROWS_FOR_A_SURNAME = 8
_ROWS_FOR_A_WINE_NAME = 3
_PARTICLE = r"(?:(?:de|du|des|d|la|le|les|l|di|del|della|do|da|dos) )*"

type Wines = defaultdict[tuple[str, str], Counter[tuple[str, ...]]]
"""For each variety and family, where the bottles are from."""


def _no_wines() -> Wines:
    return defaultdict(Counter)


def producer_lines(rows: pd.DataFrame, ordinary: Container[str], taken: set[str]) -> list[str]:
    """`taken` has the keys of places and varieties, which no short name may be."""
    rows = rows.dropna(subset="winery")
    rows = rows.assign(key=rows["winery"].map(name_key))
    sizes = Counter(rows["key"])
    wines: defaultdict[str, Wines] = defaultdict(_no_wines)
    named: defaultdict[str, defaultdict[str, Wines]] = defaultdict(lambda: defaultdict(_no_wines))
    spelling: dict[str, str] = {}
    columns = ["key", "winery", "designation", "subject", "family", "origin", "weight"]
    for key, winery, designation, variety, family, path, weight in rows[columns].to_numpy():
        wines[key][variety, family][tuple(path)] += weight
        spelling.setdefault(key, " ".join(winery.split()))
        if isinstance(designation, str):
            named[" ".join(designation.split())][key][variety, family][tuple(path)] += 1

    def is_distinct(key: str) -> bool:
        return key not in taken and any(w not in ordinary and len(w) > 3 for w in key.split())

    lines = {key: _line(spelling[key], sizes[key], "", made) for key, made in wines.items() if key}
    rows_named: Counter[str] = Counter()
    for key, size in sizes.items():
        rows_named.update(dict.fromkeys(_runs_of(key.split()), size))
    shorts = [
        (n, key, name)
        for key, _ in sizes.most_common()
        for n, name in enumerate(_short_names(key, sizes[key]))
    ]
    for rank, key, short in sorted(shorts, key=lambda found: found[0]):
        is_whole = not rank and sizes[key] >= _ROWS_FOR_A_WINE_NAME
        is_theirs = is_whole or sizes[key] >= _SHARE_OF_A_NAME * rows_named[short]
        if is_theirs and short not in taken and (is_distinct(short) or " " in short):
            lines.setdefault(short, f"={key}")
    # Several producers may bottle one vineyard, whatever the corpus has seen.
    label_words = (typed_table("names")[part] for part in ("producer_endings", "label_words"))
    of_labels = taken | set(name_key(" ".join(label_words)).split())
    for designation, makers in named.items():
        (key, made), *others = makers.items()
        size = sum(paths.total() for paths in made.values())
        if not others and size >= _ROWS_FOR_A_WINE_NAME:
            short = name_key(designation)
            if (
                is_distinct(short)
                and len(short.split()) <= 2
                and of_labels.isdisjoint(short.split())
            ):
                lines.setdefault(short, _line(spelling[key], size, designation, made))
    return [f"{key}\t{line}" for key, line in sorted(lines.items())]


def _runs_of(words: list[str]) -> set[str]:
    return {" ".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2)}


def _line(name: str, rows: int, designation: str, made: Wines) -> str:
    ranked = sorted(made, key=lambda wine: -made[wine].total())[:_MOST_WINES]
    wines = ("|".join([*wine, _usual_place(made[wine])]) for wine in ranked)
    return "\t".join([name, str(rows), designation, *wines])


def _usual_place(paths: Counter[tuple[str, ...]]) -> str:
    """The narrowest that has most of the bottles. A merchant's Chardonnay is only Burgundy."""
    within: Counter[tuple[str, ...]] = Counter()
    for path, count in paths.items():
        within.update({path[:depth]: count for depth in range(1, len(path) + 1)})
    usual = [path for path, count in within.items() if count >= _USUAL_SHARE * paths.total()]
    return max(usual, key=len, default=("",))[-1]


def _short_names(key: str, rows: int) -> Iterator[str]:
    """`Château Lafite Rothschild` is also `Lafite Rothschild`, `Château Lafite` and `Lafite`."""
    names = typed_table("names")
    openings, endings = (
        "|".join(sorted(map(name_key, listed(names[part])), key=len, reverse=True))
        for part in ("producer_openings", "producer_endings")
    )
    found = re.fullmatch(rf"((?:{openings}) {_PARTICLE})?(.+?)(?: (?:{endings}))?", key)
    if not found:
        return
    opening, core = found[1] or "", found[2]
    yield from (core, opening + core)
    if opening:
        yield f"{opening.split()[0]} {core}"
    words = core.split()
    if rows >= _ROWS_FOR_A_SURNAME and len(words) > 1:
        # An estate goes by its first word, and a person by the last.
        yield from (words[0], opening + words[0]) if opening else words[-1:]
        if all(len(word) > 3 for word in words[:2]):
            yield " ".join(words[:2])
