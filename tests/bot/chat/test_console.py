"""Buttons, forms and files in the console."""

import asyncio
import re
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from bot import app
from bot.chat import console
from bot.commands.router import Router
from tests.support.embedded import EchoWorker, settings_for


@pytest.fixture
def session(tmp_path, monkeypatch, capsys):
    async def run(*typed, form=None):
        async def lines():
            for line in typed:
                yield line

        async def fill_in(_):
            return form

        for name in ("_piped_lines", "_typed_lines"):
            monkeypatch.setattr(console, name, lines)
        monkeypatch.setattr(console, "fill_in", fill_in)
        monkeypatch.setattr(sys.stdin, "isatty", lambda: form is not None)
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        async with AsyncExitStack() as stack:
            bot = await app.assemble(settings_for(tmp_path), stack, None, EchoWorker())
            chat = console.ConsoleChat(Router(bot), bot)
            (await bot.dispatcher.resume(chat, lambda: None))()
            await chat.listen()
        return capsys.readouterr().out

    return run


async def test_a_button_is_pressed_by_its_number_or_at_once_by_its_label(session):
    said = await session("help", "games", "merlot or riesling", "2", "+1", "1")
    assert "[3] Games" in said and "/sommelier duel" in said
    assert "[1] Riesling  [2] Merlot" in said
    assert re.search(r"Merlot · .*Noted: 👍.*Riesling · ", said, re.DOTALL)


async def test_a_label_that_is_typed_later_is_a_request_again(session):
    said = await session("duel merlot", "top", "b")
    assert "[1] A  [2] B" in said and "You chose" not in said


async def test_a_form_is_asked_of_a_person_but_never_eats_a_scripts_lines(session):
    assert "no notes" in await session("note", "notes")
    said = await session("note", "notes export", form={"label": "Fino", "text": "Dry. 90 points"})
    saved = Path(re.search(r"Saved as (.+)", said)[1])
    assert b"Fino" in await asyncio.to_thread(saved.read_bytes)
