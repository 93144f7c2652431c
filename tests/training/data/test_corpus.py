import gzip
import io
import json
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.errors import SommelierError
from tests.support.cellar import kaggle_rows
from training.data.corpus import split
from training.data.excerpts import as_taught
from training.data.presets import PRESETS, WINE, configured

SOURCE = kaggle_rows(12)
CLEAN = SOURCE.to_csv()
HEADER = "description,points,variety\n"


def saved_by(write, **options):
    write(file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        SOURCE.to_csv(sep=";", index=False),
        SOURCE.to_csv(sep="\t", lineterminator="\r\n"),
        SOURCE.to_csv(lineterminator="\r"),
        SOURCE.rename(columns=lambda name: f" {name.replace('_', ' ').upper()} ").to_csv(),
        SOURCE.astype({"points": float}).to_csv(sep=";", decimal=","),
        SOURCE[SOURCE.columns[::-1]].to_csv(),
        "\ufeff" + CLEAN,
        'My "best wines\n\n' + CLEAN,
        CLEAN.replace("\n3,", "\n\n,,,,,,,,,\n3,"),
        CLEAN + CLEAN,
        CLEAN.rstrip(),
        SOURCE.to_json(orient="records", lines=True),
        SOURCE.to_json(orient="records", indent=2),
        SOURCE.to_json(),
        "\ufeff" + json.dumps({"count": 12, "rows": json.loads(SOURCE.to_json(orient="records"))}),
        SOURCE.rename(columns=str.upper)
        .to_json(orient="records", lines=True)
        .replace("\n", "\r\n\r\n"),
        saved_by(SOURCE.to_parquet),
        saved_by(SOURCE.to_excel, startrow=2, startcol=1),
    ],
    ids=range(18),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(corpora, add, saved):
    add(CLEAN, name="clean")
    add(saved)
    pd.testing.assert_frame_equal(corpora.load("wine"), corpora.load("clean"), check_like=True)
    assert corpora.load("wine")["text"].tolist() == SOURCE["description"].tolist()


def test_the_two_kaggle_layouts_merge_without_duplicates(corpora, add):
    older = SOURCE.drop(columns=["taster_name", "country", "province", "region_1"]).assign(
        description=SOURCE["description"] + "  "
    )
    result = add(older.to_csv(), CLEAN)
    assert (result.added, result.skipped) == (12, {"duplicate": 12})
    assert corpora.load("wine")["author"].count() == SOURCE["taster_name"].count()
    assert corpora.load("wine")["origin"].str[0].tolist() == SOURCE["country"].tolist()
    assert add(CLEAN).added == 0


