"""Fine-tuning against transformers' Trainer: the same adapter, precision, rows and batch size."""

import random
import tempfile
from pathlib import Path

import pandas as pd
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GPT2LMHeadModel, Trainer, TrainingArguments
from transformers.trainer_callback import PrinterCallback

from benchmarks.timing import Table, seconds
from generation.artifacts.folder import ADAPTER, ModelFolder
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from training.core.examples import Example, training_pass
from training.core.loop import Schedule, fit
from training.core.network import Network, adapted
from training.core.precision import bfloat16_is_fast

_BATCH_SIZE = 16
_STEPS = 8


def finetuning(model: ModelFolder, rows: pd.DataFrame) -> Table:
    base, adapter = fetch_base(model.manifest.base), model.path / ADAPTER
    batches = training_pass(load_tokenizer(base), rows, model.lexicon, _BATCH_SIZE, 0)[:_STEPS]
    examples = [example for batch in batches for example in batch]
    random.Random(0).shuffle(examples)
    network = Network(base, adapter)
    vocabulary = Heads.load(model.path, network.device).vocabulary
    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch,
            per_device_train_batch_size=_BATCH_SIZE,
            num_train_epochs=1,
            bf16=bfloat16_is_fast(network.device),
            use_cpu=network.device.type == "cpu",
            save_strategy="no",
            remove_unused_columns=False,
            disable_tqdm=True,
        )
        stock = adapted(GPT2LMHeadModel.from_pretrained(base), adapter)
        trainer = Trainer(stock, arguments, _collate, examples)
        trainer.remove_callback(PrinterCallback)
        checkpoint = Path(scratch, "checkpoint")
        theirs = seconds(trainer.train)
        objective = network.objective(lambda _: batches, vocabulary, 1e-3)
        ours = seconds(lambda: fit(objective, Schedule(), checkpoint, "", lambda *_: None))
    tokens = sum(len(example.tokens) for example in examples)
    return [
        {"fine-tuning": name, "tokens a second": tokens / time, "× first": theirs / time}
        for name, time in {"transformers' Trainer": theirs, "Sommelier": ours}.items()
    ]


def _collate(batch: list[Example]) -> dict[str, Tensor]:
    tokens = pad_sequence([torch.tensor(e.tokens) for e in batch], True, -100)
    labels = tokens.clone()
    for row, example in zip(labels, batch, strict=True):
        row[: example.review_start] = -100
    return {"input_ids": tokens.clamp(min=0), "attention_mask": tokens >= 0, "labels": labels}
