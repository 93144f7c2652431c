"""Removes what killed commands left behind. Work that is under way holds a lock, and is spared."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bot.config import Settings
from bot.worker.runs import Runs
from training.core.files import sweep_workspaces
from training.data.corpus import Corpora
from training.data.fetch import sweep_download

_LOCK, _LINK_TO_DRAFT, _DRAFT_PREFIX = "backup.lock", "backup.unfinished", ".sommelier-backup-"


def sweep(settings: Settings) -> None:
    for remove in (
        settings.model_store.remove_unfinished,
        Corpora(settings.corpus_folder).sweep,
        lambda: sweep_download(settings.home),
        Runs(settings).sweep,
        lambda: sweep_workspaces(settings.runs),
        lambda: _remove_unfinished_backup(settings.home),
    ):
        with suppress(OSError):  # whatever it cannot remove now is no reason to refuse a command
            remove()


def _remove_unfinished_backup(home: Path) -> None:
    if (home / _LINK_TO_DRAFT).is_symlink():
        with suppress(Timeout), FileLock(home / _LOCK, blocking=False):
            _remove_draft(home)


@contextmanager
def backup_draft(target: Path, home: Path) -> Iterator[Path]:
    """The draft may be anywhere, so a link at home lets the next command find it after a kill."""
    draft = target.absolute().with_name(_DRAFT_PREFIX + secrets.token_hex(4))
    with FileLock(home / _LOCK):
        _remove_draft(home)
        (home / _LINK_TO_DRAFT).symlink_to(draft)
        try:
            draft.mkdir(mode=0o700, parents=True)
            yield draft
            draft.rename(target)
        finally:
            _remove_draft(home)


def _remove_draft(home: Path) -> None:
    if (link := home / _LINK_TO_DRAFT).is_symlink():
        if (draft := link.readlink()).name.startswith(_DRAFT_PREFIX):
            shutil.rmtree(draft, ignore_errors=True)
        link.unlink()
