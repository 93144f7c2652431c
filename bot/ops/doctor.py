"""`sommelier doctor`: tries each part of the set-up, and says how to mend what fails."""

import shutil
import stat
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from bot.config import Settings
from bot.learning.registry import ModelRegistry
from bot.ops.damage import damaged_files
from bot.ops.logs import describe
from bot.store.check import check_database
from bot.store.database import open_database
from bot.worker.local import connect_worker
from generation.errors import SommelierError
from generation.request.tasks import ReviewRequest
from generation.wine.corpus import DEFAULT_CORPUS

_LEAST_FREE_BYTES = 200e6


class Finding(NamedTuple):
    seen: str
    remedy: str | None = None
    """Only if something is wrong."""


type Check = Callable[[Settings], AsyncIterator[Finding]]


async def examine(settings: Settings) -> bool:
    """Prints as it goes. Returns whether all is well."""
    checks: dict[str, tuple[Check, str]] = {
        "Home": (_home, "Set SOMMELIER_HOME to a folder that you can write to."),
        "Database": (_database, "Check database.url, or put a copy of sommelier.db back."),
        "Files": (_files, "Check the permissions in the home folder."),
        "Worker": (_worker, "Check worker.url and SOMMELIER_WORKER__TOKEN, and the worker's log."),
        "Slack": (_slack, "Check the network, and copy the tokens again as docs/slack.md says."),
        "Discord": (_discord, "Check the network, and reset the token as docs/discord.md says."),
    }
    findings: list[Finding] = []
    for name, (check, remedy) in checks.items():
        async for finding in _survive(check, settings, remedy):
            # The worker's check meets the same damaged database and models again.
            if any(known.remedy and finding.seen.startswith(known.seen) for known in findings):
                continue
            print(f"{'✗' if finding.remedy else '✓'} {name}: {finding.seen}", flush=True)
            if finding.remedy:
                print(f"    {finding.remedy}", flush=True)
            findings.append(finding)
    return not any(finding.remedy for finding in findings)


async def _survive(check: Check, settings: Settings, remedy: str) -> AsyncIterator[Finding]:
    try:
        async for finding in check(settings):
            yield finding
    except Exception as error:
        yield Finding(str(error) if isinstance(error, SommelierError) else describe(error), remedy)


async def _home(settings: Settings) -> AsyncIterator[Finding]:
    free = shutil.disk_usage(settings.home).free
    yield Finding(
        f"{settings.home}, with {free / 1e9:.1f} GB free.",
        "Make room on that disk." if free < _LEAST_FREE_BYTES else None,
    )
    for path in (settings.home / name for name in ("sommelier.db", "people.key")):
        if path.exists() and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            yield Finding(f"{path.name} is not private.", f"Run: chmod 600 {path}")


async def _database(settings: Settings) -> AsyncIterator[Finding]:
    try:
        await check_database(settings)
        async with open_database(settings):
            yield Finding("sound, and up to date.")
    except SommelierError as error:
        yield _from_line(str(error), "Check database.url.")


async def _files(settings: Settings) -> AsyncIterator[Finding]:
    for line in (damage := damaged_files(settings)):
        yield _from_line(line)
    if not damage:
        yield Finding("the models and corpora here are sound.")


def _from_line(line: str, otherwise: str = "Run: sommelier models") -> Finding:
    """Of an error whose first sentence is the fault, and whose others are the remedy."""
    fault, _, remedy = line.partition(". ")
    return Finding(f"{fault}.", remedy) if remedy else Finding(line, otherwise)


async def _worker(settings: Settings) -> AsyncIterator[Finding]:
    async with connect_worker(settings) as worker:
        await worker.house_model()
        yield Finding("it answers.")
        async with open_database(settings) as database:
            registry = await ModelRegistry.open(database, worker)
            active, versions = await registry.active(), await registry.versions()
        faults = {version: entry for version, entry in versions.items() if isinstance(entry, str)}
        for version in set(active.values()) - set(versions):
            faults[version] = (
                f"It has no model {version}. Copy that folder there, or run: sommelier rollback"
            )
        for line in faults.values():
            yield _from_line(line)
        if (model := active[DEFAULT_CORPUS]) in faults:
            return
        review = await worker.write(model, ReviewRequest())
        runtime = await worker.runtime()
    if review.notice:
        remedy = "The worker needs to reach huggingface.co once, and 1.2 GB of memory."
        yield Finding(f"{model} cannot load GPT-2: {runtime.failure or runtime.summary}", remedy)
    else:
        yield Finding(f"{model} wrote a review in {review.seconds:.1f} s. {runtime.summary}")


async def _slack(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.uses_slack:
        yield Finding("not set up. See docs/slack.md if you want it.")
        return
    from bot.chat.slack.api import SlackApi
    from bot.chat.slack.chat import check_secrets
    from bot.chat.slack.manifest import OPTIONAL_SCOPES, SCOPES

    check_secrets(settings)
    api = SlackApi(settings)
    try:
        if settings.slack_bot_token:
            me = await api.check("SLACK_BOT_TOKEN", settings.slack_bot_token.get_secret_value())
            yield Finding(f"SLACK_BOT_TOKEN belongs to {me.get('team', me['team_id'])}.")
            granted = me.headers.get("x-oauth-scopes", "").replace(",", " ").split()
            then = "under OAuth & Permissions, and reinstall the app."
            if missing := [scope for scope in SCOPES if scope not in granted]:
                yield Finding(f"it lacks the scopes {', '.join(missing)}.", f"Add them {then}")
            for scope, loss in OPTIONAL_SCOPES.items():
                if scope not in granted:
                    yield Finding(f"{loss}. To change that, add the scope {scope} {then}")
            if "chat:write.public" in granted:
                yield Finding("chat:write.public hides votes from the bot.", f"Remove it {then}")
        if settings.slack_app_token:
            await api.check("SLACK_APP_TOKEN", settings.slack_app_token.get_secret_value())
            yield Finding("SLACK_APP_TOKEN opens Socket Mode.")
        else:
            address = f"{settings.slack.host}:{settings.slack.port}/slack/events"
            yield Finding(f"HTTP mode, on {address}. Only Slack can test the signing secret.")
    finally:
        await api.close()


async def _discord(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.discord_token:
        yield Finding("not set up. See docs/discord.md if you want it.")
        return
    from bot.chat.discord.chat import log_in, new_client
    from bot.chat.discord.permissions import INVITED

    async with new_client(settings) as client:
        await log_in(client, settings)
        assert client.application
        yield Finding(f"DISCORD_TOKEN belongs to {client.application.name}.")
        if client.application.interactions_endpoint_url:
            remedy = "Empty Interactions Endpoint URL in the developer portal."
            yield Finding("commands go to a web address, and never reach the bot.", remedy)
        invite = (
            f"https://discord.com/oauth2/authorize?client_id={client.application.id}"
            f"&scope=bot+applications.commands&permissions={INVITED.value}"
        )
        if [guild async for guild in client.fetch_guilds(limit=1)]:
            yield Finding(f"to add it to another server, open {invite}")
        else:
            yield Finding("the bot is in no server.", f"Invite it: {invite}")
