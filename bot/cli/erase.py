"""Commands that erase what is stored about a workspace, or about everyone."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Config, print_rows, settings_for, whoami, with_database
from generation.errors import SommelierError

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncEngine

app = typer.Typer()

_UNDER_THE_KEY = "all votes, scores, members' notes, typed words and OAuth tokens"

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


@app.command()
def workspaces(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List the Slack workspaces and Discord servers that anything is stored about."""
    from bot.store.workspaces import post_counts

    counts = with_database(settings_for(context, config), post_counts)
    rows: list[dict[str, str | float | None]] = [
        {"platform": platform, "workspace": id, "posts": posts}
        for (platform, id), posts in counts.items()
    ]
    if rows:
        print_rows(rows, as_json)
    elif not as_json:
        print("Nothing is stored about any workspace.")


@app.command()
def forget_workspace(
    context: typer.Context,
    platform: Annotated[str, typer.Argument(help="slack, discord or console.")],
    workspace: Annotated[str, typer.Argument(help="Its id, as `workspaces` lists it.")] = "",
    yes: Yes = False,
    config: Config = None,
) -> None:
    """Erase all that is stored about a workspace, at once. The bot may be running."""
    from bot.store import erasure
    from bot.store.audit import audit
    from bot.store.workspaces import post_counts

    settings, name = settings_for(context, config), f"{platform} {workspace}".strip()
    if (posts := with_database(settings, post_counts).get((platform, workspace))) is None:
        raise SommelierError(f"Nothing is stored about {name}. Try: sommelier workspaces")
    _confirm(yes, f"Erase all about {name}, with its {posts:,} posts, for good?")

    async def erase(database: AsyncEngine) -> None:
        await erasure.forget_workspace(database, platform, workspace)
        await audit(database, whoami(), f"erased a {platform} workspace")

    with_database(settings, erase)
    print(f"Erased {name}.")


@app.command()
def new_key(context: typer.Context, yes: Yes = False, config: Config = None) -> None:
    """Start again after people.key is lost. Erases votes, notes, typed words and OAuth tokens."""
    import asyncio

    from bot.store import people
    from bot.store.audit import audit
    from bot.store.database import open_database
    from bot.store.erasure import forget_everyone

    settings = settings_for(context, config)

    async def replace_key() -> None:
        async with open_database(settings, as_bot=True) as database:
            try:
                await people.check_key(database, settings.home)
            except SommelierError:
                _confirm(yes, f"Erase {_UNDER_THE_KEY}, and make a new key?")
            else:
                raise SommelierError("This database has not lost its key, so nothing is erased.")
            await forget_everyone(database)
            await people.new_key(database, settings.home)
            await audit(database, whoami(), "made a new key")

    asyncio.run(replace_key())
    print(f"Erased {_UNDER_THE_KEY}, and made a new people.key.")


def _confirm(yes: bool, question: str) -> None:
    import sys

    if not (yes or (sys.stdin.isatty() and typer.confirm(question))):
        raise SommelierError("Nothing is erased. To go ahead, add --yes.")
