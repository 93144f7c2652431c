"""Pretrained vectors for whole words: GPT-2's, or those of a GloVe file."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from generation.engines.gpt2.base import load_tokenizer
from generation.errors import SommelierError
from generation.text.lines import read_lines
from generation.text.words import tidy

_WIDEST = 4096


def from_gpt2(words: Sequence[str], base: Path) -> Tensor:
    """A word of several tokens gets their mean."""
    with safe_open(base / "model.safetensors", "pt") as file:
        table = file.get_tensor(next(name for name in file.keys() if name.endswith("wte.weight")))  # noqa: SIM118
    spelt = load_tokenizer(base).encode_batch_fast([f" {word}" for word in words])
    vectors = torch.stack([table[word.ids].float().mean(0) for word in spelt])
    return vectors - vectors.mean(0)


def from_glove(words: Sequence[str], path: Path) -> Tensor:
    """Each line has a word and its numbers. A word that the file lacks gets zeros."""
    wanted, found, width = set(words), dict[str, Tensor](), 0
    for number, line in read_lines(path):
        word = tidy(line.split(maxsplit=1)[0])
        if width and (word not in wanted or word in found):
            continue
        fields = line.split()[1:]
        if not width and len(fields) < 2:  # This is word2vec's header.
            continue
        width = width or len(fields)
        if len(fields) > width and not re.fullmatch(r"[-+]?\d*\.?\d+(e-?\d+)?", fields[0]):
            continue  # A few of GloVe's words have spaces in them.
        try:
            vector = torch.tensor(list(map(float, fields)))
            if len(vector) != width or width > _WIDEST or not vector.isfinite().all():
                raise ValueError
        except ValueError:
            raise SommelierError(
                f"{path} is not a GloVe text file: line {number:,} is not a word and "
                f"{min(width, _WIDEST):,} numbers."
            ) from None
        if word in wanted:
            found[word] = vector
    if not found:
        raise SommelierError(f"{path} is not a GloVe text file: it has none of the corpus's words.")
    return torch.stack([found.get(word, torch.zeros(width)) for word in words])


def narrowed(vectors: Tensor, width: int) -> Tensor:
    """To their principal components."""
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
    kept: Tensor = torch.nn.functional.pad(vectors @ axes, (0, width - axes.shape[1]))
    return kept
