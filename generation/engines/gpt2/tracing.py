"""Records, for each token written, what steering made of it and what the plain model preferred."""

from dataclasses import dataclass
from typing import Self

import torch
from tokenizers import Tokenizer
from torch import Tensor

from generation.engines.gpt2.base import end_token
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.texts import Choices
from generation.request.results import TokenTrace

_PREFERRED = 3


@dataclass
class Traces(Columns):
    log_probs: Tensor
    """[rows, most tokens, 2 + preferred]: steered and unsteered, then of each preferred token."""
    preferred: Tensor
    """[rows, most tokens, preferred]"""

    @classmethod
    def blank(cls, rows: int, length: int) -> Self:
        preferred = torch.zeros(rows, length, _PREFERRED, dtype=torch.long)
        return cls(torch.zeros(rows, length, 2 + _PREFERRED), preferred)

    def write(self, places: Tensor, choices: Choices, chosen: Tensor) -> None:
        best = choices.unsteered.topk(_PREFERRED)
        own = [both.gather(1, chosen) for both in (choices.log_probs, choices.unsteered)]
        for column, values in (
            (self.log_probs, torch.cat([*own, best.values], 1)),
            (self.preferred, choices.tokens.gather(1, best.indices)),
        ):
            column.scatter_(1, places[:, None, None].expand_as(values[:, None]), values[:, None])

    def read(self, tokens: list[int], tokenizer: Tokenizer) -> tuple[TokenTrace, ...]:
        """Of the first row, which wrote `tokens`."""

        def piece(token: int) -> str:
            return "" if token == end_token(tokenizer) else str(tokenizer.decode([token]))

        rows = (self.log_probs[0].exp().tolist(), self.preferred[0].tolist())
        return tuple(
            TokenTrace(
                token=piece(token),
                steered=steered,
                unsteered=unsteered,
                preferred=tuple(zip(map(piece, others), shares, strict=True)),
            )
            for token, (steered, unsteered, *shares), others in zip(tokens, *rows, strict=False)
        )
