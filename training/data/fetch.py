"""Downloads the full wine set, and makes sure that it is the file that it should be."""

import hashlib
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from generation.errors import SommelierError
from training.core.progress import Progress

KAGGLE = "https://www.kaggle.com/api/v1/datasets/download/zynicide/wine-reviews"
SHA256 = "52af2643c8ac29f010f0cc629dfbdda1c74aa0f332d11762af9ef3de4e567ac9"
_MEMBER = "winemag-data-130k-v2.csv"
_SCRATCH, _LOCK = ".download", "download.lock"
_LARGEST = 500_000_000


@contextmanager
def fetched(url: str, sha256: str, home: Path, progress: Progress) -> Iterator[Path]:
    """The address may give the table, or a zip archive with the table in it."""
    with FileLock(home / _LOCK):
        (scratch := home / _SCRATCH).mkdir(exist_ok=True)
        try:
            with (table := _download(url, scratch, progress)).open("rb") as file:
                if (found := hashlib.file_digest(file, "sha256").hexdigest()) != sha256.lower():
                    raise SommelierError(f"That is not the expected file: its SHA-256 is {found}.")
            yield table
        finally:
            shutil.rmtree(scratch)


def sweep_download(home: Path) -> None:
    """Removes what a killed download left."""
    if (home / _SCRATCH).exists():
        with suppress(Timeout), FileLock(home / _LOCK, blocking=False):
            shutil.rmtree(home / _SCRATCH)


def _download(url: str, scratch: Path, progress: Progress) -> Path:
    import pooch  # An install of the bot alone lacks it, and still sweeps.

    download, table = scratch / "download", scratch / _MEMBER
    try:
        if url.startswith("file:"):
            shutil.copyfile(Path.from_uri(url), download)
        else:
            get = pooch.HTTPDownloader(progressbar=_Meter(progress), chunk_size=2**20, timeout=60)
            get(url, str(download), None)
        if not zipfile.is_zipfile(download):
            return download.replace(table)
        with zipfile.ZipFile(download) as archive:
            _check_size(archive.getinfo(_MEMBER).file_size)
            return Path(archive.extract(_MEMBER, scratch))
    except (OSError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise SommelierError(f"Cannot download the wine set from {url}: {error}") from None


def _check_size(size: int) -> None:
    if size > _LARGEST:
        raise ValueError("it is far larger than the wine set")


@dataclass
class _Meter:
    """What pooch takes for a progress bar. It also stops a download that has no end."""

    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        _check_size(max(self.total, self.done))
        share = min(self.done / self.total, 0.99) if self.total else 0.0
        self.progress("Downloading", share, f"{self.done / 1e6:.0f} MB")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.progress("Downloading", 1.0, "")
