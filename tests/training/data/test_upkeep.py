"""Correcting, replacing and removing corpora, and what damage or a kill leaves."""

import gzip
import json
import re

import pytest

from generation.errors import SommelierError
from training.data.presets import WINE

FULL = "description,points,variety,taster_name,country,price\n"
ROWS = FULL + "Ripe.,85,Merlot,Ann,France,9\nThin.,81,Syrah,Bob,Chile,7\n"
BELTS = "reviewText,overall\nA fine belt.,5\n"


def rows_of(corpora, name="wine"):
    with gzip.open(corpora.folder / f"{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def test_a_correction_wins_in_every_column_that_it_has(corpora, add):
    add(ROWS)
    other = rows_of(corpora)[1]
    result = add("description,points,variety,country\nRipe!,92,Malbec,\n")
    assert (result.added, result.corrected, result.skipped, result.total) == (0, 1, {}, 2)
    assert rows_of(corpora) == [
        {"text": "Ripe!", "score": 92, "subject": "Malbec", "author": "Ann", "price": "9"},
        other,
    ]


def test_a_row_that_agrees_takes_nothing_away(corpora, add):
    add(ROWS)
    before = rows_of(corpora)
    assert add(FULL + "Ripe.,85.0,Merlot,,,9.00\n").skipped == {"duplicate": 1}
    assert rows_of(corpora) == before


def test_the_last_of_two_rows_wins_however_often_the_file_is_added(corpora, add):
    twice = ROWS + "Ripe.,92,Merlot,,France,9\n"
    first, again = add(twice), add(twice)
    assert (first.added, first.skipped.total()) == (2, 1)
    assert (again.added, again.corrected, again.skipped.total()) == (0, 0, 3)
    assert (rows_of(corpora)[0]["score"], rows_of(corpora)[0].get("author")) == (92, None)


def test_a_column_named_like_a_role_is_kept(corpora, add):
    add("description,points,variety,author\nRipe.,90,Merlot,Ann\n")
    assert rows_of(corpora)[0]["source_author"] == "Ann"


def test_a_corpus_is_replaced_only_by_good_files_and_can_be_removed(corpora, add):
    add(ROWS, name="mine")
    with pytest.raises(SommelierError, match="no usable rows"):
        add(FULL + "Ripe.,5,Merlot\n", name="mine", preset=None, replace=True)
    assert corpora.size("mine") == 2
    assert add(BELTS, name="mine", preset=None, replace=True).total == 1
    assert corpora.preset("mine").scale.is_stars
    corpora.remove("mine")
    assert list(corpora.folder.glob("mine*")) == []
    with pytest.raises(SommelierError, match="no mine corpus"):
        corpora.remove("mine")


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("belts.jsonl.gz", lambda content: content[:-12]),
        ("belts.jsonl.gz", lambda content: b""),
        ("belts.jsonl.gz", lambda content: content[:40] + b"\0\0" + content[42:]),
        ("belts.jsonl.gz", lambda content: gzip.compress(b"[1]\n")),
        ("belts.preset.json", lambda content: content[:50]),
        ("belts.preset.json", None),
    ],
    ids=range(6),
)
def test_damage_is_one_line_with_the_file_and_a_remedy_that_works(corpora, add, file, damage):
    add(ROWS)
    add(BELTS, name="belts", preset=None)
    path = corpora.folder / file
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    [fault] = corpora.faults()
    assert str(path) in fault and "--corpus belts --replace" in fault and "\n" not in fault
    with pytest.raises(SommelierError, match=re.escape(fault)):
        corpora.load("belts")
    with pytest.raises(SommelierError):
        add(BELTS, name="belts", preset=None)
    add(BELTS, name="belts", preset=None, replace=True)
    assert corpora.faults() == []


def test_what_a_kill_leaves_is_cleared(corpora, add):
    add(ROWS)
    add(BELTS, name="belts", preset=None)
    folder = corpora.folder
    before = set(folder.iterdir())
    (folder / "tmpab_de123").mkdir()
    for name in ("tmpab_de123/rows", "wine.jsonl.gz.draft", "wine.preset.json.draft"):
        (folder / name).write_text("half")
    (folder / "belts.preset.json").rename(folder / "belts.preset.json.draft")
    corpora.sweep()
    assert set(folder.iterdir()) == before and corpora.faults() == []


def test_a_preset_of_the_last_release_opens_with_its_domain(corpora, add):
    add(ROWS)
    old = WINE.model_dump(mode="json", exclude={"domain", "named_columns"})
    (corpora.folder / "wine.preset.json").write_text(json.dumps(old | {"insists_on": ["country"]}))
    preset = corpora.preset("wine")
    assert (preset.domain, preset.named_columns) == ("wine", ["country"])
