"""A file that would cost too much is refused, by the limit that it breaks."""

import gzip
import json
import zipfile
from compression import zstd
from io import BytesIO

import pyarrow as pa
import pytest

from generation.errors import SommelierError
from tests.training.data.test_tables import COLUMNS, HEADER, parquet, workbook, zipped

MANY = [f"c{n}" for n in range(1001)]
ROW = {"description": "Ripe.", "points": 90, "variety": "Merlot"}


def with_far_cell():
    with zipfile.ZipFile(BytesIO(workbook(a=[COLUMNS, list(ROW.values())]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    name = "xl/worksheets/sheet2.xml"
    return zipped(parts | {name: parts[name].replace(b"</sheetData>", far)})


def repeated(text, count):
    column = pa.DictionaryArray.from_arrays(pa.array([0] * count), [text])
    return parquet({"description": column, "points": [90] * count, "variety": ["a"] * count})


BOMBS = {
    "long line": (lambda: HEADER + "a" * 6_000_000, "5,000,000 characters"),
    "wide csv": (lambda: ",".join(COLUMNS + MANY), "1,000 columns"),
    "wide row": (lambda: json.dumps([ROW | dict.fromkeys(MANY)]), "1,000 columns"),
    "new key a row": (lambda: json.dumps([ROW | {key: 1} for key in MANY]), "1,000 columns"),
    "long item": (lambda: json.dumps([{"a": [0] * 4_000_000}]), "5,000,000 characters"),
    "many values": (lambda: '{"rows": [' + "{}," * 3_000_000, "5,000,000 values"),
    "deep json": (lambda: '[{"a":' + "[" * 1_000_000, "memory"),
    "gzip": (lambda: gzip.compress(b"\n" * 1_000_000) * 2000, "200 times"),
    "zstd": (lambda: zstd.compress(b"Ripe.,90,Merlot\n" * 100_000) * 2000, "200 times"),
    "zip": (lambda: zipped({"a.csv": "\n" * 20_000_000}), "200 times"),
    "xlsx": (lambda: zipped({"xl/workbook.xml": " " * 20_000_000}), "200 times"),
    "wide sheet": (lambda: workbook(a=[COLUMNS + MANY]), "1,000 columns"),
    "far cell": (with_far_cell, "limit"),
    "wide parquet": (lambda: parquet({name: [1] for name in MANY}), "1,000 columns"),
    "empty parquet": (lambda: parquet({"description": pa.nulls(5_000_000, "string")}), "200 times"),
    "repeated cell": (lambda: repeated("a" * 10_000, 3000), "200 times"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused(corpora, add, name):
    make, limit = BOMBS[name]
    with pytest.raises(SommelierError, match=f"Cannot read .*{limit}"):
        add(make())
    assert corpora.names() == []
