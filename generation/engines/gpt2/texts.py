"""What the stepper takes and gives: prompts, the texts being written, and their next tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from generation.engines.gpt2.attribute import Aim
from generation.engines.gpt2.columns import Columns

LONGEST_TEXT = 258


class Prompt(NamedTuple):
    tokens: Sequence[int]
    """Two or more, without the end token that goes before every text."""
    score: float | None = None
    typed: int = 0
    """How many of the last tokens are review text."""
    copies: int = 1
    strength: float = 1.0
    aims: Sequence[Aim] = ()
    """Besides the score. The caller holds a slot in `Stepper.token_scores` for each."""


@dataclass
class Attributes(Columns):
    """Each row's attribute models, the score's first, as [rows, attributes]."""

    weight: Tensor
    """[rows, attributes, width]"""
    bias: Tensor
    spread: Tensor
    slot: Tensor

    def scores(self, hidden: Tensor) -> Tensor:
        """Of hidden states [rows, 1, width]."""
        return torch.baddbmm(self.bias[:, None], hidden, self.weight.mT)[:, 0]


@dataclass
class Texts(Columns):
    last: Tensor
    position: Tensor
    """Of the last token, which the cache does not hold yet."""
    attributes: Attributes
    goal: Tensor
    score_sum: Tensor
    """These two are [rows, attributes]."""
    scored: Tensor
    strength: Tensor
    gradient_norms: Tensor
    """[rows, steered layers]"""


@dataclass(frozen=True)
class Choices:
    """For each row, the tokens that may come next, as [rows, tokens]."""

    tokens: Tensor
    log_probs: Tensor
    unsteered: Tensor
    steerable: Tensor
    score: Tensor
    """[rows, attributes]: the scores for the last token."""
    hazard: Tensor
    """[rows]: the flaw head's, for the last token, or 0 where there is no head."""


def advance(texts: Texts, choices: Choices, tokens: Tensor, moving: Tensor) -> None:
    texts.last.copy_(torch.where(moving, tokens, texts.last))
    texts.position += moving
    texts.score_sum += choices.score * moving[:, None]
    texts.scored += moving
