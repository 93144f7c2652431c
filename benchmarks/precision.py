"""What low precision costs: the loss on reviews, read a token at a time as the engine writes."""

import pandas as pd
import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence

from benchmarks.timing import Table
from generation.artifacts.folder import ADAPTER, ModelFolder
from generation.engines.devices import best_device
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from generation.engines.gpt2.block import Positions
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.weights import Weights
from training.core.examples import Example, batched_by_length, scored_examples


def precision(model: ModelFolder, rows: pd.DataFrame) -> Table:
    base = fetch_base(model.manifest.base)
    examples = scored_examples(load_tokenizer(base), rows.tail(96), model.lexicon)
    table: Table = []
    for name, low in {"float32": False, "as served": True}.items():
        decoder = Decoder(Weights(base, model.path / ADAPTER, best_device(), low))
        losses = torch.cat([_losses(decoder, batch) for batch in batched_by_length(examples, 32)])
        table.append({"precision": name, "nats a token": float(losses.mean())})
    return table


@torch.inference_mode()
def _losses(decoder: Decoder, batch: list[Example]) -> torch.Tensor:
    tokens = pad_sequence([torch.tensor(e.tokens) for e in batch], True).to(decoder.device)
    cache, states = decoder.new_cache(len(decoder.blocks), *tokens.shape), []
    for place, column in enumerate(tokens.split(1, dim=1)):
        at = Positions(torch.full_like(column, place), place + 1, decoder.heads)
        x = decoder.place(decoder.embeddings[column], at)
        states.append(decoder.final_norm(decoder.run(x, cache[..., : place + 1, :], at)))
    return torch.cat(
        [
            F.cross_entropy(
                hidden[e.review_start - 1 : len(e.tokens) - 1] @ decoder.embeddings.T,
                row[e.review_start : len(e.tokens)],
                reduction="none",
            )
            for e, row, hidden in zip(batch, tokens, torch.cat(states, 1), strict=True)
        ]
    )
