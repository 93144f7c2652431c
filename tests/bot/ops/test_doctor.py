import asyncio

from tests.support.discord import FakeDiscord
from tests.support.home import sommelier
from tests.support.slack import FakeSlack


async def doctor(ok, *platforms, **more):
    environment = {name: value for p in platforms for name, value in p.environment.items()}
    return (await asyncio.to_thread(sommelier, "doctor", ok=ok, **environment | more)).stdout


async def test_a_good_set_up_passes(home):
    (home / "sommelier.db").chmod(0o600)
    async with FakeSlack() as slack, FakeDiscord() as discord:
        said = await doctor(True, slack, discord)
    for finding in ("wrote a review", "Tasting Room", "Socket Mode", "client_id=900&"):
        assert finding in said
    assert "✗" not in said


async def test_each_fault_comes_with_its_remedy(home):
    (home / "sommelier.db").write_bytes(b"not a database" * 100)
    (home / "sommelier.db").chmod(0o644)
    async with FakeSlack() as slack, FakeDiscord() as discord:
        slack.scopes, discord.guilds = "commands,chat:write.public", []
        discord.endpoint_url = "https://a.invalid"
        said = await doctor(False, slack, discord, SLACK_APP_TOKEN="wrong")
    for remedy in (
        *("chmod 600", "sommelier.db is damaged", "lacks the scopes chat:write, channels:join"),
        *("Remove it under OAuth", "refused SLACK_APP_TOKEN", "Endpoint URL", "Invite it: https"),
    ):
        assert remedy in said
