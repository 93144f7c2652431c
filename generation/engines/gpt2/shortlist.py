"""The output layer, which narrows a step down to the few tokens worth weighing."""

import hashlib
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from generation.engines.gpt2.bag import without_repeats
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.linear import Recipe
from generation.engines.gpt2.pplm import IMPOSSIBLE

_GROUP = 16
_WHOLE_PANELS = 64  # outputs: the kernel's result then needs no trimming, on any processor


class Shortlist(NamedTuple):
    """Each is [rows, tokens], unless it says otherwise."""

    tokens: Tensor
    embeddings: Tensor
    """[rows, tokens, width]"""
    in_bag: Tensor | None
    """None where no row has a bag."""
    unused: Tensor | None
    """Fillers and repeats, if there can be any."""

    @property
    def is_used(self) -> Tensor:
        return torch.ones_like(self.tokens).bool() if self.unused is None else ~self.unused

    def log_probs(self, hidden: Tensor) -> Tensor:
        """From hidden states [rows, 1, width], in full precision."""
        logits = hidden.bmm(self.embeddings.mT).squeeze(1)
        if self.unused is not None:
            logits += self.unused * IMPOSSIBLE
        return logits.log_softmax(-1)


class OutputLayer:
    def __init__(self, decoder: Decoder, vocabulary: Tensor, count: int | None) -> None:
        """It lists the `count` likeliest of `vocabulary`, or every token if that is None."""
        if not count:
            vocabulary = torch.arange(len(decoder.embeddings), device=decoder.device)
        self._decoder, self._count = decoder, min(count or len(vocabulary), len(vocabulary))
        spare = -len(vocabulary) % _WHOLE_PANELS

        def make() -> tuple[Tensor, Tensor]:
            weight, norm = decoder.embed(vocabulary), decoder.final_norm
            weight -= weight.mean(0)
            # The final norm's gain is huge in a few features: int8 needs it on the weights' side.
            bias = F.pad(weight @ norm.bias, (0, spare), value=IMPOSSIBLE)
            return F.pad(weight * norm.weight, (0, 0, 0, spare)), bias

        key = f"{decoder.key} {hashlib.sha256(vocabulary.cpu().numpy().tobytes()).hexdigest()}"
        recipe = Recipe(make, len(vocabulary) + spare, decoder.width, key)
        self._logits = recipe.linear(decoder.device, decoder.low_precision)
        places = torch.arange(recipe.outputs, device=decoder.device)
        self._places = places.view(_GROUP, -1).T.contiguous()  # [groups, members]
        self._vocabulary = F.pad(vocabulary, (0, spare))

    def shortlist(self, top: Tensor, bag: Tensor | None, offered: Tensor | None) -> Shortlist:
        """The likeliest tokens, then the bag's and those offered, which may be outside the
        corpus's vocabulary."""
        tokens, in_bag, unused = self._likeliest(top), None, None
        if bag is not None or offered is not None:
            unused = torch.zeros_like(tokens, dtype=torch.bool)
        if bag is not None:
            in_bag = F.pad(bag >= 0, (self._count, 0 if offered is None else offered.shape[1]))
            unused = torch.cat([(tokens[..., None] == bag[:, None]).any(-1), bag < 0], 1)
            tokens = torch.cat([tokens, bag.clamp(min=0)], 1)
        if offered is not None and unused is not None:
            is_listed = ((offered[..., None] == tokens[:, None]) & ~unused[:, None]).any(2)
            unused = torch.cat([unused, is_listed | (without_repeats(offered) < 0)], 1)
            tokens = torch.cat([tokens, offered.clamp(min=0)], 1)
        return Shortlist(tokens, self._decoder.embed(tokens), in_bag, unused)

    def _likeliest(self, top: Tensor) -> Tensor:
        """`topk` is slow on a long row. The best are all in the groups whose own best are best."""
        logits = self._logits(torch.layer_norm(top, top.shape[-1:])).flatten(1)
        bests = logits.view(len(logits), _GROUP, -1).amax(1)
        groups = bests.topk(min(self._count, bests.shape[1]), sorted=False).indices
        places = torch.embedding(self._places, groups).flatten(1)
        best = logits.gather(1, places).topk(self._count).indices
        return self._vocabulary[places.gather(1, best)]
