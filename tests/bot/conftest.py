import asyncio

import pytest
import pytest_asyncio

from tests.support.discord import FakeDiscord
from tests.support.home import eventually, json_lines, make_home, query, sommelier
from tests.support.running import running_bot
from tests.support.slack import FakeSlack


class Live:
    def __init__(self, home, slack, discord):
        self.home, self.slack, self.discord = home, slack, discord

    def stored(self, message):
        sql = (
            "SELECT requests.*, reviews.*, requests.id, address FROM requests LEFT JOIN reviews "
            "USING (id) JOIN posts ON post = posts.id WHERE message = ?"
        )
        (row,) = query(self.home, sql, message.get("ts") or message["id"])
        return row

    async def counts(self, message, up, down):
        sql = "SELECT 1 FROM standings WHERE id = ? AND up = ? AND down = ?"
        await eventually(lambda: query(self.home, sql, self.stored(message)["id"], up, down))

    async def exported(self, message):
        done = await asyncio.to_thread(sommelier, "export", SOMMELIER_HOME=self.home)
        return next(row for row in json_lines(done) if row["id"] == self.stored(message)["id"])


@pytest.fixture
def no_grace(monkeypatch):
    """A workspace that removes the bot is erased at once."""
    monkeypatch.setenv("SOMMELIER_PRIVACY__GRACE_DAYS", "0")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def live(tmp_path_factory, tiny_model):
    """One bot process for a module's tests, against both platforms on loopback."""
    home = make_home(tmp_path_factory.mktemp("live"), tiny_model)
    (home / "bot.toml").write_text(
        "[limits]\nper_user_per_minute = 40\n"
        "[access]\nblocked_users = ['UBLOCKED', 666]\nadmins = ['UOPERATOR']"
    )
    async with FakeSlack() as slack, FakeDiscord() as discord, running_bot(home, slack, discord):
        yield Live(home, slack, discord)
