"""Each row's keys and values, which begin as its prompt's."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from generation.engines.gpt2.block import Positions
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.texts import LONGEST_TEXT, Prompt

_LENGTHS_READ_TOGETHER = 12


class KvCache:
    def __init__(self, decoder: Decoder, end: int, rows: int, steered_layers: int) -> None:
        self._decoder, self._depth = decoder, len(decoder.blocks)
        self.steered_layers, self.first_steered = steered_layers, self._depth - steered_layers
        # The steered copies of the top layers come after the plain ones.
        self._cache = decoder.new_cache(self._depth + steered_layers, rows, LONGEST_TEXT + 1)
        self._reach = 0  # the cache is all zeros from this position on
        # Read alone, because its huge activations would coarsen int8 for every other token.
        self._beginning = decoder.new_cache(self._depth, 1, 1)
        self._run(torch.tensor([[end]], device=decoder.device), 0, self._beginning)

    def part(self, rows: int, length: int) -> tuple[Tensor, Tensor]:
        """Views of the plain layers, and of the steered ones."""
        part = self._cache.narrow(2, 0, rows).narrow(4, 0, length)
        return part[: self._depth], part[self._depth :]

    def read(self, prompts: Sequence[Prompt], first_row: int) -> list[Tensor]:
        """Reads each prompt once for all its copies. Returns, for each row, the sum of its typed
        tokens' hidden states."""
        typed: list[Tensor] = []
        for _, group in groupby(prompts, lambda p: len(p.tokens) // _LENGTHS_READ_TOGETHER):
            typed += self._read_together(list(group), first_row + len(typed))
        return typed

    def _read_together(self, prompts: Sequence[Prompt], first_row: int) -> list[Tensor]:
        tokens = pad_sequence([torch.tensor(p.tokens[:-1]) for p in prompts], batch_first=True)
        length = 1 + tokens.shape[1]
        fresh = self._decoder.new_cache(self._depth, len(prompts), length)
        fresh[..., :1, :] = self._beginning
        states = self._run(tokens.to(self._decoder.device), 1, fresh)

        self.reach(length)
        sums = []
        for index, prompt in enumerate(prompts):
            rows, held = slice(first_row, first_row + prompt.copies), len(prompt.tokens)
            past = fresh[:, :, index, None, :, :held]
            self._cache[: self._depth, :, rows, :, :held] = past
            self._cache[self._depth :, :, rows, :, :held] = past[self.first_steered :]
            self._cache[:, :, rows, :, held : self._reach] = 0  # a mask does not hide a NaN
            sums += [states[index, held - 1 - prompt.typed : held - 1].sum(0)] * prompt.copies
            first_row = rows.stop
        return sums

    def _run(self, tokens: Tensor, start: int, cache: Tensor) -> Tensor:
        decoder, length = self._decoder, start + tokens.shape[1]
        positions = torch.arange(start, length, device=decoder.device).expand_as(tokens)
        at = Positions(positions, length, decoder.heads)
        return decoder.final_norm(decoder.run(decoder.place(decoder.embed(tokens), at), cache, at))

    def reach(self, length: int) -> None:
        """Call before predicting over `length` positions."""
        self._reach = max(self._reach, length)

    def move(self, source: int, target: int) -> None:
        self._cache[:, :, target, :, : self._reach] = self._cache[:, :, source, :, : self._reach]
