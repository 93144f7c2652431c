"""A consistent copy of what is stored, laid out as a home folder, taken while the bot runs."""

import asyncio
import shutil
from pathlib import Path

from bot.config import Settings
from bot.ops.damage import damaged_files
from bot.ops.leftovers import backup_draft
from bot.store.check import check_database
from bot.store.database import database_url
from bot.store.files import copy_database
from generation.artifacts.writes import writing_to
from generation.errors import SommelierError

_UNFINISHED = shutil.ignore_patterns(".*", "*.draft", "*.lock", "tmp????????")


def back_up(settings: Settings, target: Path) -> list[str]:
    """Returns what it leaves out. The folder appears only once it is whole."""
    if target.exists():
        raise SommelierError(f"{target} exists. Name a new folder.")
    if any(
        target.resolve().is_relative_to(f.resolve())
        for f in (settings.home / "models", settings.corpus_folder)
    ):
        raise SommelierError("A backup cannot go inside a folder that it copies.")
    damage = damaged_files(settings)
    try:
        # A worker may be given the bot's database.url, but the key is in the bot's home folder.
        has_run_a_bot = any((settings.home / name).exists() for name in ("run.lock", "people.key"))
        asyncio.run(check_database(settings, with_key=has_run_a_bot or not settings.database.url))
    except SommelierError as error:
        damage.append(str(error))
    if damage:
        raise SommelierError(f"No backup was made. {' '.join(damage)}")
    with writing_to(target), backup_draft(target, settings.home) as copy:
        # The database first: models never change or go, so all that it names are still there.
        if has_database := not _is_only_a_worker(settings):
            copy_database(database_url(settings), copy)
        for name in ("people.key", "bot.toml", "models", "corpora", "dials"):
            if (source := settings.home / name).is_dir():
                shutil.copytree(source, copy / name, ignore=_UNFINISHED)
            elif source.exists():
                shutil.copy(source, copy)
    return [
        "tokens in the environment or .env, and any bot.toml outside the home folder",
        "checkpoints of unfinished training, and GPT-2 itself, which is downloaded again",
        *["the models and corpora of the worker at worker.url"] * bool(settings.worker.url),
        *["the database, since this home folder has none"] * (not has_database),
    ]


def _is_only_a_worker(settings: Settings) -> bool:
    has_a_bot = any((settings.home / name).exists() for name in ("sommelier.db", "people.key"))
    return bool(settings.model_store.versions()) and not (has_a_bot or settings.database.url)
