"""Sums reviews up by variety and by place, and writes the tables."""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from generation.errors import SommelierError
from generation.text.keys import listed, name_key
from generation.wine.tables import Place, Variety, typed_table
from training.core.files import replacing
from training.data.families import families
from training.data.presets import WINE
from training.wine.clues import fit_clues, name_words
from training.wine.descriptors import Descriptors, dishes_recommended
from training.wine.producers import producer_lines
from training.wine.published import ProtectedName, count_dishes, read_protected_names, read_xwines

# Its share of all 129,971 reviews. A slice may have far more, and make it every place's usual wine.
_PINOT_NOIR_SHARE = 0.102
_REVIEWS_FOR_POINTS = 10
_WINES_FOR_A_BODY = 5
_OF_RED_WINE = re.compile(r"tanni|berr|cherr|plum|cassis", re.IGNORECASE)
_BLENDS = {"red": "Red", "white": "White", "sparkling": "Sparkling"}


def build_tables(reviews: pd.DataFrame, xwines: Path, protected_names: Path, into: Path) -> None:
    if not {"winery", "designation"} <= set(reviews.columns):
        raise SommelierError("The corpus needs the columns winery and designation.")
    wines, protected = read_xwines(xwines), list(read_protected_names(protected_names))
    rows = _prepared(reviews)
    descriptors = Descriptors(rows["text"], rows["score"])
    varieties = _varieties(rows, descriptors, wines)
    places = _places(rows, descriptors, wines)
    _add_rules(places, protected, varieties)

    uses = Counter(word for text in rows["text"] for word in re.findall(r"\b[a-z]+", text))
    ordinary = {word for word, count in uses.items() if count > 1}
    lines = producer_lines(rows, ordinary, set(map(name_key, [*varieties, *places])))

    into.mkdir(parents=True, exist_ok=True)
    lists = {name: getattr(descriptors, name) for name in ("flavours", "adjectives", "faults")}
    aliases = [alias for place in places.values() for alias in place.aliases]
    names = name_words(rows["text"], [*varieties, *places, *aliases])
    clues = {"grapes": fit_clues(rows, names), "names": names}
    built: dict[str, Mapping[str, object]] = {
        "varieties": varieties,
        "places": places,
        "descriptors": lists,
        "clues": clues,
    }
    for name, table in built.items():
        with replacing(into / f"{name}.json") as path:
            path.write_text(_an_entry_a_line(table), "utf-8")
    with replacing(into / "producers.tsv.gz") as path:
        path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def _prepared(reviews: pd.DataFrame) -> pd.DataFrame:
    rows = reviews.assign(family=families(reviews, WINE))
    # `Red Mountain` does not make a Chardonnay red.
    is_still = rows["family"].isin(["red", "white"])
    usual = rows[is_still].groupby("subject")["family"].agg(lambda seen: seen.mode()[0])
    rows.loc[is_still, "family"] = rows["subject"].map(usual)
    for family, places in typed_table("names")["makes"].items():
        rows.loc[rows["origin"].str[-1].isin(listed(places)), "family"] = family
    for grape, places in typed_table("names")["red_grapes"].items():
        is_there = rows["origin"].str[-1].isin(listed(places))
        rows.loc[is_there & (rows["family"] == "red"), "subject"] = grape
    is_pinot = rows["subject"] == "Pinot Noir"
    weight = min(1.0, _PINOT_NOIR_SHARE * len(rows) / max(1, is_pinot.sum()))
    return rows.assign(
        weight=is_pinot.map({True: weight, False: 1.0}),
        dishes=rows["text"].map(dishes_recommended),
    )


