"""Model folders, which never change once written, and the store that holds them.

A folder is named after a hash of its content, and holds no pickle. Tensors are `.safetensors`.

    manifest.json    format, corpus, base model, edition of the header, parent, training figures
    adapter/         the LoRA adapter, in PEFT's format
    heads            the attribute layer, its score for each token, and the corpus's tokens
    lexicon.json     wines, places, tasters, and ordinary words and compounds
    markov.*         the Markov chain's words and counts
    copies           hashes of the corpus's 12-word runs, for the copy guard
    judge            the TF-IDF ridge model that the gate and `evaluate` use

These are optional:

    accents          how each family's and taster's use of words differs from the corpus's
    flaws            the flaw head
    flaw_attribute   a linear estimate of it, for PPLM
    stock            the costs of overused words and pairs
    taste.json       what a crowd likes, in a model that has learned from votes
    critic, lstm, names, seq2seq    the small networks
    curves.json      training losses, for the report
    starters.jsonl   synthetic reviews, which a model wrote
"""

import json
import logging
import re
import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, model_validator

from generation.artifacts.integrity import (
    NAMED_BY_HASH,
    content_hash,
    files_in,
    find_damage,
    find_malformed,
)
from generation.artifacts.lexicon import Lexicon
from generation.artifacts.writes import writing_to
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS

log = logging.getLogger(__name__)

FORMAT = 1
HOUSE = Path(__file__).parents[1] / "house"
HOUSE_PREFIX = "house"
MANIFEST = "manifest.json"
LEXICON = "lexicon.json"
ADAPTER = "adapter"
_SWITCH = "switch to another that `sommelier models` lists, with `sommelier rollback VERSION`"

PartName = Literal["critic", "lstm", "names", "seq2seq"]
"""The small networks, each in a file of its own and trained by itself."""


class UnusableModel(SommelierError):
    """A model's folder is missing, damaged, or of a newer format."""


class DamagedModel(UnusableModel):
    def __init__(self, fault: str) -> None:
        super().__init__(
            f"{fault} Put that model's folder back from a backup, or delete it and {_SWITCH}."
        )


class Manifest(BaseModel):
    format: int = FORMAT
    corpus: str
    domain: str | None = None
    """The field of knowledge that its texts belong to, as its corpus's preset names it."""
    base: str
    """The pretrained GPT-2: a hub name or a folder."""
    header: int = 1
    """The edition of the control header that its adapter was taught."""
    parent: str | None = None
    from_votes: bool = False
    borrows: bool = True
    """Whether the house model lends it parts. One trained afresh is free of the house's licence."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    metrics: dict[str, float] = {}

    @model_validator(mode="after")
    def _wine_models_of_release_0_2_name_no_domain(self) -> Self:
        if "domain" not in self.model_fields_set and self.corpus == DEFAULT_CORPUS:
            self.domain = "wine"
        return self

    def carried_on(self, **changes: Any) -> Self:
        """For a new version that is made from this one."""
        kept = self.model_dump(exclude={"format", "created", "parent", "from_votes"})
        return self.model_validate(kept | changes)


type Listing = dict[str, Manifest | str]
"""By version, oldest first: each model's manifest, or why the model cannot be used."""


