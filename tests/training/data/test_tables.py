"""Every row of a file is kept as written, or counted with its reason."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from compression import zstd
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generation.errors import SommelierError
from training.data.presets import WINE
from training.data.tables.delimited import read_delimited
from training.data.tables.json_rows import read_json
from training.data.tables.rows import Wanted

COLUMNS = ["description", "points", "variety"]
HEADER = "description,points,variety\n"
TABLE = (HEADER + "Ripe.,90,Merlot\nThin.,81,Rosé\n").encode()
WANTED = Wanted([COLUMNS], {"points": str.isdigit})


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def stored(corpora):
    return corpora.load("wine")[["text", "score", "subject"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).with_name("files").iterdir()), ids=lambda f: f.name
)
def test_ten_reviews_as_real_programs_save_them(corpora, file):
    result = corpora.add("wine", [file], WINE)
    rows = corpora.load("wine")
    assert (result.added, result.skipped) == (10, {})
    assert rows["score"].tolist() == [92, 91, 87, 86, 81, 93, 85, 94, 82, 90]
    assert rows["text"][2] == "Lime zest and green apple feel brisk. It ends a little short."


@pytest.mark.parametrize(
    "packed",
    [
        gzip.compress(TABLE),
        bz2.compress(TABLE),
        lzma.compress(TABLE),
        zstd.compress(TABLE),
        zipped({"a/": "", "a/t.csv.gz": gzip.compress(TABLE), "a/.DS_Store": "x"}),
        tarred({"./._t.csv": b"x", "./t.csv": TABLE}),
        zipped({"t.xlsx": workbook(a=[COLUMNS, ["Ripe.", 90, "Merlot"], ["Thin.", 81, "Rosé"]])}),
    ],
    ids=range(7),
)
def test_a_packed_file_is_read_whatever_its_name_and_refused_if_cut_short(corpora, add, packed):
    with pytest.raises(SommelierError, match=r"Cannot read .*0\.csv"):
        add(packed[:-9])
    add(packed)
    assert stored(corpora) == [["Ripe.", 90, "Merlot"], ["Thin.", 81, "Rosé"]]


def test_an_archive_of_several_tables_names_them(add):
    with pytest.raises(SommelierError, match=r"2 files.*a\.csv.*b\.csv"):
        add(zipped({"a.csv": TABLE, "b.csv": TABLE}))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('ab ",;\t\n', min_size=1), max_size=6), st.sampled_from(",;\t|"), st.data())
def test_properly_quoted_cells_are_read_exactly(texts, separator, data):
    order = data.draw(st.permutations(COLUMNS))
    rows = [{"description": f"x{text}", "points": "90", "variety": "a, b"} for text in texts]
    writer = csv.DictWriter(file := io.StringIO(), order, delimiter=separator, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    assert [row.cells for row in read_delimited(io.StringIO(file.getvalue()), WANTED)] == rows


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(['"Big', '12"', 'a "b" c', '"A" b', "plain", 'a ""b']), max_size=7),
    st.permutations(COLUMNS),
)
def test_stray_quotes_never_merge_rows(texts, order):
    rows = [{"description": text, "points": "90", "variety": "Merlot"} for text in texts]
    lines = ["\t".join(order), *("\t".join(row[name] for name in order) for row in rows)]
    assert [row.cells for row in read_delimited(io.StringIO("\n".join(lines)), WANTED)] == rows


def test_broken_rows_are_counted_and_placed_and_their_neighbours_kept(corpora, add):
    result = add(
        HEADER + '"Stray.,90,Merlot\n"Fine, ripe.",91,Syrah\nLoose, comma.,92,Syrah\n'
        '"Two "odd"\nlines.",93,Syrah\nvariety,points,description\nMalbec,94,Turned.\n'
        'Malbec,95,"Cut\nshor'
    )
    assert stored(corpora) == [
        ['"Stray.', 90, "Merlot"],
        ["Fine, ripe.", 91, "Syrah"],
        ["Turned.", 94, "Malbec"],
    ]
    assert {result.first_skipped[c].split(" of")[0]: n for c, n in result.skipped.items()} == {
        "line 4": 1,
        "line 5": 2,
        "line 7": 1,
    }


def test_a_stray_quote_does_not_swallow_a_row_that_has_no_score(corpora, add):
    result = add(HEADER + '"Big,90,Merlot\nA 12",,Syrah\n"A" 12" one,91,Syrah\nNo 2",92,Syrah\n')
    assert corpora.load("wine")["score"].tolist() == [90, 91, 92] and result.skipped.total() == 1


def test_a_quoted_text_whose_lines_resemble_rows_stays_whole(corpora, add):
    add('points,description,variety\n90,"Ripe, as in\n2019, and dry",Merlot\n')
    assert stored(corpora) == [["Ripe, as in 2019, and dry", 90, "Merlot"]]


def test_every_sheet_is_read_or_counted_and_merged_cells_hold_for_their_rows(corpora, add):
    first = [[], [None, *COLUMNS], [None, "Ripe.", 90, "Merlot"], [None, "Dry.", 88]]
    other = [["Notes", "Score", "Grape"], ["Thin.", 81, "Syrah"], ["Sour.", 80, "Syrah"]]
    last = [["Variety ", "POINTS", "Description"], [2019, 85, "Odd."]]
    result = add(workbook(lambda b: b["a"].merge_cells("D3:D4"), a=first, old=other, c=last))
    assert stored(corpora) == [
        ["Ripe.", 90, "Merlot"],
        ["Dry.", 88, "Merlot"],
        ["Odd.", 85, "2019"],
    ]
    [(cause, count)] = result.skipped.items()
    assert count == 2 and "sheet 'old'" in cause


def test_parquet_bytes_are_text_if_they_can_be(corpora, add):
    columns = {
        "description": ["Très sec.".encode(), "Très doux.".encode("cp1252")],
        "points": [90.0, 91.0],
        "variety": pa.array([b"Merlot"] * 2).dictionary_encode(),
        "photo": [b"\x89PNG", None],
    }
    assert add(parquet(columns)).skipped == {"description not plain UTF-8 text": 1}
    assert stored(corpora) == [["Très sec.", 90, "Merlot"]]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.text(max_size=9), max_size=5), st.sampled_from([None, 2]), st.booleans())
def test_a_json_list_is_read_across_its_chunks(texts, indent, escaped):
    rows = [{"description": text * 4000, "points": 90} for text in texts]
    file = io.StringIO(json.dumps(rows, indent=indent, ensure_ascii=escaped))
    assert [row.cells for row in read_json(file)] == rows
