"""From a corpus to a model folder: every stage of `sommelier train`, in order."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import torch
from tokenizers import Tokenizer
from torch import Tensor

from generation.artifacts.folder import ADAPTER, LEXICON, Manifest, ModelFolder, ModelStore
from generation.engines.gpt2.attribute import FlawAttribute, Heads
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from generation.engines.gpt2.flaw_head import FLAW_HEAD_FILE
from generation.engines.gpt2.header import EDITION
from generation.engines.gpt2.logit_biases import LogitBiases
from generation.engines.gpt2.stock import STOCK_FILE
from generation.errors import SommelierError
from generation.guards.copies import CopyFilter
from training.core.curves import save_curves
from training.core.examples import Example, encode, scored_examples, training_pass
from training.core.files import CHECKPOINT, DRAFT, workspace_for
from training.core.loop import Schedule, fit
from training.core.network import Network
from training.core.progress import Progress
from training.data.corpus import train_and_validation, with_one_spelling
from training.data.families import families
from training.data.presets import Preset
from training.evaluation.judge import Judge
from training.evaluation.synthetic import SYNTHETIC_REVIEWS, read_synthetic, write_synthetic
from training.finetune.heads import ROWS_NEEDED, fit_heads
from training.finetune.lexicon import build_lexicon
from training.finetune.logit_biases import count_logit_biases
from training.finetune.markov import count_chain
from training.gate.retention import probes, scoring_errors, slips

DEFAULT_BASE = "openai-community/gpt2"
_FEWEST_ROWS = 20
_WATCHED_ROWS = 48
_BATCH_SIZE = 16
_LEARNING_RATE = 2e-3


@dataclass(frozen=True)
class Recipe:
    corpus: str
    preset: Preset
    schedule: Schedule
    start: ModelFolder | str = DEFAULT_BASE
    """A model to carry on from, or the name or folder of a pretrained GPT-2."""
    synthetic: int = 0
    """How many reviews the new model writes. If any, the Markov chain is counted from those, and
    the folder holds no corpus text."""

    @property
    def base(self) -> str:
        if isinstance(self.start, ModelFolder):
            return self.start.manifest.base
        return str(Path(self.start).absolute()) if Path(self.start).is_dir() else self.start


def train(
    rows: pd.DataFrame,
    recipe: Recipe,
    model_store: ModelStore,
    runs: Path,
    progress: Progress,
    inspect: Callable[[ModelFolder], None] = lambda _: None,
) -> ModelFolder:
    """Called again with the same rows and starting point, it carries on from its checkpoint.
    `inspect` sees the finished draft before it is stored, while the checkpoint is still there."""
    start, base_name = recipe.start if isinstance(recipe.start, ModelFolder) else None, recipe.base
    # What is trained into a new adapter can never be taken out again, so no vote may go in.
    parent = model_store.before_votes(start) if start else None
    rows, held_back = train_and_validation(rows, recipe.preset)
    if len(rows) < _FEWEST_ROWS:
        raise SommelierError(f"Training needs {_FEWEST_ROWS} rows; there are only {len(rows)}.")

    identity = rows[["text", "subject", "score"]].to_csv(index=False)
    identity += parent.version if parent else base_name
    command = f"{recipe.corpus} gpt2" + ("" if parent else f" from {base_name}")
    with workspace_for(runs, command, identity) as workspace:
        progress("Reading the corpus", 0.0, "")
        known = parent.lexicon if parent else None
        rows = with_one_spelling(
            rows, [*known.subjects, *known.places, *known.authors] if known else []
        )
        rows = rows.assign(family=families(rows, recipe.preset, known))
        lexicon = build_lexicon(rows, recipe.preset, known)
        progress("Reading the corpus", 1.0, f"{len(rows):,} rows")
        base = fetch_base(base_name)
        tokenizer = load_tokenizer(base)
        vocabulary = _vocabulary(tokenizer, rows, parent)
        torch.manual_seed(0)
        network = Network(base, parent.path / ADAPTER if parent else None)
        earlier_passes = parent.manifest.metrics["passes"] if parent else 0.0

        def batches(number: int) -> list[list[Example]]:
            # A run that carries on from a parent must not replay the parent's order.
            seed = number + round(1000 * earlier_passes)
            return training_pass(
                tokenizer, rows, lexicon, _BATCH_SIZE, seed, recipe.preset.balanced
            )

        # The full rate would first undo some of what a parent has learned.
        objective = network.objective(batches, vocabulary, _LEARNING_RATE / (2 if parent else 1))
        if len(held_back):
            watched = scored_examples(tokenizer, held_back.head(_WATCHED_ROWS), lexicon)
            objective = replace(objective, watched_loss=lambda: network.mean_loss(watched))
        run = fit(objective, recipe.schedule, workspace / CHECKPOINT, "Fine-tuning", progress)
        metrics = {"rows": len(rows), "passes": earlier_passes + run.passes}
        metrics |= {"minutes": run.seconds / 60, "tokens": run.tokens}
        if len(held_back):
            examples = scored_examples(tokenizer, held_back, lexicon)
            metrics["validation_loss"] = network.mean_loss(examples)

        draft = ModelFolder(workspace / DRAFT)
        network.save_adapter(draft.path / ADAPTER, base_name)
        manifest = Manifest(
            corpus=recipe.corpus,
            domain=recipe.preset.domain,
            base=base_name,
            header=parent.manifest.header if parent else EDITION,
            parent=parent.version if parent else None,
            borrows=bool(parent and parent.manifest.borrows),
            metrics={name: round(value, 3) for name, value in metrics.items()},
        )
        draft.save_manifest(manifest)
        (draft.path / LEXICON).write_text(lexicon.model_dump_json(), encoding="utf-8")
        # A small corpus cannot fit these parts alone, so the parent's own writing helps out.
        helped = parent if len(rows) < ROWS_NEEDED else None
        enough = pd.concat([rows, read_synthetic(helped)], ignore_index=True) if helped else rows
        fit_heads(network, tokenizer, enough, lexicon, vocabulary, progress).save(draft.path)
        biases = (
            LogitBiases.load(helped.path)
            if helped
            else count_logit_biases(tokenizer, rows, lexicon)
        )
        biases.save(draft.path)
        judge = Judge.load(helped.path) if helped else _judge(rows, recipe.preset, parent)
        judge.save(draft.path)
        copies = CopyFilter.load(parent.path) if parent else None
        CopyFilter.build(rows["text"], copies).save(draft.path)
        for name in (FLAW_HEAD_FILE, FlawAttribute.FILE, STOCK_FILE):
            if parent and (parent.path / name).exists():
                shutil.copy(parent.path / name, draft.path)
        save_curves(draft, {"gpt2: Fine-tuning": run}, parent)
        if start:
            start.copy_parts(draft)
        _add_chain(draft, rows, parent, recipe, progress)
        inspect(draft)
        return model_store.add(draft.path, recipe.corpus)


def _judge(rows: pd.DataFrame, preset: Preset, parent: ModelFolder | None) -> Judge:
    """Later gates rely on it, so the parent's stays unless the new one reads each mood as well."""
    new = Judge.fit(rows, preset.balanced)
    if not parent:
        return new
    old = Judge.load(parent.path)
    return (
        old if slips(scoring_errors(old.scores, new.scores, probes(parent), preset.scale)) else new
    )


def _vocabulary(tokenizer: Tokenizer, rows: pd.DataFrame, parent: ModelFolder | None) -> Tensor:
    """The tokens used twice or more. Scoring no others makes training and serving faster."""
    examples = encode(tokenizer, [""] * len(rows), rows["text"])
    counts = torch.bincount(torch.tensor([token for e in examples for token in e.tokens[1:]]))
    used = (counts >= 2).nonzero()[:, 0]
    inherited = Heads.load(parent.path, used.device).vocabulary if parent else used
    merged: Tensor = torch.cat([used, inherited]).unique()
    return merged


def _add_chain(
    draft: ModelFolder,
    rows: pd.DataFrame,
    parent: ModelFolder | None,
    recipe: Recipe,
    progress: Progress,
) -> None:
    if recipe.synthetic:
        write_synthetic(draft, recipe.synthetic, progress)
        rows = read_synthetic(draft)
    elif parent and (parent.path / SYNTHETIC_REVIEWS).exists():
        # They speak for the subjects that the parent knows and this corpus lacks.
        shutil.copy(parent.path / SYNTHETIC_REVIEWS, draft.path)
        rows = pd.concat([rows, read_synthetic(draft)], ignore_index=True)
    count_chain(rows, draft.lexicon).save(draft.path)
