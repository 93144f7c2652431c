"""Trains the character networks: the two writers, and the inventor of names."""

import random
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from generation.artifacts.folder import ModelFolder, PartName
from generation.artifacts.lexicon import Lexicon, name_forms
from generation.engines.chars.engine import review_tags
from generation.engines.chars.network import END, CharNet, Shape
from generation.engines.devices import best_device
from generation.errors import SommelierError
from training.core.examples import batched_by_length, shuffled_batches
from training.core.loop import Objective
from training.core.precision import fast_precision
from training.data.families import families
from training.gate.retention import Error, probes, relative
from training.parts.context import PartContext, Trained

_PADDING = -100
_LONGEST = 512
_ROWS_FOR_A_TAG = 100
_FEWEST_NAMES = 20
_MOST_EXTRA_LOSS = 0.1

type Tagged = tuple[str, list[str | None]]


class _Example(NamedTuple):
    tokens: list[int]
    marks: list[float]


def train_writer(context: PartContext) -> Trained:
    """`seq2seq` starts as two copies of the `lstm`, which saves it learning to spell."""
    name, model = context.plan.name, context.model
    texts, held_back = (_tagged(rows, context) for rows in (context.rows, context.held_back))
    start = next((part for part in (name, "lstm") if model.part(part)), None)
    if start and not context.plan.fresh:
        network, rate = _continuing(CharNet.of(model, start), name == "seq2seq"), 1.5e-3
    else:
        shape = _shape(texts, min(_ROWS_FOR_A_TAG, len(texts) // 20), width=256, layers=2)
        network, rate = CharNet(shape.model_copy(update={"has_encoder": name == "seq2seq"})), 5e-3
    context.fit(_objective(network, texts, held_back, rate), "Characters", passes=4)

    def retention(old: ModelFolder, new: ModelFolder) -> list[Error]:
        samples = {about: _tagged(rows, context) for about, rows in probes(old).items()}
        return _retention(old, new, name, samples)

    return Trained(network, lambda other: _mean_loss(CharNet.of(other, name), held_back), retention)


def train_namer(context: PartContext) -> Trained:
    """From the model's own list of subjects, less the blends of others."""
    subjects = context.model.lexicon.subjects
    named: list[Tagged] = [
        (name, [subject.family])
        for name, subject in subjects.items()
        if "-" not in name and "Blend" not in name
    ]
    if len(named) < _FEWEST_NAMES:
        raise SommelierError(f"That takes {_FEWEST_NAMES} names, and the model knows {len(named)}.")
    named.sort(key=lambda tagged: zlib.crc32(tagged[0].encode()))
    texts, held_back = named[len(named) // 10 :], named[: len(named) // 10]
    network = CharNet(_shape(named, 1, width=128, layers=1).model_copy(update={"dropout": 0.3}))
    # Past the best held-back loss, where its names sound less like words and more like grapes.
    objective = replace(_objective(network, texts, held_back, 6e-3), validation_loss=None)
    context.fit(objective, "Names", passes=100)

    def retention(old: ModelFolder, new: ModelFolder) -> list[Error]:
        known = {subject for rows in probes(old).values() for subject in rows["subject"]}
        sample = [tagged for tagged in named if tagged[0] in known]
        return _retention(old, new, "names", {"the old model's subjects": sample or named})

    return Trained(
        network, lambda other: _mean_loss(CharNet.of(other, "names"), held_back), retention
    )


def _retention(
    old: ModelFolder, new: ModelFolder, name: PartName, samples: dict[str, list[Tagged]]
) -> list[Error]:
    was, now = CharNet.of(old, name), CharNet.of(new, name)
    return [
        relative(
            f"loss on {about}", _mean_loss(was, texts), _mean_loss(now, texts), _MOST_EXTRA_LOSS
        )
        for about, texts in samples.items()
    ]


def _tagged(rows: pd.DataFrame, context: PartContext) -> list[Tagged]:
    lexicon = context.model.lexicon
    texts = _without_names(rows["text"], lexicon) if context.plan.without_names else rows["text"]
    columns = texts, rows["subject"], families(rows, context.preset, lexicon), rows["score"]
    return [
        (
            text,
            review_tags(
                subject,
                family,
                lexicon.scale.sentiment(score),
                lexicon.is_plain(text, name_forms(subject)),
            ),
        )
        for text, subject, family, score in zip(*columns, strict=True)
    ]


def _without_names(texts: pd.Series[str], lexicon: Lexicon) -> pd.Series[str]:
    names = {*lexicon.subjects, "Cabernet", "Pinot", "Cab", "Zin"}
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    plain = texts.str.replace(rf"\b(?:{any_name})\b", "wine", regex=True)
    return plain.str.replace(r"(^|[.!?] )wine", r"\1Wine", regex=True)


def _shape(texts: Sequence[Tagged], fewest_uses: int, width: int, layers: int) -> Shape:
    letters = Counter("".join(text for text, _ in texts))
    tags = Counter(tag for _, tags in texts for tag in tags if tag)
    return Shape(
        alphabet="".join(sorted(c for c, uses in letters.items() if 20 * uses >= fewest_uses)),
        tags=sorted(tag for tag, uses in tags.items() if uses >= fewest_uses) or [""],
        width=width,
        layers=layers,
    )


def _continuing(start: CharNet, has_encoder: bool) -> CharNet:
    network = CharNet(start.about.model_copy(update={"has_encoder": has_encoder}))
    network.load_state_dict(start.state_dict(), strict=False)
    if network.encoder and not start.encoder:
        network.encoder.load_state_dict(start.decoder.state_dict())
    return network


def _objective(
    network: CharNet, texts: list[Tagged], held_back: list[Tagged], rate: float
) -> Objective[_Example]:
    examples = _examples(network.to(best_device()), texts)
    return Objective(
        dict(network.named_parameters()),
        lambda number: shuffled_batches(examples, 32, random.Random(number)),
        lambda batch, step: _losses(network.train(), batch, step).mean(),
        rate,
        lambda: _mean_loss(network, held_back),
    )


def _examples(network: CharNet, texts: list[Tagged]) -> list[_Example]:
    return [
        _Example([*network.spell(text), END][:_LONGEST], network.mark(tags)) for text, tags in texts
    ]


def _losses(network: CharNet, batch: Sequence[_Example], seed: int) -> Tensor:
    """Nats [characters]. With an encoder, each text is cut in two, and only its suffix counts."""
    device = network.output.weight.device
    tokens = pad_sequence([torch.tensor(e.tokens) for e in batch], True, _PADDING).to(device)
    marks = torch.tensor([example.marks for example in batch], device=device)
    shortest = min(len(example.tokens) for example in batch)
    read = int(shortest * max(0, random.Random(seed).uniform(-0.1, 0.7))) if network.encoder else 0
    with fast_precision(device):
        logits = network(tokens[:, :-1].clamp(min=0), marks, read)  # [rows, suffix, alphabet]
    wanted = tokens[:, read + 1 :].flatten()
    losses = F.cross_entropy(logits.float().flatten(0, 1), wanted, reduction="none")
    return losses[wanted != _PADDING]


@torch.no_grad()
def _mean_loss(network: CharNet, texts: list[Tagged]) -> float:
    batches = enumerate(batched_by_length(_examples(network, texts), 64))
    return float(torch.cat([_losses(network.eval(), batch, n) for n, batch in batches]).mean())
