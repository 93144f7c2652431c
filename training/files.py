"""Writing a file so that a kill leaves the old one or the new one, and training one at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from generation.errors import SommelierError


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
