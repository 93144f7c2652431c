"""A home folder that release 0.2.1 wrote, with the messages that it had posted."""

import json
import re
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command as alembic
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, text

from bot.store.audit import latest_entries
from bot.store.check import check_database
from bot.store.rated import reviews_with_votes
from bot.store.standings import tallies_of
from generation.errors import SommelierError
from tests.support.databases import KINDS, new_database
from tests.support.discord import FakeDiscord
from tests.support.embedded import embedded_bot, settings_for
from tests.support.home import eventually, query, stored_bytes
from tests.support.running import running_bot
from tests.support.slack import FakeSlack

RELEASED = Path(__file__).with_name("release_0_2_1")


def unpack(home, slack, discord, model="house-0"):
    """Discord has forgotten its reply tokens, as it does after 15 minutes."""
    home.mkdir(exist_ok=True)
    shutil.copy(RELEASED / "key.txt", home / "people.key")
    dump = (RELEASED / "sommelier.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(home / "sommelier.db")) as database:
        database.executescript(dump.replace("MODEL", model).replace("SLACK_URL", slack.url))
    for line in (RELEASED / "messages.jsonl").read_text(encoding="utf-8").splitlines():
        where, message = json.loads(line)
        held = message.get("thumbs", ())
        thumbs = {key if where == "slack" else tuple(key): set(users) for key, users in held}
        shown = {"slack": slack.messages, "direct": slack.responses, "discord": discord.messages}
        channel = message.get("channel") or message["channel_id"]
        shown[where][channel].append(message | {"thumbs": defaultdict(set, thumbs)})
    for row in query(home, "SELECT * FROM requests WHERE platform = 'slack' AND state = 'queued'"):
        key = json.loads(row["address"])["response_url"].rpartition("/")[2]
        slack._reply_addresses[key] = row["channel"], row["workspace"], None
    slack.ids, discord.ids = (iter(range(2 * 10**17 + 1000, 3 * 10**17)) for _ in range(2))


def move_to_postgresql(home, url):
    source = create_engine(f"sqlite:///{home}/sommelier.db")
    target = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", "migrations:.")
        alembic.upgrade(config, "0003")
        (schema := MetaData()).reflect(new)
        for table in schema.sorted_tables:
            if table.name != "alembic_version":
                for row in old.execute(table.select()).mappings().all():
                    new.execute(table.insert(), {k: v for k, v in row.items() if v is not None})
        for name in ("requests", "activations", "deeds"):
            new.execute(text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))
    source.dispose()
    target.dispose()


async def test_the_real_bot_finishes_what_was_queued_and_reports_the_retrain(tmp_path, tiny_model):
    version = settings_for(tmp_path).model_store.add(tiny_model.path, "wine").version
    async with FakeSlack() as slack, FakeDiscord() as discord:
        unpack(tmp_path, slack, discord, version)
        async with running_bot(tmp_path, slack, discord):
            await slack.review_in("CFLIGHT", 2), await discord.review_in("2", 2)
            (direct,) = await eventually(lambda: slack.responses["DWAITING"])
            await eventually(lambda: "stays active" in slack.messages["CRETRAIN"][0]["text"])
            status = (await slack.command("status", "C1", "UADMIN"))["text"]
    for flight in slack.messages["CFLIGHT"], discord.messages["2"]:
        assert sorted(re.findall(r"Take (\d)", str(flight))) == ["1", "2", "3"]
    assert (direct["response_type"], "with fig" in str(direct["blocks"])) == ("in_channel", True)
    assert status.index("started a retrain") < status.index("agreed to train")
    states = query(tmp_path, "SELECT state, destination FROM retrains ORDER BY name")
    assert [tuple(row.values()) for row in states] == [("rejected", None), ("failed", None)]
    assert not query(tmp_path, "SELECT 1 FROM posts WHERE address IS NOT NULL")


