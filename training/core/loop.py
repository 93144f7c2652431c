"""The supervised training loop, with checkpoints that a killed run resumes from.

GPT-2's fine-tuning and the small networks share it. Learning from votes takes two dozen steps, and
has a loop of its own in `training.votes.kto`.
"""

import time
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from generation.errors import SommelierError
from training.core.files import replacing
from training.core.progress import Progress

_WARM_UP_STEPS = 20
_COOL_DOWN_SHARE = 0.6
_PATIENCE = 3
_WATCHED_POINTS = 10


class Tokenized(Protocol):
    @property
    def tokens(self) -> Sized: ...


@dataclass(frozen=True)
class Schedule:
    passes: float = 1.0
    minutes: float | None = None
    """Ends the run sooner. The learning rate is brought down in time either way."""
    checkpoint_seconds: float = 60.0


@dataclass(frozen=True)
class Objective[Item: Tokenized]:
    """What is to be learned, and from what."""

    weights: Mapping[str, Tensor]
    batches_of_pass: Callable[[int], list[list[Item]]]
    loss: Callable[[Sequence[Item], int], Tensor]
    """Of a batch, at a step."""
    learning_rate: float
    validation_loss: Callable[[], float] | None = None
    """Each time it fails to improve, the rate is halved. Three such times in a row end the run,
    and the best weights are kept."""
    steps_between_checks: int = 500
    watched_loss: Callable[[], float] | None = None
    """A validation loss that is only recorded, ten times in a run, and decides nothing."""


class Run(BaseModel):
    """How far a run has come."""

    steps: int = 0
    passes: float = 0.0
    tokens: int = 0
    seconds: float = 0.0
    losses: list[float] = []
    checks: list[float] = []
    """The validation loss, each time that it was measured."""
    validation_curve: list[tuple[int, float]] = []
    """Steps, and the loss that was checked or watched there."""

    @property
    def setbacks(self) -> list[bool]:
        """For each check but the first, whether it failed to improve on all before it."""
        return [loss >= min(self.checks[:n]) for n, loss in enumerate(self.checks) if n]

    def share_done(self, schedule: Schedule) -> float:
        by_time = self.seconds / (60 * schedule.minutes) if schedule.minutes else 0.0
        has_stalled = self.setbacks[-_PATIENCE:] == [True] * _PATIENCE
        return min(1.0, max(self.passes / schedule.passes, by_time, has_stalled))


def fit[Item: Tokenized](
    objective: Objective[Item], schedule: Schedule, checkpoint: Path, stage: str, progress: Progress
) -> Run:
    state = _State(objective.weights)
    if checkpoint.exists():
        progress("Resuming from a checkpoint", 1.0, "")
        try:
            state.restore(checkpoint)
        except SafetensorError, LookupError, ValueError:
            raise SommelierError(f"{checkpoint} is damaged. Delete it to start again.") from None
    run, optimizer = state.run, state.optimizer
    saved_at, batches, loaded_pass = run.seconds, objective.batches_of_pass(0), 0

    while (done := run.share_done(schedule)) < 1:
        started = time.monotonic()
        current_pass, index = divmod(run.steps, len(batches))
        if current_pass != loaded_pass:
            batches, loaded_pass = objective.batches_of_pass(current_pass), current_pass
        factor = min((run.steps + 1) / _WARM_UP_STEPS, 1.0, (1 - done) / _COOL_DOWN_SHARE)
        optimizer.param_groups[0]["lr"] = objective.learning_rate * factor / 2 ** sum(run.setbacks)

        loss = objective.loss(batches[index], run.steps)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(objective.weights.values(), 1.0, error_if_nonfinite=True)
        optimizer.step()
        optimizer.zero_grad()

        run.steps += 1
        run.passes = run.steps / len(batches)
        run.tokens += sum(len(example.tokens) for example in batches[index])
        run.losses.append(round(loss.item(), 3))
        run.seconds += time.monotonic() - started
        is_due = run.steps % objective.steps_between_checks == 0 or run.share_done(schedule) == 1
        if objective.validation_loss and is_due:
            state.check(objective.validation_loss())
        points_due = int(run.share_done(schedule) * _WATCHED_POINTS)
        if objective.watched_loss and points_due > int(done * _WATCHED_POINTS):
            run.validation_curve.append((run.steps, objective.watched_loss()))
        if run.seconds - saved_at >= schedule.checkpoint_seconds or run.share_done(schedule) == 1:
            state.save(checkpoint)
            saved_at = run.seconds
        recent = run.losses[-50:]
        remark = f"step {run.steps}, loss {sum(recent) / len(recent):.2f}"
        progress(stage, run.share_done(schedule), remark)
    for name, best in state.best.items():
        objective.weights[name].data.copy_(best)
    return run


class _State:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self._weights, self.run = weights, Run()
        self.optimizer = torch.optim.AdamW(
            weights.values(), betas=(0.9, 0.99), weight_decay=0.01, fused=True
        )
        self.best: dict[str, Tensor] = {}

    def check(self, loss: float) -> None:
        self.run.checks.append(loss)
        self.run.validation_curve.append((self.run.steps, loss))
        if loss == min(self.run.checks):
            self.best = {name: weight.detach().clone() for name, weight in self._weights.items()}

    def save(self, path: Path) -> None:
        tensors = {f"{name}/best": best for name, best in self.best.items()} | {
            f"{name}/{part}": tensor.detach()
            for name, weight in self._weights.items()
            for part, tensor in {"weight": weight, **self.optimizer.state[weight]}.items()
        }
        with replacing(path) as draft:
            save_file(tensors, draft, metadata={"run": self.run.model_dump_json()})

    def restore(self, path: Path) -> None:
        for key, tensor in load_file(path).items():
            name, part = key.split("/")
            weight = self._weights[name]
            if part == "weight":
                weight.data.copy_(tensor)
            elif part == "best":
                self.best[name] = tensor
            else:
                self.optimizer.state[weight][part] = tensor.to(weight.device)
        with safe_open(path, "pt") as file:
            self.run = Run.model_validate_json(file.metadata()["run"])
