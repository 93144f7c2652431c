"""Keeps packed weights and compiled code between runs. Any of its files may be deleted at any time.

A file is named by a hash of all that went into it, and ends in a checksum.
"""

import hashlib
import logging
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch
from platformdirs import user_cache_path
from torch import Tensor

log = logging.getLogger(__name__)

MOST_BYTES = 2**30
_CHECKSUM_BYTES = 4


def folder() -> Path:
    return user_cache_path("sommelier", appauthor=False) / "int8"


def cached(key: str, make: Callable[[], Tensor]) -> Tensor:
    """The bytes that `make` returns. `key` names all that they depend on but this engine's code."""
    path = folder() / hashlib.sha256(_source_hash() + key.encode()).hexdigest()
    if (content := _read(path)) is None:
        content = make()
        try:
            _write(path, content)
            _prune(path.parent)
        except OSError as error:
            _report(error.strerror)
    return content


def _read(path: Path) -> Tensor | None:
    try:
        mapped = torch.from_file(str(path), False, path.stat().st_size, dtype=torch.uint8)
    except OSError, RuntimeError:
        return None
    content, checksum = mapped[:-_CHECKSUM_BYTES], mapped[-_CHECKSUM_BYTES:]
    if bytes(checksum.tolist()) != _checksum(path, content):
        return None
    with suppress(OSError):  # one that is read-only is still of use
        os.utime(path)
    return content


def _write(path: Path, content: Tensor) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete_on_close=False) as file:
        file.writelines([content.numpy().data, _checksum(path, content)])
        file.close()
        Path(file.name).replace(path)


def _prune(folder: Path) -> None:
    """Drops what has gone unused the longest. Another process may be doing the same."""
    with suppress(FileNotFoundError):
        files, total = {path: path.stat() for path in folder.iterdir()}, 0
        for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
            total += files[path].st_size
            if total > MOST_BYTES:
                path.unlink()


def _checksum(path: Path, content: Tensor) -> bytes:
    return zlib.crc32(content.numpy(), zlib.crc32(path.name.encode())).to_bytes(_CHECKSUM_BYTES)


@cache
def _source_hash() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


@cache  # so that each reason is logged once
def _report(reason: str) -> None:
    log.info("GPT-2 will be packed again at each start: cannot write to %s (%s).", folder(), reason)
