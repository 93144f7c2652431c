"""Finds the damaged file in a model folder, with the standard library alone.

A folder's name ends in a hash of its content, which says whether anything has changed. A list of
each file's checksum, kept outside the folder, says what has.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_REQUIRED = (
    *("manifest.json", "lexicon.json", "markov.json", "markov.safetensors"),
    *("adapter/adapter_config.json", "adapter/adapter_model.safetensors"),
    *("heads.safetensors", "copies.safetensors", "judge.safetensors"),
)
_OPTIONAL = (
    *("taste.json", "curves.json", "starters.jsonl"),
    *(f"{table}.safetensors" for table in ("accents", "flaws", "flaw_attribute", "stock")),
    *(f"{part}.safetensors" for part in ("critic", "lstm", "names", "seq2seq")),
)
_SUFFIXES = (".json", ".jsonl", ".md", ".safetensors")
NAMED_BY_HASH = re.compile(r"-([0-9a-f]{8})$")


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def content_hash(folder: Path, files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.relative_to(folder).as_posix().encode())
        digest.update(file.read_bytes())
    return digest.hexdigest()[:8]


def find_damage(folder: Path, checksums: Path) -> str | None:
    """What is wrong with which file, if anything. Writes `checksums` for a sound folder."""
    changed = _changed_files(folder, checksums)
    if changed == []:
        return None
    if not (named := NAMED_BY_HASH.search(folder.name)):
        return find_malformed(folder)
    files = files_in(folder)
    # Its owner, or a file manager, may have added files since it was named.
    likely = [file for file in files if file.suffix in _SUFFIXES and not file.name.startswith(".")]
    known = [file for file in files if file.relative_to(folder).as_posix() in _REQUIRED + _OPTIONAL]
    with_readme = [file for file in files if file in known or file == folder / "README.md"]
    guesses = dict.fromkeys(map(tuple, (likely, files, known, with_readme)))
    if hashed := next((each for each in guesses if content_hash(folder, each) == named[1]), None):
        ours = [file for file in hashed if file in likely]
        with suppress(OSError):  # a store that is read-only is still a sound one
            checksums.parent.mkdir(exist_ok=True)
            listed = {file.relative_to(folder).as_posix(): _checksum(file) for file in ours}
            checksums.write_text(json.dumps(listed))
        return None
    if changed:
        return f"{changed[0]} is {'damaged' if changed[0].exists() else 'missing'}."
    return find_malformed(folder) or f"A file in {folder} is damaged or missing."


def find_malformed(folder: Path) -> str | None:
    """Without checksums, only a file that is missing, cut short or unparsable can be named."""
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        return f"{folder / missing[0]} is missing."
    for path in files_in(folder):
        if not path.name.startswith(".") and not is_well_formed(path):
            return f"{path} is damaged."
    return None


def _changed_files(folder: Path, checksums: Path) -> list[Path] | None:
    """None if there is no list that can be read."""
    try:
        listed = {
            folder / name: wanted for name, wanted in json.loads(checksums.read_bytes()).items()
        }
    except OSError, ValueError, AttributeError:
        return None
    return [path for path in listed if not path.is_file() or _checksum(path) != listed[path]]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_well_formed(path: Path) -> bool:
    """Of a safetensors file, only the header is read."""
    size = path.stat().st_size
    try:
        with path.open("rb") as file:
            match path.suffix:
                case ".json":
                    return isinstance(json.load(file), dict)
                case ".jsonl":
                    return bool([json.loads(line) for line in file if line.strip()])
                case ".safetensors":  # the header's length, the header, and then the tensors
                    length = int.from_bytes(file.read(8), "little")
                    header = json.loads(file.read(min(length, size)))
                    header.pop("__metadata__", None)
                    end: int = max(tensor["data_offsets"][1] for tensor in header.values())
                    return size == 8 + length + end
    except ValueError, LookupError, TypeError, AttributeError:
        return False
    return True
