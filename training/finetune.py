"""The fine-tuning loop, with checkpoints that a killed run resumes from."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from training.examples import Example
from training.files import replacing
from training.network import Network

_WARM_UP_STEPS = 20
_COOL_DOWN_SHARE = 0.6
_WHOLE_VOCABULARY_EVERY = 8


@dataclass(frozen=True)
class Schedule:
    passes: float = 1.0
    minutes: float | None = None
    """Ends the run sooner. The learning rate is brought down in time either way."""
    learning_rate: float = 2e-3
    checkpoint_seconds: float = 60.0


class Run(BaseModel):
    """How far a run has come."""

    steps: int = 0
    passes: float = 0.0
    tokens: int = 0
    seconds: float = 0.0
    losses: list[float] = []

    def share_done(self, schedule: Schedule) -> float:
        by_time = self.seconds / (60 * schedule.minutes) if schedule.minutes else 0.0
        return max(self.passes / schedule.passes, by_time)


def finetune(
    network: Network,
    batches_of_pass: Callable[[int], list[list[Example]]],
    vocabulary: Tensor,
    schedule: Schedule,
    checkpoint: Path,
    on_step: Callable[[Run], object],
) -> Run:
    parameters = list(network.trainable.values())
    optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.99), weight_decay=0.01)
    run = _restore(checkpoint, network, optimizer) if checkpoint.exists() else Run()
    saved_at = run.seconds
    batches = batches_of_pass(0)
    loaded_pass = 0

    while (done := run.share_done(schedule)) < 1:
        started = time.monotonic()
        current_pass, index = divmod(run.steps, len(batches))
        if current_pass != loaded_pass:
            batches, loaded_pass = batches_of_pass(current_pass), current_pass
        factor = min((run.steps + 1) / _WARM_UP_STEPS, 1.0, (1 - done) / _COOL_DOWN_SHARE)
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * factor

        # Without these steps nothing would push down the tokens outside the vocabulary.
        whole = run.steps % _WHOLE_VOCABULARY_EVERY == 0
        loss = network.loss(batches[index], None if whole else vocabulary).mean()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
        optimizer.step()
        optimizer.zero_grad()

        run.steps += 1
        run.passes = run.steps / len(batches)
        run.tokens += sum(len(example.tokens) for example in batches[index])
        run.losses.append(round(loss.item(), 3))
        run.seconds += time.monotonic() - started
        if run.seconds - saved_at >= schedule.checkpoint_seconds or run.share_done(schedule) >= 1:
            _save(checkpoint, network, optimizer, run)
            saved_at = run.seconds
        on_step(run)
    return run


def _save(path: Path, network: Network, optimizer: torch.optim.Optimizer, run: Run) -> None:
    tensors = {
        f"{name}/{part}": tensor.detach()
        for name, weight in network.trainable.items()
        for part, tensor in {"weight": weight, **optimizer.state[weight]}.items()
    }
    with replacing(path) as draft:
        save_file(tensors, draft, metadata={"run": run.model_dump_json()})


def _restore(path: Path, network: Network, optimizer: torch.optim.Optimizer) -> Run:
    for key, tensor in load_file(path).items():
        name, part = key.split("/")
        weight = network.trainable[name]
        if part == "weight":
            weight.data.copy_(tensor)
        else:
            optimizer.state[weight][part] = tensor if part == "step" else tensor.to(weight.device)
    with safe_open(path, "pt") as file:
        return Run.model_validate_json(file.metadata()["run"])
