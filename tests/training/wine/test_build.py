"""`sommelier wine build`, on an invented corpus and two invented tables."""

import pandas as pd
import pytest

from generation.errors import SommelierError
from generation.wine.tables import Tables
from training.wine.build import build_tables

WINERIES = {"Nebbiolo": "Cantina Zorbetti", "Riesling": "Weingut Quellhaus"}


@pytest.fixture(scope="module")
def sources(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    wine = {"Type": "Red", "Grapes": "['Nebbiolo']", "Harmonize": "['Game Meat', 'Moss']"}
    wine |= {"Body": "Very full-bodied", "RegionName": "Barolo"}
    pd.DataFrame([wine] * 5).to_csv(folder / "xwines.csv")
    columns = ["Country", "PDOnam", "Category_of_wine_product", "Varieties_OIV", "Varieties_Other"]
    names = [
        ["IT", "Barolo", "Wine", "Nebbiolo N", "na"],
        ["DE", "Quelltal / Quelltaler", "Sparkling Wine/Wine", "Riesling B", "na"],
    ]
    pd.DataFrame(names, columns=columns).to_csv(folder / "names.csv")
    reviews = corpus.assign(winery=corpus["subject"].map(WINERIES), designation=None)
    return reviews, folder / "xwines.csv", folder / "names.csv"


def test_the_tables_say_what_the_sources_do_and_a_rebuild_is_the_same(sources, tmp_path):
    for folder in ("first", "second"):
        build_tables(*sources, tmp_path / folder)
    for file in (tmp_path / "first").iterdir():
        assert file.read_bytes() == (tmp_path / "second" / file.name).read_bytes()
    tables = Tables(tmp_path / "first")
    nebbiolo, barolo = tables.varieties["Nebbiolo"], tables.places["Barolo"]
    assert (nebbiolo.family, nebbiolo.body, nebbiolo.dishes) == ("red", "full-bodied", {"game": 5})
    assert barolo.wines == [["Nebbiolo", "red", 100]]
    assert (barolo.permits, barolo.sole_grape) == (["red", "rosé"], "Nebbiolo")
    unreviewed = tables.places["Quelltal"]
    assert (unreviewed.path, unreviewed.aliases) == (["Germany", "Quelltal"], ["Quelltaler"])
    assert tables.producer("zorbetti").wines == [("Nebbiolo", "red", "Barolo")]
    assert "peach" in tables.descriptors["flavours"]


def test_the_wrong_table_is_named_and_nothing_is_written(sources, tmp_path):
    reviews, xwines, _ = sources
    with pytest.raises(SommelierError, match=r"xwines\.csv needs the columns Country"):
        build_tables(reviews, xwines, xwines, tmp_path / "tables")
    assert not (tmp_path / "tables").exists()
