"""`dial`, `--strength` and `--trace`, in this process."""

import json

import pytest
from typer.testing import CliRunner

from bot.cli import app
from generation.request.tasks import REQUEST
from sommelier import Sommelier
from tests.support.embedded import EchoWorker, room_in


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, [*map(str, arguments)], stdin, catch_exceptions=False)


def records(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


@pytest.fixture
def woods(home, monkeypatch):
    monkeypatch.setattr("bot.ops.logs.configure_logging", lambda _: None)
    (home / "woods.txt").write_text("Pine\r\n\r\nmoss\r\n")
    assert "2 words" in run("dial", "add", "Woods", "--words", home / "woods.txt").stdout


def test_a_dial_is_listed_backed_up_and_removed(woods, home, tmp_path):
    listed = {row["name"]: row for row in records("dial", "list")}
    assert listed["woods"]["words"] == "pine, moss" and listed["oaky"]["owner"] == "house"
    records("pour", "merlot", "markov")
    run("backup", tmp_path / "copy")
    assert (tmp_path / "copy/dials/woods.json").exists()
    run("dial", "remove", "woods")
    assert "woods" not in run("dial", "list").stdout


def test_a_damaged_dial_hinders_no_other(woods, home):
    (home / "dials/torn.json").write_text("{")
    done = run("dial", "list")
    assert done.exit_code == 1 and "woods" in done.stdout
    assert run("dial", "remove", "torn").exit_code == 0


async def test_a_running_bot_sends_an_operators_new_dial_to_its_worker(tmp_path, monkeypatch):
    received, write = [], EchoWorker.write

    def over_the_wire(worker, model, request):
        received.append(REQUEST.validate_json(request.model_dump_json()))
        return write(worker, model, request)

    monkeypatch.setattr(EchoWorker, "write", over_the_wire)
    async with room_in(tmp_path) as room:
        made = Sommelier(home=tmp_path).add_dial("woods", words=["pine"], keep=True)
        await room.say("merlot more woods")
        assert "more woods" in room.latest.title
        await room.press(room.latest, "Harsher")
        assert [request.dials[0].dial for request in received] == [made.dial] * 2
        assert "woods" in (await room.say("help dials"))[0]


def test_a_trace_has_the_same_note_and_no_shift_at_strength_0(woods):
    asked = ("pour", "merlot", "more", "woods", "--seed", 1)
    (plain,), (traced,) = records(*asked), records(*asked, "--trace")
    (off,) = records(*asked, "--trace", "--strength", 0)
    assert plain["text"] == traced["text"] and "trace" not in plain
    assert traced["unsteered"] == off["text"] != traced["text"]
    assert max(token["shift"] for token in traced["trace"]) > 0
    assert {token["shift"] for token in off["trace"]} == {0}
    assert "Unsteered" in run(*asked, "--trace").stdout
