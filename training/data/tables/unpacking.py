"""Opens a file or a pipe, and takes off its compression and its archive, within the limits."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Buffer, Callable, Iterable
from compression import zstd
from contextlib import ExitStack
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from training.data.tables.limits import check_expansion

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_MOST_LAYERS = 4
_MOST_MEMBERS = 1000
_PROBED_BYTES = 500_000


def unpacked(path: Path, stack: ExitStack) -> IO[bytes]:
    """Layers are known by their content, since a pipe has no name. `-` is standard input."""
    source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
    file = packed = source if str(path) != "-" and path.is_file() else _copied(source, stack)
    for _ in range(_MOST_LAYERS):
        if (inner := _inside(file, stack)) is None:
            return file
        file = stack.enter_context(io.BufferedReader(_Metered(stack.enter_context(inner), packed)))
        # Unpacking is far quicker than parsing, so a look ahead refuses a bomb at once.
        while file.read(2**20) and packed.tell() < _PROBED_BYTES:
            pass
        file.seek(0)
    raise ValueError("it is packed too many times over. Unpack it first")


def start_of(file: IO[bytes]) -> bytes:
    start = file.read(4096)
    file.seek(0)
    return start


def on_disk(file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """For formats that are not read from start to end."""
    return _copied(file, stack) if isinstance(getattr(file, "raw", None), _Metered) else file


def _copied(file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """The copy has no name, so not even a kill leaves it behind."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def _inside(file: IO[bytes], stack: ExitStack) -> IO[bytes] | None:
    start = start_of(file)
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, start):
            inner: IO[bytes] = decompress(file)
            return inner
    if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
        tar = stack.enter_context(tarfile.open(fileobj=on_disk(file, stack), mode="r:"))  # noqa: SIM115
        members = list(islice(tar, _MOST_MEMBERS))
        return tar.extractfile(_only(member.name for member in members if member.isfile()))
    if start.startswith(b"PK\3\4"):
        archive = stack.enter_context(zipfile.ZipFile(on_disk(file, stack)))
        entries = archive.infolist()
        if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return archive.open(_only(e.filename for e in entries if not e.is_dir()))
        check_expansion(sum(e.file_size for e in entries), sum(e.compress_size for e in entries))
        file.seek(0)
    return None


def _only(members: Iterable[str]) -> str:
    """A Mac adds hidden files of its own to an archive."""
    names = [
        name
        for name in members
        if not ("__MACOSX" in name.split("/") or PurePosixPath(name).name.startswith("."))
    ]
    if len(names) != 1:
        raise ValueError(
            f"it holds {len(names):,} files, {names[:5]}. Unpack it, and give the tables by name"
        )
    return names[0]


class _Metered(io.RawIOBase):
    """An unpacked stream that stops once it has outgrown what was read of the packed one."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes]) -> None:
        self._stream, self._packed = stream, packed

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        data = self._stream.read(len(view))
        check_expansion(self._stream.tell(), self._packed.tell())
        view[: len(data)] = data
        return len(data)
