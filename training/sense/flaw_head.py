"""Fits the flaw head to labelled notes, on the hidden states of the decoder that will serve it."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.linear_model import Ridge
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from generation.engines.gpt2.attribute import FlawAttribute
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.flaw_head import FlawHead, features
from generation.engines.gpt2.model import Gpt2
from training.core.examples import Example, batched_by_length, scored_examples
from training.core.progress import Progress, tracked
from training.finetune.heads import shrunk_token_scores

_UNITS = 128
_STEPS = 560
_FEWEST_PASSES = 3
_BATCH_SIZE = 16
_LEARNING_RATE = 1e-3
_DROPOUT = 0.3
_USUAL_LOG_HAZARD = -4.0
_NOTES_FOR_THE_ATTRIBUTE = 1500
_MOST_HAZARD = 0.3


class Read(NamedTuple):
    """A note's tokens up to the end of its first flaw, after which the label says nothing."""

    features: Tensor
    """[tokens, features]"""
    tokens: list[int]
    flawed: int
    """How many of the last tokens are the later half of the flaw's quote."""


@torch.inference_mode()
def read_notes(gpt2: Gpt2, notes: pd.DataFrame, progress: Progress) -> list[Read]:
    """In the order given. `quote` is missing for a sound note."""
    examples = scored_examples(gpt2.tokenizer, notes, gpt2.folder.lexicon, plain=True)
    cut = [
        _up_to_flaw(gpt2, *note)
        for note in zip(examples, notes["text"], notes["quote"], strict=True)
    ]
    found: dict[int, Tensor] = {}
    batches = batched_by_length([example for example, _ in cut], 8)
    for batch in tracked(batches, len(batches), "Reading the notes", progress):
        tokens = pad_sequence([torch.tensor(e.tokens) for e in batch], batch_first=True)
        states = features(gpt2.decoder.read(tokens.to(gpt2.device))).cpu()
        for example, row in zip(batch, states, strict=True):
            found[id(example)] = row[example.review_start : len(example.tokens)].half()
    return [Read(found[id(e)], e.tokens[e.review_start :], flawed) for e, flawed in cut]


def _up_to_flaw(gpt2: Gpt2, example: Example, text: str, quote: object) -> tuple[Example, int]:
    if not isinstance(quote, str):
        return Example(example.tokens[:-1], example.review_start), 0
    start = text.rindex(quote)  # of a repeat, it is the later part that is wrong
    before, through = (len(gpt2.spell(text[:end].rstrip())) for end in (start, start + len(quote)))
    # A flaw may show only in the token after it, such as the stop that leaves a phrase unfinished.
    end = min(example.review_start + through + 1, len(example.tokens) - 1)
    return Example(example.tokens[:end], example.review_start), 2 + (through - before) // 2


def fit_flaw_head(notes: Sequence[Read]) -> FlawHead:
    """By the likelihood of a hazard model: nothing goes wrong before the quote, and something
    does within it."""
    torch.manual_seed(0)
    rng = random.Random(0)
    sample = torch.cat([note.features for note in rng.sample(notes, min(300, len(notes)))]).float()
    mean, deviation = sample.mean(0), sample.std(0).clamp(min=1e-3)
    hidden, output = nn.Linear(len(mean), _UNITS), nn.Linear(_UNITS, 1)
    nn.init.constant_(output.bias, _USUAL_LOG_HAZARD)
    optimizer = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=0.1)
    passes = max(_FEWEST_PASSES, _STEPS * _BATCH_SIZE // len(notes))
    order = [note for _ in range(passes) for note in rng.sample(notes, len(notes))]
    for start in range(0, len(order), _BATCH_SIZE):
        batch = order[start : start + _BATCH_SIZE]
        x = (torch.cat([note.features for note in batch]).float() - mean) / deviation
        units = F.dropout(F.gelu(hidden(x)), _DROPOUT)
        hazards = F.softplus(output(units))[:, 0].split([len(note.features) for note in batch])
        losses = [_loss(hazard, note.flawed) for hazard, note in zip(hazards, batch, strict=True)]
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - start / len(order))
        torch.autograd.backward(torch.stack(losses).mean())
        optimizer.step()
        optimizer.zero_grad()
    weight = hidden.weight.detach() / deviation
    bias = hidden.bias.detach() - weight @ mean
    return FlawHead(weight, bias, output.weight.detach()[0], output.bias.detach()[0])


def _loss(hazards: Tensor, flawed: int) -> Tensor:
    if not flawed:
        return hazards.sum()
    return hazards[:-flawed].sum() - torch.log(-torch.expm1(-hazards[-flawed:].sum() - 1e-6))


@torch.inference_mode()
def fit_flaw_attribute(notes: Sequence[Read], head: FlawHead, decoder: Decoder) -> FlawAttribute:
    """PPLM needs a linear layer on the top hidden state, so one is fitted to the head's hazards."""
    notes, norm = notes[-_NOTES_FOR_THE_ATTRIBUTE:], decoder.final_norm
    hazards = torch.cat([head.hazard(note.features.float()) for note in notes])
    hazards = hazards.clamp(max=_MOST_HAZARD)
    top = torch.cat([note.features[:, -len(norm.weight) :] for note in notes]).float()
    layer = Ridge(alpha=100.0).fit(top.numpy(), hazards.numpy())
    # The features are normalised without the final norm's gain and bias, and hidden states with.
    weight = torch.tensor(layer.coef_).float() / norm.weight.cpu()
    bias = float(layer.intercept_) - weight @ norm.bias.cpu()
    tokens = torch.tensor([token for note in notes for token in note.tokens])
    embeddings = decoder.embeddings.cpu()
    sums, seen = (tokens.bincount(by, len(embeddings)).float() for by in (hazards, None))
    return FlawAttribute(weight, bias, hazards.mean(), shrunk_token_scores(sums, seen, embeddings))