class _Format(BaseModel):
    """The one key that every format of manifest has."""

    format: int = FORMAT


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.version = path.name

    @cached_property
    def manifest(self) -> Manifest:
        path = self.path / MANIFEST
        try:
            written = path.read_bytes()
            if _Format.model_validate_json(written).format > FORMAT:
                raise UnusableModel(f"{path} needs a newer Sommelier. Upgrade it, or {_SWITCH}.")
            return Manifest.model_validate_json(written)
        except FileNotFoundError:
            raise DamagedModel(f"{path} is missing.") from None
        except ValueError:
            raise DamagedModel(f"{path} is damaged.") from None

    def save_manifest(self, manifest: Manifest) -> None:
        """Only for a draft, which is not yet in a store."""
        (self.path / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        self.manifest = manifest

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
    def house_version(self) -> str:
        """The packaged model is copied here, so that an upgrade cannot take it away."""
        target = self._place_for(self._house, HOUSE_PREFIX)
        if not target.exists():
            if fault := find_malformed(self._house):
                raise UnusableModel(f"{fault} Install Sommelier again.")
            self._copy_in(self._house, target)
        return target.name

    @property
    def house(self) -> ModelFolder:
        return self.open(self.house_version)

    def add(self, source: Path, prefix: str) -> ModelFolder:
        self._copy_in(source, target := self._place_for(source, prefix))
        return ModelFolder(target)

    def open(self, version: str) -> ModelFolder:
        """Checks every file, and repairs a damaged copy of the packaged model."""
        try:
            return self._checked(version)
        except UnusableModel:
            if not version.startswith(HOUSE_PREFIX) or version != self.house_version:
                raise
        log.warning("Replacing the damaged %s with the packaged model.", self._folder / version)
        return self.add(self._house, HOUSE_PREFIX)

    def all(self) -> list[ModelFolder]:
        """Those that can be used, oldest first."""
        usable = (name for name, entry in self.listing().items() if isinstance(entry, Manifest))
        return [ModelFolder(self._folder / version) for version in usable]

    def listing(self) -> Listing:
        manifests, faults = {}, {}
        for version in self.versions():
            try:
                manifests[version] = self.open(version).manifest
            except (UnusableModel, OSError) as error:
                faults[version] = str(error)
        return {**dict(sorted(manifests.items(), key=lambda entry: entry[1].created)), **faults}

    def damage(self) -> list[str]:
        """A line for each damaged model. One of a newer format is sound if its hash is."""
        found = []
        for version in self.versions():
            try:
                self.open(version)
            except UnusableModel:
                if fault := self._damage_in(self._folder / version):
                    found.append(str(DamagedModel(fault)))
        return found

    def versions(self) -> list[str]:
        """A folder with neither a model's name nor a manifest is its owner's, and no model."""
        return sorted(
            path.name
            for path in self._folder.glob("*/")
            if _is_version(path.name)
            and (NAMED_BY_HASH.search(path.name) or (path / MANIFEST).exists())
        )

    def before_votes(self, model: ModelFolder) -> ModelFolder:
        """The model itself, or else its nearest ancestor that no vote has shaped.

        The whole lineage is read, because release 0.2 trained on from a model that had learned
        from votes, and did not mark the result.
        """
        version, ancestor = model.version, model
        while parent := ancestor.manifest.parent:
            if ancestor.manifest.from_votes:
                version = parent
            if not (self._folder / parent).exists():  # the earliest may have been deleted
                break
            try:
                ancestor = ModelFolder(self._folder / parent)
                _ = ancestor.manifest
            except UnusableModel:
                ancestor = self.open(parent)  # repairs it, or says how
        return model if version == model.version else self.open(version)

    def remove_unfinished(self) -> None:
        """Removes what a copy left when it was killed. One that is under way is left alone."""
        if unfinished := list(self._folder.glob(".????????/")):
            with suppress(Timeout), FileLock(self._folder / ".lock", blocking=False):
                for scratch in unfinished:
                    if {path.name for path in scratch.glob("*")} <= {"copy", "damaged"}:
                        shutil.rmtree(scratch, ignore_errors=True)

    def _checked(self, version: str) -> ModelFolder:
        if not _is_version(version) or not (self._folder / version).is_dir():
            raise UnusableModel(f"There is no model {version} in {self._folder}: {_SWITCH}.")
        model = ModelFolder(self._folder / version)
        _ = model.manifest  # first, since a newer format may be checked in another way
        if fault := self._damage_in(model.path):
            raise DamagedModel(fault)
        return model

    def _damage_in(self, folder: Path) -> str | None:
        return find_damage(folder, self._folder / ".checksums" / folder.name)

    def _place_for(self, source: Path, prefix: str) -> Path:
        return self._folder / f"{prefix}-{content_hash(source, files_in(source))}"

    def _copy_in(self, source: Path, target: Path) -> None:
        """The folder appears only once it is whole, and replaces a damaged one."""
        with writing_to(target), FileLock(self._folder / ".lock"):
            if target.exists() and not self._damage_in(target):
                return
            with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
                copy = shutil.copytree(source, Path(scratch, "copy"))
                if target.exists():
                    target.rename(Path(scratch, "damaged"))
                copy.rename(target)
            if fault := self._damage_in(target):
                raise DamagedModel(fault)


def _is_version(name: str) -> bool:
    return bool(re.fullmatch(r"[\w-]+", name))
