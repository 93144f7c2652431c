"""From someone's own table to a voice in the chat, a report and a download."""

import asyncio
import hashlib
import io
import zipfile

from aiohttp import web
from aiohttp.test_utils import TestServer

from generation.text.headlines import as_title, shortened
from tests.support.cellar import kaggle_rows
from tests.support.home import json_lines, sommelier


def test_a_mapped_table_becomes_a_voice_beside_the_wine(home, tiny_base, tiny_model):
    (home / "bot.toml").write_text('[corpora.jams]\ntext = "Our Notes"\nscore = "Stars"')
    rows = kaggle_rows(400)
    rows = rows.assign(
        **{"Our Notes": rows["description"], "Stars": 1 + (rows["points"] - 80) // 5}
    )
    sommelier("data", "add", "-", "--corpus", "jams", stdin=rows[["Our Notes", "Stars"]].to_csv())
    assert "it is the first" in sommelier("train", "--corpus", "jams", "--base", tiny_base).stdout

    done = sommelier(
        "run", stdin="Jams plum 1 star\n+1\nkinder\njams fig 9 stars\nhelp\nmerlot markov\n"
    )
    jam, kinder, wine = json_lines(sommelier("export"))
    assert "plum" in jam["text"].lower() and "Review · 1 star · with plum" in done.stdout
    assert (jam["points"], jam["sentiment"], kinder["points"]) == (1, "negative", 2)
    assert jam["model"] == kinder["model"] != wine["model"] == tiny_model.version
    assert "Stars run from 1 to 5" in done.stdout and "/sommelier jams WORDS" in done.stdout
    assert json_lines(sommelier("export", "--format", "kto")) == []
    lines = json_lines(
        sommelier("pour", "--requests", "-", "--json", stdin="markov\njams markov 5 stars")
    )
    assert [line["model"] for line in lines] == [wine["model"], jam["model"]]
    assert sommelier("models").stdout.count("* ") == 2


def test_a_headline_is_cut_by_phrases_and_given_capitals():
    sentence = "Quiet loft in the city, pool and gym, free parking. Book now."
    assert as_title(shortened(sentence, 40)) == "Quiet Loft in the City, Pool and Gym"


def test_the_report_stands_alone_and_keeps_text_as_text(tmp_path):
    rows = kaggle_rows(400).assign(taster_name="<script>alert($x^$)</script>")
    sommelier("data", "add", "-", stdin=rows.to_csv(), SOMMELIER_HOME=tmp_path)
    page = sommelier("report", "-", SOMMELIER_HOME=tmp_path).stdout
    for title in (
        "Prices by country",
        "by taster name",
        "Missing values",
        "confusion",
        "Training curve",
    ):
        assert title in page
    assert "<script" not in page and "http://" not in page and "https://" not in page


async def test_a_download_is_verified_before_it_is_added(home):
    table, archive = kaggle_rows(25).to_csv().encode(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("winemag-data-130k-v2.csv", table)

    async def serve(_):
        return web.Response(body=archive.getvalue())

    app = web.Application()
    app.router.add_get("/wine", serve)
    async with TestServer(app, host="127.0.0.1") as server:

        def fetch(path, *more, ok=False):
            url = server.make_url(path)
            return asyncio.to_thread(sommelier, "data", "fetch", "--url", url, *more, ok=ok)

        assert "404" in (await fetch("/gone")).stderr
        assert "not the expected file" in (await fetch("/wine")).stderr
        assert not (home / "corpora").exists()
        done = await fetch("/wine", "--sha256", hashlib.sha256(table).hexdigest(), ok=True)
    assert "Added 25 rows" in done.stdout and "Downloading: 100%" in done.stderr
