"""Model folders, which never change once written, and the shelf that holds them."""

import hashlib
import json
import re
import shutil
import tempfile
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import BaseModel, Field

from generation.artifacts.lexicon import Lexicon
from generation.errors import SommelierError

FORMAT = 1
HOUSE = Path(__file__).parents[1] / "house"
HOUSE_PREFIX = "house"
MANIFEST = "manifest.json"
LEXICON = "lexicon.json"
ADAPTER = "adapter"

PartName = Literal["critic", "lstm", "names", "seq2seq"]
"""The small networks, each in a file of its own and trained by itself."""


class Manifest(BaseModel):
    format: int = FORMAT
    corpus: str
    base: str
    """The pretrained GPT-2: a hub name or a folder."""
    parent: str | None = None
    from_votes: bool = False
    borrows: bool = True
    """Whether the house model lends it parts. One trained afresh is free of the house's licence."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    metrics: dict[str, float] = {}


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.version = path.name

    @cached_property
    def manifest(self) -> Manifest:
        manifest = Manifest.model_validate_json((self.path / MANIFEST).read_bytes())
        if manifest.format > FORMAT:
            raise SommelierError(f"Model {self.version} needs a newer Sommelier. Upgrade it.")
        return manifest

    @cached_property
    def lexicon(self) -> Lexicon:
        lexicon = Lexicon.model_validate_json((self.path / LEXICON).read_bytes())
        if "compounds" not in lexicon.model_fields_set:  # the first release's has them in its chain
            chained = json.loads((self.path / "markov.json").read_bytes())["words"]
            lexicon.compounds = [word for word in chained if "-" in word and word.islower()]
        return lexicon

    def part(self, name: PartName) -> Path | None:
        """Its own, or else the one that the house model lends it."""
        folders = [self.path, HOUSE] if self.manifest.borrows else [self.path]
        return next(filter(Path.exists, (part_file(folder, name) for folder in folders)), None)

    def copy_parts(self, target: Self) -> None:
        for name in get_args(PartName):
            if part_file(self.path, name).exists():
                shutil.copy(part_file(self.path, name), target.path)


def part_file(folder: Path, name: PartName) -> Path:
    return folder / f"{name}.safetensors"


class ModelStore:
    """Every model version in a home folder, each named after its content."""

    def __init__(self, folder: Path, house: Path = HOUSE) -> None:
        self._folder = folder
        self._house = house

    @cached_property
    def house(self) -> ModelFolder:
        """The packaged model, copied here so that an upgrade cannot take it away."""
        return self.add(self._house, HOUSE_PREFIX)

    def add(self, source: Path, prefix: str) -> ModelFolder:
        target = self._folder / f"{prefix}-{_content_hash(source)}"
        if not target.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
                copy = shutil.copytree(source, Path(scratch, "copy"))
                try:
                    copy.rename(target)
                except OSError:
                    if not target.exists():  # else another process has just added the same
                        raise
        return ModelFolder(target)

    def open(self, version: str) -> ModelFolder:
        if not re.fullmatch(r"[\w-]+", version) or not (self._folder / version).is_dir():
            raise SommelierError(f"There is no model {version} in {self._folder}.")
        return ModelFolder(self._folder / version)

    def all(self) -> list[ModelFolder]:
        found = [ModelFolder(manifest.parent) for manifest in self._folder.glob(f"*/{MANIFEST}")]
        return sorted(found, key=lambda model: model.manifest.created)


def _content_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.relative_to(folder).as_posix().encode())
        digest.update(file.read_bytes())
    return digest.hexdigest()[:8]
