"""The operator's dials: one JSON file each, in the home folder and apart from every model."""

import logging
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

from generation.dials.dial import Dial
from generation.errors import SommelierError

FOLDER = "dials"

log = logging.getLogger(__name__)


class StoredDial(BaseModel):
    dial: Dial
    accuracy: float | None = None
    """On held-out examples, with both labels weighing alike."""
    examples: list[tuple[str, bool]] = []
    """What it was fitted on, if it is not a word list."""


class DialStore:
    def __init__(self, home: Path) -> None:
        self.folder = home / FOLDER

    def path_of(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def listing(self) -> dict[str, StoredDial | SommelierError]:
        """By name, without their examples. A file is read again only once it has changed."""
        found = {}
        for path in sorted(self.folder.glob("*.json")):
            try:
                status = path.stat()
            except FileNotFoundError:  # Another process has just removed it.
                continue
            found[path.stem] = _read(path, (status.st_ino, status.st_mtime_ns, status.st_size))
        return found

    def dials(self) -> list[Dial]:
        return [entry.dial for entry in self.listing().values() if isinstance(entry, StoredDial)]


@lru_cache(maxsize=1024)
def _read(path: Path, _version: tuple[int, int, int]) -> StoredDial | SommelierError:
    try:
        return StoredDial.model_validate_json(path.read_bytes()).model_copy(update={"examples": []})
    except OSError, ValidationError:
        fault = SommelierError(f"{path} is damaged. Add the dial again, or remove it.")
        log.warning("%s", fault)
        return fault
