"""The mathematics of PPLM (Dathathri et al. 2020), shared by the reference and the fast path.

Every function works on rows, and no row's result depends on another's.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from generation.options import Steering

IMPOSSIBLE = -1e4  # a logit with no probability that, unlike -inf, keeps gradients finite


@dataclass(frozen=True)
class Goal:
    score: Tensor
    """[rows], NaN where any score will do."""
    in_bag: Tensor
    """[rows, tokens], true for the tokens that the bag of words wants."""
    spread: Tensor


def loss(
    log_probs: Tensor, unsteered: Tensor, predicted: Tensor, goal: Goal, steering: Steering
) -> Tensor:
    """[rows]. `predicted` is the linear layer's score for the text with its next token."""
    # The layer is a Gaussian model of the score: this is its negative log-likelihood.
    miss = torch.where(goal.score.isnan(), 0.0, predicted - goal.score.nan_to_num())
    score_loss = 0.5 * (miss / goal.spread) ** 2
    bag = log_probs.masked_fill(~goal.in_bag, IMPOSSIBLE).logsumexp(-1)
    bag_loss = torch.where(goal.in_bag.any(-1), -bag, 0.0)
    divergence = (log_probs.exp() * (log_probs - unsteered)).sum(-1)
    return score_loss + bag_loss + steering.kl_scale * divergence


def descent(
    gradient: Tensor, last_norm: Tensor, goal: Goal, steering: Steering
) -> tuple[Tensor, Tensor]:
    """The step for a cache [layers, rows, ...], and the norms [layers, rows] that scaled it.
    As published, a bag of words alone is scaled by the largest norm so far."""
    norm = torch.linalg.vector_norm(gradient.flatten(2), dim=2) + 1e-15
    norm = torch.where(goal.score.isnan(), torch.maximum(norm, last_norm), norm)
    scale = -steering.step / norm**steering.gamma
    return gradient * scale[..., None, None, None, None], norm


def fuse(steered: Tensor, unsteered: Tensor, steering: Steering) -> Tensor:
    """The weighted geometric mean of two distributions, as log-probabilities."""
    return torch.lerp(unsteered, steered, steering.fusion).log_softmax(-1)
