"""Training from a corpus: makes a model, has the gate judge it, and promotes it if it passes."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.config import Settings
from bot.learning.local import ServingModels, with_database
from bot.learning.registry import CHANGED_MEANWHILE, LocalModels, ModelRegistry
from generation.artifacts.folder import ModelFolder, PartName, UnusableModel
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from training.core.loop import Schedule
from training.core.progress import Progress
from training.data.corpus import Corpora, train_and_validation
from training.evaluation.labels import read_labelled
from training.finetune.train import DEFAULT_BASE, Recipe, train
from training.gate.decision import Verdict, gate
from training.parts.context import Plan
from training.parts.train import train_part
from training.sense.train import train_on_labels


class TrainingOptions(NamedTuple):
    engine: Literal["gpt2"] | PartName = "gpt2"
    passes: float | None = None
    minutes: float | None = None
    fresh: bool = False
    base: str | None = None
    synthetic: int = 0
    author: str | None = None
    without_names: bool = False
    labels: Sequence[Path] = ()


class Outcome(NamedTuple):
    model: ModelFolder
    active: str
    """The corpus's active version when training ended."""
    reason: str

    @property
    def promoted(self) -> bool:
        return self.active == self.model.version


def train_model(
    settings: Settings,
    corpus: str,
    options: TrainingOptions,
    command_words: Container[str],
    progress: Progress,
) -> Outcome:
    """A corpus's first model cannot be named by one of `command_words`, or by a wine."""
    if (options.base or options.synthetic) and options.engine != "gpt2":
        raise SommelierError("--base and --starters are for the gpt2 engine.")
    if (options.author or options.without_names) and options.engine not in ("lstm", "seq2seq"):
        raise SommelierError("--author and --without-names are for --engine lstm or seq2seq.")
    is_from_scratch = options.fresh or options.base
    if options.labels and (options.engine != "gpt2" or is_from_scratch or options.synthetic):
        raise SommelierError(
            "--labels carries on from the active GPT-2. It takes only --passes and --minutes."
        )
    notes = read_labelled(options.labels)
    corpora = Corpora(settings.corpus_folder)
    rows = pd.DataFrame() if options.engine == "names" else corpora.load(corpus)
    preset, serving = corpora.preset(corpus), ServingModels(settings)
    if corpus not in serving and (
        corpus in command_words or Parser(serving.active().lexicon).knows(corpus)
    ):
        raise SommelierError(f"“{corpus}” already means something in a request. Use another name.")

    places = settings.model_store, settings.runs
    if options.engine == "gpt2":
        start = options.base or (None if options.fresh else serving.get(corpus)) or DEFAULT_BASE
        schedule = Schedule(options.passes or 1, options.minutes)
        recipe, verdicts = Recipe(corpus, preset, schedule, start, options.synthetic), []
        judge = _gate(settings, serving, corpus, train_and_validation(rows, preset)[1], progress)
        learn = partial(train, rows, recipe)
        if options.labels:
            learn = partial(train_on_labels, notes, rows, preset, schedule, serving.active(corpus))
        model = learn(*places, progress, lambda draft: verdicts.append(judge(draft)))
        (verdict,) = verdicts
        remark = _about_votes(start, model)
    else:
        plan = Plan(
            *(options.engine, options.passes, options.minutes),
            *(options.fresh, options.author, options.without_names),
        )
        active, margin = serving.active(corpus), settings.learning.mood_margin / 100
        model, verdict = train_part(rows, preset, plan, active, *places, progress, margin)
        remark = ""

    async def promote(database: AsyncEngine) -> Outcome:
        registry, reason = (
            ModelRegistry(database, LocalModels(settings.model_store)),
            verdict.reason,
        )
        if verdict.passed:
            if await registry.promote(corpus, model.version, serving.recorded.get(corpus), reason):
                return Outcome(model, model.version, reason + remark)
            reason = CHANGED_MEANWHILE
        return Outcome(model, (serving.versions | await registry.active())[corpus], reason)

    return with_database(settings, promote)


def _gate(
    settings: Settings,
    serving: ServingModels,
    corpus: str,
    held_back: pd.DataFrame,
    progress: Progress,
) -> Callable[[ModelFolder], Verdict]:
    try:
        old = serving.get(corpus)
    except UnusableModel:  # a fresh start is one way out of that
        return lambda _: Verdict(False, "it cannot be read, so the gate had nothing to compare")
    if not old:
        return lambda _: Verdict(True, "it is the first")
    options, margin = settings.writing.options(), settings.learning.mood_margin / 100
    return lambda new: gate(new, old, held_back, progress, options, mood_margin=margin)


def _about_votes(start: ModelFolder | str, model: ModelFolder) -> str:
    if isinstance(start, str) or start.version == model.manifest.parent:
        return ""
    return (
        f"; it carries on from {model.manifest.parent}, from before any votes, "
        "so run `sommelier retrain` to learn them again"
    )
