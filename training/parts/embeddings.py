"""Pretrained vectors for whole words: GPT-2's, or those of a GloVe file."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from generation.engines.gpt2.base import load_tokenizer
from generation.errors import SommelierError


def from_gpt2(words: Sequence[str], base: Path) -> Tensor:
    """A word of several tokens gets their mean."""
    with safe_open(base / "model.safetensors", "pt") as file:
        table = file.get_tensor(next(name for name in file.keys() if name.endswith("wte.weight")))  # noqa: SIM118
    spelt = load_tokenizer(base).encode_batch_fast([f" {word}" for word in words])
    vectors = torch.stack([table[word.ids].float().mean(0) for word in spelt])
    return vectors - vectors.mean(0)


def from_glove(words: Sequence[str], path: Path) -> Tensor:
    """Each line has a word and its numbers. A word that the file lacks gets zeros."""
    wanted, found = set(words), {}
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for line in lines:
                word, *rest = line.split(maxsplit=1) or [""]
                numbers = "".join(rest).split() if word in wanted else []
                # word2vec's header has one number, and a few of GloVe's words have spaces.
                if len(numbers) > 1 and numbers[0][-1].isdigit():
                    found[word] = torch.tensor(list(map(float, numbers)))
        if not found:
            raise ValueError("it has none of the corpus's words")
        nothing = torch.zeros_like(next(iter(found.values())))
        return torch.stack([found.get(word, nothing) for word in words])
    except (ValueError, RuntimeError) as error:
        raise SommelierError(f"{path} is not a GloVe text file: {error}") from None


def narrowed(vectors: Tensor, width: int) -> Tensor:
    """To their principal components."""
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -width:]
    kept: Tensor = torch.nn.functional.pad(vectors @ axes, (0, width - axes.shape[1]))
    return kept
