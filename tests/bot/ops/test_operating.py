"""What whoever runs it relies on: a worker elsewhere, monitoring, and backups."""

import asyncio
import json
import socket
import subprocess

import aiohttp
import pytest
from aiohttp.test_utils import TestServer

from bot.config import load_settings
from bot.worker.server import worker_app
from tests.support.databases import KINDS, new_database
from tests.support.home import eventually, json_lines, sommelier
from tests.support.running import running_bot
from tests.support.slack import FakeSlack
from tests.support.voters import crowd_with, store_rated


def run(*arguments, **settings):
    return asyncio.to_thread(sommelier, *arguments, **settings)


@pytest.mark.parametrize("kind", KINDS)
async def test_a_running_bot_is_watched_backed_up_and_restored(kind, home, tmp_path, tiny_model):
    database = {"SOMMELIER_DATABASE__URL": new_database(kind, tmp_path)}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "bot.toml").write_text(f"[monitoring]\nport = {port}\njson_logs = true")
    await run("rollback", tiny_model.version, **database)
    async with (
        FakeSlack() as slack,
        running_bot(home, slack, **database),
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as web,
    ):
        await slack.command("merlot markov", "C1", "UANNE")
        message = await slack.review_in("C1", 0)
        await slack.react(message, "+1", "UANNE")
        async with asyncio.timeout(60):
            while 'thumb="up"} 1.0' not in (metrics := await (await web.get("/metrics")).text()):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        assert (
            f'sommelier_active_model{{corpus="wine",model="{tiny_model.version}"}} 1.0' in metrics
        )
        assert 'sommelier_request_seconds_count{engine="markov",outcome="delivered"} 1.0' in metrics
        assert "sommelier_queue_depth 0.0" in metrics
        assert await (await web.get("/healthz")).json() == {"database": True, "worker": True}
        for private in ("top", "stats"):
            assert "👍 1" in json.dumps(
                await slack.command(private, "C1", "UANNE"), ensure_ascii=False
            )
        elsewhere = {"SOMMELIER_HOME": home if kind == "sqlite" else tmp_path / "other"}
        assert "already running" in (await run("run", ok=False, **database, **elsewhere)).stderr
        assert "leaves out" in (await run("backup", tmp_path / "copy", **database)).stdout
        await eventually(lambda: "delivered" in (home / "log").read_text())
    logged = [json.loads(line) for line in (home / "log").read_text().splitlines()]
    assert [line["engine"] for line in logged if "request" in line] == ["markov"]

    restored = {"SOMMELIER_HOME": tmp_path / "copy"}
    if kind == "postgresql":
        url = restored["SOMMELIER_DATABASE__URL"] = new_database(kind, tmp_path)
        command = ["pg_restore", "--dbname", url, tmp_path / "copy" / "sommelier.dump"]
        await asyncio.to_thread(subprocess.run, command, check=True)
    assert (tmp_path / "copy" / "people.key").read_text() == (home / "people.key").read_text()
    await run("run", stdin="merlot markov\n+1\nforget-me\nretrain\nstatus\n", **restored)
    rows = json_lines(await run("export", **restored))
    assert [(row["up"], row["model"]) for row in rows] == [
        (1, tiny_model.version),
        (0, tiny_model.version),
    ]
    assert "exists" in (await run("backup", tmp_path / "copy", ok=False)).stderr


async def test_a_bot_with_no_models_retrains_and_rolls_back_on_a_worker_elsewhere(
    home, tmp_path, tiny_model, tiny_reviews, monkeypatch
):
    monkeypatch.setenv("SOMMELIER_WORKER__TOKEN", "shared")
    async with TestServer(worker_app(load_settings()), host="127.0.0.1") as server:
        bot = {"SOMMELIER_HOME": tmp_path / "bot", "SOMMELIER_WORKER__URL": server.make_url("/")}
        await run("rollback", tiny_model.version, **bot)
        await store_rated(tmp_path / "bot", tiny_reviews, crowd_with(lambda t: "quince" in t))
        (result,) = json_lines(await run("retrain", "--json", **bot))
        assert result["promoted"], result["reason"]
        assert (home / "models" / result["model"]).exists()
        assert f"* {result['model']}" in (await run("models", **bot)).stdout
        assert tiny_model.version in (await run("rollback", **bot)).stdout
        async with aiohttp.ClientSession(server.make_url("/")) as web:
            assert [(await web.get(path)).status for path in ("/healthz", "/models")] == [200, 401]
    assert not (tmp_path / "bot" / "models").exists()


def test_a_backup_of_the_wrong_home_is_refused(tmp_path):
    done = sommelier("backup", tmp_path / "copy", ok=False, SOMMELIER_HOME=tmp_path / "typo")
    assert "no database" in done.stderr and not (tmp_path / "copy").exists()
