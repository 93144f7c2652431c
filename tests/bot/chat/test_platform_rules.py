"""Slack's Enterprise Grid, and Discord's kinds of install and limit on sign-ins."""

import time
from types import SimpleNamespace

import pytest

from bot.chat.discord import sign_ins
from bot.store.database import open_database
from bot.store.facts import fact, set_fact
from tests.support.discord import FakeDiscord
from tests.support.embedded import embedded_bot, settings_for
from tests.support.slack import FakeSlack

GRID = {
    "UNOTEAM": ({"is_admin": True, "enterprise_user": {"teams": ["T1", "T2"]}}, True),
    "UMOVED": ({"team_id": "T2", "is_owner": True, "enterprise_user": {"teams": ["T1"]}}, True),
    "UORG": ({"is_admin": False, "enterprise_user": {"is_owner": True, "teams": ["T1"]}}, True),
    "UMEMBER": ({"is_admin": False, "enterprise_user": {"teams": ["T1"]}}, False),
    "UOUTSIDE": ({"is_admin": True, "enterprise_user": {"is_admin": True, "teams": ["T9"]}}, False),
    "UNOWHERE": ({"is_admin": True}, False),
}


async def test_admins_on_enterprise_grid_are_admins_of_their_own_workspaces(tmp_path):
    async with FakeSlack() as slack, embedded_bot(tmp_path, slack):
        for user, (record, is_admin) in GRID.items():
            slack.users[user] = record
            said = (await slack.command("cancel", "C1", user))["text"]
            assert (user, said == "No retrain is running.") == (user, is_admin)


async def test_user_install_appears_when_it_is_switched_on_later(tmp_path):
    async with FakeDiscord() as discord:
        for installs, contexts in ([0], [0, 1]), ([0, 1], [0, 1, 2]), ([0], [0, 1]):
            discord.installs = installs
            async with embedded_bot(tmp_path, discord):
                synced = [(c["integration_types"], c["contexts"]) for c in discord.commands]
                assert synced == [(installs, contexts)] * max(2, len(synced))
            await discord.drop_socket()


async def test_a_crash_loop_cannot_use_up_a_days_sign_ins(tmp_path, monkeypatch):
    clock, facts, signed_in = SimpleNamespace(now=1e9), {}, []

    async def sleep(seconds):
        clock.now += seconds

    async def remember(_, name, value=None):
        facts[name] = value or facts.get(name)
        return facts[name]

    monkeypatch.setattr(sign_ins, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(sign_ins, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(sign_ins, "fact", remember)
    monkeypatch.setattr(sign_ins, "set_fact", remember)
    while clock.now < 1e9 + 86400:
        await sign_ins.take_sign_in(None)
        signed_in.append(clock.now - 1e9)
        clock.now += 3
    assert 900 < len(signed_in) < 1000
    assert signed_in[:100] == list(range(0, 300, 3))


@pytest.mark.parametrize("wait", [0, 1.5])
async def test_each_sign_in_is_counted_in_the_database_and_waited_for(tmp_path, wait):
    async with open_database(settings_for(tmp_path)) as database:
        began = time.time()
        await set_fact(database, "discord sign-ins", str(began + 9900 + wait))
    async with FakeDiscord() as discord, embedded_bot(tmp_path, discord) as bot:
        assert time.time() >= began + wait
        full_at = float(await fact(bot.database, "discord sign-ins"))
        assert full_at == pytest.approx(began + 10_000 + wait, abs=1e-3)
