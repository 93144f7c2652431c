"""Training's files: safe replacement, one run at a time, and each run's working folder."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from generation.artifacts.writes import writing_to
from generation.errors import SommelierError

CHECKPOINT = "checkpoint.safetensors"
DRAFT = "model"
_LOCK, _COMMAND = "training.lock", "command.txt"
_NAME_LENGTH = 12
_DAYS_TO_RESUME = 30


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write. A kill leaves the old file or the new one, never half of either."""
    draft = path.with_name(f"{path.name}.draft")
    try:
        with writing_to(path):
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def only_trainer(runs: Path) -> Iterator[None]:
    try:
        lock = FileLock(runs / _LOCK, timeout=1).acquire()  # a sweep holds it for a moment
    except Timeout:
        raise SommelierError("Another training run is under way. Wait, or stop it.") from None
    with lock:
        yield


@contextmanager
def workspace_for(runs: Path, command: str, inputs: str) -> Iterator[Path]:
    """A folder named after a run's inputs. If the run stops early, its checkpoints are kept until
    the same `command` is run on other inputs, after which nothing could resume from them."""
    workspace = runs / hashlib.sha256(inputs.encode()).hexdigest()[:_NAME_LENGTH]
    with only_trainer(runs), writing_to(workspace):
        for label in list(runs.glob(f"*/{_COMMAND}")):
            if label.parent != workspace and label.read_bytes() == command.encode():
                shutil.rmtree(label.parent)
        _remove(_leftovers_in(workspace))
        workspace.mkdir(exist_ok=True)
        try:
            (workspace / _COMMAND).write_bytes(command.encode())
            yield workspace
            shutil.rmtree(workspace)
        finally:
            _remove(_leftovers_in(workspace))


def sweep_workspaces(runs: Path) -> None:
    """Removes what killed runs left, but for checkpoints of the last 30 days."""

    def leftovers() -> list[Path]:
        workspaces = runs.glob("[0-9a-f]" * _NAME_LENGTH + "/")
        return [path for workspace in workspaces for path in _leftovers_in(workspace)]

    if leftovers():
        with suppress(Timeout), FileLock(runs / _LOCK, blocking=False):
            _remove(leftovers())


def _leftovers_in(workspace: Path) -> list[Path]:
    oldest = time.time() - _DAYS_TO_RESUME * 86400
    kept = [path for path in workspace.glob("*.safetensors") if path.stat().st_mtime > oldest]
    if not kept:
        return [workspace]
    return [path for path in workspace.iterdir() if path not in kept and path.name != _COMMAND]


def _remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
