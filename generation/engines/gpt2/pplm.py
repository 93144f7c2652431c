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
    """[rows, attributes], NaN where any score will do."""
    in_bag: Tensor | None
    """[rows, tokens], true for the tokens that the bag of words wants. None if no row has one."""
    spread: Tensor
    """[rows, attributes]"""

    def miss(self, predicted: Tensor) -> Tensor:
        """[rows, attributes], in each layer's typical errors."""
        return torch.where(self.score.isnan(), 0.0, predicted - self.score) / self.spread


def loss(
    log_probs: Tensor, unsteered: Tensor, predicted: Tensor, goal: Goal, steering: Steering
) -> Tensor:
    """[rows]. `predicted` is each attribute's score for the text with its next token."""
    # Each layer is a Gaussian model of its score: this is its negative log-likelihood.
    score_loss = 0.5 * goal.miss(predicted).square().sum(-1)
    total = score_loss + steering.kl_scale * (log_probs.exp() * (log_probs - unsteered)).sum(-1)
    if goal.in_bag is None:
        return total
    bag = log_probs.masked_fill(~goal.in_bag, IMPOSSIBLE).logsumexp(-1)
    return total - torch.where(goal.in_bag.any(-1), bag, 0.0)


def loss_gradient(
    log_probs: Tensor,
    unsteered: Tensor,
    for_scores: Tensor,
    goal: Goal,
    steering: Steering,
) -> Tensor:
    """Of `loss`, for the logits. `for_scores` is that of its first term, for each probability."""
    probs = log_probs.exp()
    pull = probs * for_scores.add(log_probs - unsteered, alpha=steering.kl_scale)
    if goal.in_bag is not None:
        pull -= log_probs.masked_fill(~goal.in_bag, IMPOSSIBLE).softmax(-1) * goal.in_bag
    return pull.addcmul(probs, pull.sum(-1, keepdim=True), value=-1)


def step_size(
    norm: Tensor, last_norm: Tensor, goal: Goal, steering: Steering
) -> tuple[Tensor, Tensor]:
    """What to multiply gradients by, given their norms [layers, rows], and the norms that it
    used. As published, a bag of words alone is scaled by the largest norm so far."""
    norm = norm + 1e-15
    norm = torch.where(goal.score.isnan().all(-1), torch.maximum(norm, last_norm), norm)
    return -steering.step / norm**steering.gamma, norm


def fuse(steered: Tensor, unsteered: Tensor, steering: Steering) -> Tensor:
    """The weighted geometric mean of two distributions, as log-probabilities."""
    return torch.lerp(unsteered, steered, steering.fusion).log_softmax(-1)
