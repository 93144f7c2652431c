"""From votes to a model folder that has passed the gate, or the reason that there is none."""

import shutil
import zlib
from pathlib import Path

import pandas as pd

from generation.artifacts.folder import ADAPTER, ModelFolder, ModelStore
from generation.artifacts.taste import Taste
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from generation.engines.markov.chain import Chain
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.guards.copies import CopyFilter
from generation.options import Options
from generation.request.feedback import Feedback, RunState
from training.core.examples import scored_examples
from training.core.files import DRAFT
from training.core.network import Network
from training.core.progress import Progress
from training.gate.decision import fluency_texts, gate
from training.gate.moods import MARGIN
from training.votes.kto import BETA, kto, log_probs
from training.votes.taste import (
    agreement,
    as_rows,
    fit_taste,
    in_words,
    mood_matched,
    reason_to_doubt,
    rivals,
    with_favourites,
)
from training.votes.tone_offset import tone_offset

_ANCHORS = 48
_ONE_HELD_BACK_IN = 5
_MOST_HELD_BACK = 80


def retrain(
    feedback: Feedback,
    model_store: ModelStore,
    real_reviews: pd.DataFrame,
    options: Options,
    scratch: Path,
    progress: Progress,
    mood_margin: float = MARGIN,
) -> RunState:
    """`real_reviews` are a corpus's held-back rows, and may be none."""
    active = model_store.open(feedback.model)
    rows = as_rows(feedback, active.lexicon.scale)
    progress("Looking for a taste", 0.0, "")
    known = Taste.load(active.path)
    if doubt := reason_to_doubt(rows, known):
        return RunState(state="rejected", remark=doubt)

    # Always from before any votes, on all of them: drift cannot build up from round to round, and
    # a vote that has been taken back is unlearned.
    parent = active.manifest.parent
    start = model_store.open(parent) if parent and active.manifest.from_votes else active
    draft = ModelFolder(shutil.copytree(start.path, scratch / DRAFT))
    # Release 0.2 could train votes into the start itself. Its adapter then has to be set aside.
    unvoted = model_store.before_votes(start)
    shutil.copytree(unvoted.path / ADAPTER, draft.path / ADAPTER, dirs_exist_ok=True)
    active.copy_parts(draft)
    manifest = start.manifest.carried_on(parent=start.version, from_votes=True)
    draft.save_manifest(manifest)  # the gate must see it as it will be served
    new = rows[rows["is_new"]].sample(frac=1, random_state=0)
    new = new[new["liked"] | new["pair"].isna()]  # a duel's loser goes where its winner does
    drawn = new[new.groupby("liked").cumcount() % _ONE_HELD_BACK_IN == 0].head(_MOST_HELD_BACK)
    held_back = pd.concat([drawn, rows[~rows["liked"] & rows["pair"].isin(drawn["pair"].dropna())]])
    training = rows.drop(held_back.index)
    steps, rewards = _train_adapter(
        draft, training, held_back, fluency_texts(real_reviews, start), progress
    )
    before = agreement(held_back["text"].map(known.log_odds), held_back)
    after = agreement(rewards + held_back["text"].map(fit_taste(training).log_odds), held_back)
    predicted = f"held-back votes ranked right went from {before:.0%} to {after:.0%}"
    if after <= before:
        return RunState(state="rejected", remark=predicted)

    chain = Chain.load(start.path)
    taste = with_favourites(fit_taste(rows), rows, NaiveBayes(chain))
    taste.save(draft.path)
    taste.tone_offset = tone_offset(draft, start, options, progress)
    taste.save(draft.path)
    chain.favouring(taste.weight).save(draft.path)
    CopyFilter.build(rows["text"][rows["liked"]], CopyFilter.load(start.path)).save(draft.path)
    # Against the start, so that small slips cannot add up. New votes bring new requests, or
    # one lucky sample of the old model's would turn every candidate away.
    seed = zlib.crc32(rows["votes"].to_numpy().tobytes())
    verdict = gate(draft, start, real_reviews, progress, options, seed, mood_margin)
    checked = "" if start is active else f"against {start.version}, from before any votes, "
    checked += verdict.reason
    if unvoted is not start:
        checked += (
            f"; old votes were trained into {start.version}, so GPT-2 began again from "
            f"{unvoted.version}, and needs `sommelier train` to learn the corpus anew"
        )
    if not verdict.passed:
        return RunState(state="rejected", remark=checked)
    figures = {
        "rated": len(rows),
        "liked": rows["liked"].sum(),
        "steps": steps,
        "votes_ranked": after,
    }
    manifest.metrics |= {n: round(float(v), 3) for n, v in (figures | verdict.figures).items()}
    draft.save_manifest(manifest)
    model = model_store.add(draft.path, manifest.corpus)
    remark = f"{in_words(taste, rows)}; {predicted}; {checked}"
    return RunState(state="passed", remark=remark, model=model.version)


def _train_adapter(
    draft: ModelFolder,
    training: pd.DataFrame,
    held_back: pd.DataFrame,
    fluent: pd.DataFrame,
    progress: Progress,
) -> tuple[int, pd.Series[float]]:
    """Returns the steps taken, and how much likelier that has made each held-back review."""
    base = fetch_base(draft.manifest.base)
    network, tokenizer = Network(base, draft.path / ADAPTER), load_tokenizer(base)
    vocabulary = Heads.load(draft.path, network.device).vocabulary
    anchors = (fluent if len(fluent) else training).head(_ANCHORS)
    examples, unseen, anchored = (
        scored_examples(tokenizer, part, draft.lexicon, plain)
        for part, plain in ((training, True), (held_back, True), (anchors, False))
    )
    before = log_probs(network, unseen, vocabulary)
    weights = mood_matched(training)
    steps = kto(
        network,
        examples,
        training["liked"].tolist(),
        weights.tolist(),
        anchored,
        vocabulary,
        progress,
        rivals(training),
    )
    network.save_adapter(draft.path / ADAPTER, draft.manifest.base)
    rewards = BETA * (log_probs(network, unseen, vocabulary) - before)
    return steps, pd.Series(rewards.tolist(), held_back.index)
