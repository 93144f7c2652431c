import csv
import io
import json

import pytest
from openpyxl import Workbook, load_workbook
from typer.testing import CliRunner

from bot.cli import app
from generation.artifacts.folder import HOUSE, ModelFolder
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.results import Review
from training.sheets.filling import fill
from training.sheets.saving import save, write_text

PARSER = Parser(ModelFolder(HOUSE).lexicon)


def echo(requests):
    """Stands in for the model, with a note that shows what it was asked."""
    for r in requests:
        text = f"{r.wine.subject}|{'+'.join(r.only)}|{r.most_words}|{r.longest}|{r.sentiment}"
        yield Review(text=text, tokens=1, variety="", sentiment=r.sentiment, points=90)


def filled(tmp_path, content):
    (file := tmp_path / "wines.csv").write_text(content, encoding="utf-8")
    write_text((table := fill(file, PARSER, echo)).sheets, out := io.StringIO())
    return list(csv.reader(io.StringIO(out.getvalue()), delimiter=table.sheets[0].separator))


def test_every_cell_comes_back_as_it_was_typed(tmp_path):
    assert filled(
        tmp_path,
        "Spring list\nSKU;Wine;Flavours;Note;Note;;Max words\n"
        '007;2019 Catena Malbec;"plum\ncocoa"; a;-5;x;35\n\n=1+1;Merlot;fig;;;;\n',
    ) == [
        ["Spring list"],
        ["SKU", "Wine", "Flavours", "Note", "Note", "", "Max words", "note 3", "reason", "remarks"],
        [
            *("007", "2019 Catena Malbec", "plum\ncocoa", " a", "-5", "x", "35"),
            *("Malbec|plum+cocoa|35|None|positive", "", ""),
        ],
        [""] * 10,
        [
            *("'=1+1", "Merlot", "fig", "", "", "", "", ""),
            "A faithful note takes 2 to 10 descriptors, with commas between them, and that is 1. "
            "For example: only plum, cocoa",
            "",
        ],
    ]


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("grape\tdescriptors\tlimit\nmalbec\tPlum; Fig\t160", "Malbec|plum+fig|None|160|positive"),
        (
            "Label,Tasting notes,Limit\nBarolo,tar and roses,under 30 words",
            "Nebbiolo|tar+roses|29|None|positive",
        ),
        (
            "Name,Varietal,Aroma 1,Aroma 2\nBad Dog No. 5,Merlot,plum,fig",
            "Merlot|plum+fig|None|None|positive",
        ),
        (
            "Wine Name,Keywords,Char limit,Mood\nMerlot,plum/fig,90.0,meh",
            "Merlot|plum+fig|None|90|neutral",
        ),
    ],
)
def test_columns_are_known_by_their_names(tmp_path, content, note):
    assert filled(tmp_path, content)[1][-3:-1] == [note, ""]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Merlot,plum, fig,35", "more cells than the header"),
        ("Zzyzx,plum/fig,35", "can't tell what wine"),
        (",plum/fig,35", "names no wine"),
        ("Merlot,plum/fig,tbd", "can't read the limit"),
        ("Merlot,plum/fig,-5", "can't read the limit"),
        ("Merlot,plum/fig/14% abv,35", "can't use “14% abv”"),
        ("Merlot,plum/oak/no oak,35", "both use"),
    ],
)
def test_a_row_that_cannot_be_read_gets_a_reason_and_keeps_its_cells(tmp_path, row, reason):
    _, bad, good = filled(tmp_path, f"wine,flavors,limit\n{row}\nSyrah,tar/ink,20\n")
    assert bad[:-3] == row.split(",") and reason in bad[-2]
    assert good[-3].startswith("Syrah|tar+ink|20")


@pytest.mark.parametrize(
    "cell",
    [
        *("Nose: plum. Palate: fig.", "Plum. Fig.", "1. plum 2. fig", "#plum #fig"),
        *("['plum', 'fig']", "Only plum and fig", "plum, no oak, fig"),
        *("<b>plum</b> &amp; fig", "<ul><li>plum</li><li>fig</li></ul>"),
    ],
)
def test_a_cell_lists_its_descriptors_in_any_manner(tmp_path, cell):
    assert filled(tmp_path, f'wine,flavours\nMerlot,"{cell}"')[1][2].startswith("Merlot|plum+fig|")


@pytest.mark.parametrize(
    ("column", "cell", "limits"),
    [
        ("Character limit (incl. spaces)", "90", "None|90"),
        ("Shelf talker max chars", "160", "None|160"),
        ("Word budget", "30-40", "40|None"),
        ("Limit", "1,000", "None|1000"),
        ("Limit", "20 to 30 words", "30|None"),
        ("Limit", "<160", "None|159"),
        ("Limit", "no limit", "None|None"),
        ("Max price", "30", "None|None"),
    ],
)
def test_a_limit_is_found_and_read(tmp_path, column, cell, limits):
    _, row = filled(tmp_path, f'wine,flavours,{column}\nMerlot,plum/fig,"{cell}"')
    assert row[3] == f"Merlot|plum+fig|{limits}|positive"


def test_it_says_which_columns_it_read(tmp_path):
    (file := tmp_path / "wines.csv").write_text(
        "Name,Grape,Nose,Finish\nBad Dog,Merlot,tar/fig,dry"
    )
    assert fill(file, PARSER, echo).notices == [
        "I read the wine from “Name” and “Grape”; descriptors from “Nose”."
    ]


def test_a_workbook_keeps_its_sheets_and_is_never_overwritten(tmp_path):
    book = Workbook()
    for row in (["Code", "Wine", "Descriptors"], [], ["007", "Merlot", "plum, fig"]):
        book.active.append(row)
    book.create_sheet("Stock").append([12, "=1+1"])
    book["Stock"]["B1"].data_type = "s"
    book.save(file := tmp_path / "wines.xlsx")
    save(table := fill(file, PARSER, echo), tmp_path / "notes.xlsx")
    wines, stock = load_workbook(tmp_path / "notes.xlsx")
    assert [cell.value for cell in wines[3]][:4] == [
        *("007", "Merlot", "plum, fig", "Merlot|plum+fig|None|None|positive")
    ]
    assert [(cell.value, cell.data_type) for cell in stock[1]] == [(12, "n"), ("=1+1", "s")]
    with pytest.raises(SommelierError, match="exists already"):
        save(table, file)


def test_the_command_writes_notes_and_reminds_of_the_licence_once(tmp_path):
    (file := tmp_path / "wines.csv").write_text(
        "wine,flavours,words\nMalbec,plum/cocoa,15\nSyrah,,\n"
    )
    done = CliRunner().invoke(app, ["pour", "--table", str(file), "--seed", "1", "--json"])
    malbec, syrah = map(json.loads, done.stdout.splitlines())
    assert "cocoa" in malbec["text"].lower() and malbec["row"]["words"] == "15"
    assert "descriptors" in syrah["error"] and done.exit_code == 1
    assert done.stderr.count("non-commercial") == 1
