from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.errors import SommelierError
from tests.support.cellar import kaggle_rows
from training.corpus import Corpora, split, without_duplicates
from training.presets import WINE

SOURCE = kaggle_rows(12)
CLEAN = SOURCE.to_csv()
HEADER = "description,points,variety\n"


@pytest.fixture
def corpora(tmp_path):
    return Corpora(tmp_path / "corpora")


@pytest.fixture
def add(corpora, tmp_path):
    def add_texts(*texts, name="wine"):
        files = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return corpora.add(name, files, WINE)

    return add_texts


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
    ],
    ids=range(10),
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
        (HEADER + "Ripe, dark.,90,Merlot\n", "line 2"),
        (HEADER + '"Ripe.,90,Merlot\n', "EOF inside string"),
        ("description,points,Points,variety\nRipe.,90,91,Merlot\n", "two columns named points"),
        ((HEADER + "Ripe.,90,Rosé\n").encode("cp1252"), "not UTF-8"),
    ],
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
    rows = pd.DataFrame({"text": [*texts, *map(str.upper, texts)], "origin": None})
    unique = without_duplicates(rows)
    assert len(unique) == len(without_duplicates(rows.head(len(texts))))
    assert set(split(unique)[1]["text"]) <= set(split(rows)[1]["text"])
    assert set(split(unique)[0]["text"]) <= set(split(rows)[0]["text"])
