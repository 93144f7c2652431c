"""Tells whether a text shares a long run with the corpus, from hashes alone."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from generation.text.words import fold

# Any 16 words in a row contain one of the 12-word runs that start at every fifth word.
_RUN, _STRIDE = 12, 5
_FILE = "copies.safetensors"


class CopyFilter:
    def __init__(self, sorted_hashes: NDArray[np.uint32]) -> None:
        self._hashes = sorted_hashes

    @classmethod
    def build(cls, texts: Iterable[str], inherited: Self | None = None) -> Self:
        hashes = np.fromiter((run for text in texts for run in _runs(text, _STRIDE)), np.uint32)
        return cls(np.union1d(hashes, inherited._hashes if inherited else hashes[:0]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_file(folder / _FILE)["hashes"])

    def save(self, folder: Path) -> None:
        save_file({"hashes": self._hashes}, folder / _FILE)

    def copies(self, text: str) -> bool:
        runs = np.fromiter(_runs(text, 1), np.uint32)
        first, last = self._hashes.searchsorted(runs), self._hashes.searchsorted(runs, "right")
        return bool((first != last).any())


def _runs(text: str, stride: int) -> Iterator[int]:
    words = fold(text).encode().split()
    for start in range(0, len(words) - _RUN + 1, stride):
        yield zlib.crc32(b" ".join(words[start : start + _RUN]))