def test_cells_are_cleaned_and_bad_rows_counted(corpora, add):
    result = add(
        "description,points,variety,taster_name,country,province,region_1\n"
        '"It’s\n \x1b[32mripe.\0",90,Merlot,A\xa0B,France,France Other,Jura\n'
        "Dry.,88,merlot,,FRANCE.,,\nFull.,87,Merlot,,France,,\n"
        ",90,Merlot\nThin.,79,Merlot\nSour.,high,Merlot\nFlat.,85,\n"
    )
    rows = corpora.load("wine")
    assert rows.iloc[0][["text", "author", "origin"]].tolist() == [
        "It's ripe.",
        "A B",
        ["France", "Jura"],
    ]
    assert rows["subject"].tolist() == ["Merlot"] * 3
    assert [path[0] for path in rows["origin"]] == ["France"] * 3
    assert result.skipped == {
        "no description": 1,
        "no variety": 1,
        "points not a number from 80 to 100": 2,
    }


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("", "no header row"),
        ("text,stars\nRipe.,5\n", "description, points, variety"),
        (HEADER, "it is empty"),
        (HEADER + "Ripe.,5,Merlot\n", "1 with points not a number"),
        (HEADER + "Ripe, dark.,90,Merlot\n", r"more cells than the header \(line 2\)"),
        (HEADER + '"Ripe.,90,Merlot\n', "never closed"),
        ("description,points,Points,variety\nRipe.,90,91,Merlot\n", "two columns named points"),
        ((HEADER + "Ripe.,90,Rosé\n").encode("cp1252"), "not UTF-8"),
        (
            '{"description": "Ripe.", "points": 90, "variety": "Merlot"}\n{"desc',
            "line 2 is not JSON",
        ),
        ('[{"description": "Ripe."}]', "lacks the columns points, variety"),
        (saved_by(SOURCE.to_parquet)[:-20], "Cannot read"),
        (saved_by(SOURCE.to_excel)[:-20], "Cannot read"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_explained_and_changes_nothing(corpora, add, bad, cause):
    add(CLEAN)
    with pytest.raises(SommelierError, match=cause):
        add(kaggle_rows(5, seed=1).to_csv(), bad)
    assert len(corpora.load("wine")) == 12


def test_compressed_files_are_read_and_names_stay_in_the_folder(corpora, tmp_path):
    SOURCE.to_csv(tmp_path / "wine.csv.gz")
    assert corpora.add("wine", [tmp_path / "wine.csv.gz"], WINE).added == 12
    with pytest.raises(SommelierError, match="corpus name"):
        corpora.add("../wine", [tmp_path / "wine.csv.gz"], WINE)
    with pytest.raises(SommelierError, match="Cannot read"):
        corpora.add("wine", [Path("missing.csv")], WINE)


@given(st.lists(st.text("abé .A", min_size=1, max_size=5), min_size=1, max_size=30))
def test_no_text_is_on_both_sides_of_a_split_however_the_corpus_grows(texts):
    held_back = set(split(pd.DataFrame({"text": texts}))[1]["text"])
    taught = split(pd.DataFrame({"text": [*map(str.upper, texts), "more", *texts]}))[0]["text"]
    assert {text.upper() for text in held_back}.isdisjoint(map(str.upper, taught))


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def test_a_corpus_of_the_first_release_opens_whole_and_grows(corpora, add):
    row = {"price": "9", "winery": None, "text": "Ripe.", "subject": "Merlot", "author": None}
    corpora.folder.mkdir()
    (corpora.folder / "old.jsonl.gz").write_bytes(
        gzip.compress(lines(row | {"score": 90, "origin": []}).encode())
    )
    assert add(CLEAN, name="old", preset=None).total == 13
    first = corpora.load("old").iloc[0]
    assert first[["text", "subject", "score", "origin", "price"]].tolist() == [
        "Ripe.",
        "Merlot",
        90,
        [],
        "9",
    ]


def test_amazon_is_known_by_its_columns_and_loses_its_markup(corpora, add):
    text = '<a href="/x" class="y">This belt</a> broke &amp; frayed in a week<br />so avoid it'
    result = add(
        lines({"overall": 1.0, "reviewText": text, "style": {"Size": "M"}}, {"overall": 5}),
        name="products",
        preset=None,
    )
    assert (result.added, result.skipped) == (1, {"no reviewtext": 1})
    (row,) = as_taught(corpora.load("products"), corpora.preset("products")).to_dict("records")
    assert (row["text"], row["score"]) == ("This belt broke & frayed in a week so avoid it.", 1)
    with pytest.raises(SommelierError, match="another scale"):
        add(CLEAN, name="products")


def yelp_reviews(count):
    return lines(
        *(
            {"business_id": "abc"[n % 3], "stars": 1 + n % 5, "text": f"Meal {n} was fine. " * 9}
            for n in range(count)
        )
    )


BUSINESSES = lines(
    {"business_id": "a", "stars": 4.5, "categories": "Pizza, restaurants"},
    {"business_id": "b", "stars": 4.5, "categories": None},
)


def test_yelp_is_joined_and_filtered_whichever_file_comes_first(corpora, add):
    preset = configured({"preset": "yelp", "scores": [1, 4]}, "food")
    result = add(BUSINESSES, yelp_reviews(15), name="food", preset=preset)
    assert corpora.load("food")["score"].tolist() == [1, 4]
    assert result.skipped == {
        "business_id not in the other table": 5,
        "other categories": 5,
        "other stars": 3,
    }
    assert add(yelp_reviews(15), BUSINESSES, name="all", preset=None).added == 5
    with pytest.raises(SommelierError, match="joins them to"):
        add(yelp_reviews(15), name="food", preset=None)


def test_memory_stays_flat_as_a_file_grows(corpora, tmp_path):
    def peak(count):
        (tmp_path / "r").write_text(yelp_reviews(count))
        tracemalloc.start()
        corpora.add(f"n{count}", [tmp_path / "r", tmp_path / "b"], PRESETS["yelp"])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    (tmp_path / "b").write_text(BUSINESSES)
    assert peak(18_000) < 1.3 * peak(6_000)


def test_headlines_are_ranked_and_taught_as_sentences(corpora, add):
    rows = "".join(
        f"COSY loft {'ABCDE'[n]} | 1.5 baths w/ pool & gym!!,{rate}\n"
        for n, rate in enumerate([9, 0.1, 2, 30, 1])
    )
    add(f"Name,Reviews per month\n{rows}No reviews,\n", name="flats", preset=None)
    taught = as_taught(corpora.load("flats"), corpora.preset("flats"))
    assert taught["score"].tolist() == [4, 1, 3, 5, 2]
    assert taught["text"][1] == "Cosy loft b, 1.5 baths with pool and gym."
    with pytest.raises(SommelierError, match="1,200, whose comma"):
        add("name;reviews_per_month\nA loft;1,200\n", name="flats", preset=None)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"preset": "ebay"}, "no ebay preset"),
        ({"text": "Body"}, "corpora.mine.score"),
        ({"preset": "wine", "vague_origin": "("}, "corpora.mine.vague_origin"),
        ({"preset": "amazon", "colour": 1}, "corpora.mine.colour"),
        ({"preset": "amazon", "scale": [0, 1]}, "three moods"),
    ],
)
def test_a_wrong_mapping_is_explained(mapping, message):
    with pytest.raises(SommelierError, match=message):
        configured(mapping, "mine")


@given(st.integers(-5, 5), st.integers(2, 100))
def test_any_scale_is_shared_out_among_the_moods(low, span):
    scale = configured({"text": "a", "score": "b", "scale": [low, low + span]}, "").scale
    assert [n for a, z in scale.moods.values() for n in range(a, z + 1)] == list(
        range(low, low + span + 1)
    )
    assert all(scale.sentiment(n) == mood for mood, ends in scale.typical.items() for n in ends)


def test_a_misspelt_optional_column_is_named_and_a_huge_cell_is_no_trouble(add):
    with pytest.raises(SommelierError, match="lacks the columns critik"):
        add(CLEAN, preset=configured({"author": "Critik"}, "wine"))
    assert add(SOURCE.assign(notes="x" * 140_000).to_csv()).added == 12