@pytest.mark.parametrize("kind", KINDS)
async def test_it_opens_whole_and_its_buttons_and_people_are_still_known(tmp_path, kind):
    variables = (
        {} if kind == "sqlite" else {"SOMMELIER_DATABASE__URL": new_database(kind, tmp_path)}
    )
    async with FakeSlack() as slack, FakeDiscord() as discord:
        unpack(tmp_path, slack, discord)
        before = query(tmp_path, "SELECT id, text FROM reviews WHERE id != 5")
        if variables:
            move_to_postgresql(tmp_path, *variables.values())
        await check_database(settings_for(tmp_path, **variables))
        async with embedded_bot(tmp_path, slack, discord, **variables) as bot:
            await slack.review_in("CFLIGHT", 2), await discord.review_in("2", 2)
            await bot.dispatcher.drain()
            rows = [row async for row in reviews_with_votes(bot.database)]
            assert [{"id": row["id"], "text": row["text"]} for row in rows[:6]] == before
            assert [row["id"] for row in rows[6:]] == list(range(9, 16))
            votes = {row["id"]: (row["up"], row["down"]) for row in rows if row["up"] + row["down"]}
            assert votes == {1: (2, 0), 7: (1, 0), 8: (0, 1)}
            assert sum(tally.up for tally in await tallies_of(bot.database, ("slack", "T1"))) == 3
            assert await bot.retraining.slack.usable_workspace() == "T1"
            assert len(await latest_entries(bot.database, 9)) == 2

            await slack.press(slack.messages["CTYPED"][0], "Another", "UBEN")
            assert "My divorce is" in (await slack.review_in("CTYPED", 1))["text"]
            await discord.press(discord.messages["1"][0], "Kinder")
            assert "87 points" in (await discord.review_in("1", 1))["embeds"][0]["title"]
            await slack.press(slack.responses["DDIRECT"][0], "👎", "UBEN")
            await eventually(lambda: "Noted" in slack.responses["DDIRECT"][-1]["text"])
            await slack.press(slack.messages["CFORGOTTEN"][0], "Remove", "UCAT")
            await eventually(lambda: not slack.messages["CFORGOTTEN"])

            await slack.command("forget-me", "C9", "UANNE")
            rows = [row async for row in reviews_with_votes(bot.database)]
            assert [(row["up"], row["down"]) for row in rows[:3]] == [(1, 0), (0, 0), (0, 1)]
    await check_database(settings_for(tmp_path, **variables))
    assert variables or not any(word in stored_bytes(tmp_path) for word in (b"divorce", b"merger"))


async def test_an_old_button_whose_id_a_restore_gave_to_a_stranger_does_nothing(tmp_path):
    """Each message here was posted before a restore, and its row is now another review's."""
    async with FakeSlack() as slack, FakeDiscord() as discord:
        unpack(tmp_path, slack, discord)
        typed = slack.messages["CTYPED"][0] | {"ts": "1799999999.000001"}
        direct = json.loads(json.dumps(slack.responses["DDIRECT"].pop()))
        direct["blocks"][1]["text"]["text"] = "Another review altogether."
        async with embedded_bot(tmp_path, slack, discord):
            for message, label in (typed, "Another"), (typed, "Remove"), (direct, "👎"):
                await slack.press(message, label, "UANNE")
                (said,) = await eventually(lambda: slack.responses[message["channel"]])  # noqa: B023
                assert "no longer have" in said["text"] or "Only the person" in said["text"]
                slack.responses.clear()
            answer = await discord.press(discord.messages["1"][0] | {"id": "99"}, "Another")
            assert "no longer have" in str(answer)


async def test_its_key_is_never_replaced(tmp_path):
    async with FakeSlack() as slack, FakeDiscord() as discord:
        unpack(tmp_path, slack, discord)
        (tmp_path / "people.key").unlink()
        with pytest.raises(SommelierError, match=r"people\.key is missing"):
            async with embedded_bot(tmp_path, slack):
                pass
