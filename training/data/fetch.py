"""Downloads the full wine set, and makes sure that it is the file that it should be."""

import hashlib
import shutil
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from generation.errors import SommelierError
from training.core.progress import Progress

KAGGLE = "https://www.kaggle.com/api/v1/datasets/download/zynicide/wine-reviews"
SHA256 = "52af2643c8ac29f010f0cc629dfbdda1c74aa0f332d11762af9ef3de4e567ac9"
_MEMBER = "winemag-data-130k-v2.csv"
_LARGEST = 500_000_000


def fetch(url: str, sha256: str, scratch: Path, progress: Progress) -> Path:
    """The address may give the table, or a zip archive with the table in it."""
    download, table = scratch / "download", scratch / _MEMBER
    try:
        _download(url, download, progress)
        if zipfile.is_zipfile(download):
            with zipfile.ZipFile(download) as archive:
                if archive.getinfo(_MEMBER).file_size > _LARGEST:
                    raise ValueError("it is far larger than the wine set")
                archive.extract(_MEMBER, scratch)
        else:
            shutil.move(download, table)
    except (OSError, ValueError, KeyError, HTTPException, zipfile.BadZipFile) as error:
        raise SommelierError(f"Cannot download the wine set from {url}: {error}") from None
    with table.open("rb") as file:
        if (found := hashlib.file_digest(file, "sha256").hexdigest()) != sha256.lower():
            raise SommelierError(f"That is not the expected file: its SHA-256 is {found}.")
    return table


def _download(url: str, path: Path, progress: Progress) -> None:
    with urlopen(url, timeout=60) as response, path.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        while chunk := response.read(2**20):
            if file.write(chunk) and max(size, file.tell()) > _LARGEST:
                raise ValueError("it is far larger than the wine set")
            progress(
                "Downloading",
                min(file.tell() / size, 0.99) if size else 0.0,
                f"{file.tell() / 1e6:.0f} MB",
            )
        if file.tell() < size:
            raise ValueError("the connection closed early")
    progress("Downloading", 1.0, "")