def _varieties(
    rows: pd.DataFrame, descriptors: Descriptors, wines: pd.DataFrame
) -> dict[str, Variety]:
    dishes = count_dishes([*rows["subject"], *wines["grape"]], [*rows["dishes"], *wines["dishes"]])
    bodies = {
        (name_key(str(grape)), family): group["body"].mode()[0]
        for (grape, family), group in wines.groupby(["grape", "family"])
        if len(group) >= _WINES_FOR_A_BODY
    }
    varieties = {}
    for name, group in rows.groupby("subject"):
        key, family = name_key(str(name)), group["family"].mode()[0]
        is_red = group["text"].str.contains(_OF_RED_WINE).mean() > 0.5
        typical = group[group["family"] == family]
        varieties[str(name)] = Variety(
            rows=len(group),
            family=family,
            colour=family if family in ("red", "white") else "red" if is_red else "white",
            countries=_commonest(path[0] for path in group["origin"] if path),
            places=_commonest(path[-1] for path in typical["origin"] if path),
            flavours=descriptors.typical(typical.index),
            points=_middle_half(group["score"]),
            apt=descriptors.apt(typical.index),
            body=bodies.get((key, family)),
            dishes=dict(dishes[key].most_common()),
        )
    return varieties


def _places(rows: pd.DataFrame, descriptors: Descriptors, wines: pd.DataFrame) -> dict[str, Place]:
    paths: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for origin in rows["origin"]:
        for depth, name in enumerate(origin, start=1):
            paths[name][tuple(origin[:depth])] += 1
    within = rows.explode("origin").dropna(subset="origin")
    dishes = count_dishes(
        [*within["origin"], *wines["place"]], [*within["dishes"], *wines["dishes"]]
    )
    places = {}
    for place, group in within.groupby("origin"):
        weights = group.groupby(["subject", "family"])["weight"].sum()
        shares = (100 * weights / weights.sum()).sort_values(ascending=False, kind="stable")
        typical = group[group["family"] == shares.index[0][1]]
        places[str(place)] = Place(
            rows=len(group),
            path=list(paths[str(place)].most_common(1)[0][0]),
            wines=[[*wine, round(share)] for wine, share in zip(shares.index, shares, strict=True)],
            flavours=descriptors.typical(typical.index.unique()),
            points=_middle_half(group["score"]),
            dishes=dict(dishes[name_key(str(place))].most_common()),
            permits=[],
            sole_grape=None,
            aliases=[],
        )
    return places


def _add_rules(
    places: dict[str, Place], protected: Iterable[ProtectedName], varieties: Mapping[str, Variety]
) -> None:
    """A protected name that no review mentions becomes a place, with what its rules say."""
    place_names = {name_key(name): name for name in places}
    variety_names = {name_key(name): name for name in varieties}
    for names, country, grapes, permits in protected:
        sole = variety_names.get(name_key(grapes[0])) if len(grapes) == 1 else None
        known = [place_names[key] for key in map(name_key, names) if key in place_names]
        others = [name for name in names if name_key(name) not in place_names]
        for name in known:
            if places[name].path[0] == country:
                places[name] = places[name]._replace(
                    permits=permits, sole_grape=sole, aliases=others
                )
        made = [[sole or f"{_BLENDS[f]} Blend", f, 0] for f in permits if f in _BLENDS]
        made = made or [[sole, family, 0] for family in permits if sole]
        if made and not known:
            path = [country, names[0]]
            places[names[0]] = Place(0, path, made, [], [], {}, permits, sole, names[1:])


def _commonest(names: Iterable[str]) -> list[str]:
    """Up to three, each with a twentieth of the whole."""
    counts = Counter(names)
    return [name for name, count in counts.most_common(3) if 20 * count >= counts.total()]


def _middle_half(scores: pd.Series) -> list[int]:
    enough = len(scores) >= _REVIEWS_FOR_POINTS
    return [round(score) for score in scores.quantile([0.25, 0.75])] if enough else []


def _an_entry_a_line(table: Mapping[str, object]) -> str:
    """So that a rebuild shows as a readable diff."""
    entries = (
        json.dumps({name: table[name]}, ensure_ascii=False, separators=(",", ":"))[1:-1]
        for name in sorted(table)
    )
    return "{\n" + ",\n".join(entries) + "\n}\n"
