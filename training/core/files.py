"""Writing a file so that a kill leaves the old one or the new one, and training one at a time."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from generation.errors import SommelierError

CHECKPOINT = "checkpoint.safetensors"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    draft = path.with_name(f"{path.name}.draft")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def only_trainer(runs: Path) -> Iterator[None]:
    try:
        lock = FileLock(runs / "training.lock", blocking=False).acquire()
    except Timeout:
        raise SommelierError("Another training run is under way. Wait, or stop it.") from None
    with lock:
        yield


@contextmanager
def workspace_for(runs: Path, inputs: str) -> Iterator[Path]:
    """A folder named after a run's inputs, kept unless the run succeeds."""
    workspace = runs / hashlib.sha256(inputs.encode()).hexdigest()[:12]
    workspace.mkdir(parents=True, exist_ok=True)
    with only_trainer(runs):
        yield workspace
        shutil.rmtree(workspace)
