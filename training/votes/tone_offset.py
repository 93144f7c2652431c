"""Measures how far a taste has raised the tone of neutral reviews, so that it can be undone.

Liked words tend to be those of good wine. The outer moods have room for that, but a neutral review
is written near the top of its band, and half a point tips many over. The critic does the reading,
which leaves the gate's judge free to check the result.
"""

from dataclasses import replace
from statistics import mean

from generation.artifacts.folder import ModelFolder
from generation.engines.critic.critic import Critic
from generation.options import Options
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation.samples import spread_of_requests, write_all

_REQUESTS = 128
_MOST = 1.5


def tone_offset(new: ModelFolder, old: ModelFolder, options: Options, progress: Progress) -> float:
    """In points. It is 0 for a model with no critic."""
    if not new.part("critic"):
        return 0.0
    critic = Critic.of(new, "critic")
    requests = spread_of_requests(new.lexicon, _REQUESTS, seed=1, moods=["neutral"])

    def points(model: ModelFolder, stage: str) -> float:
        # One draft each buys four times as many reviews, but misses what picking adds.
        reviews = write_all(Writer(model, replace(options, drafts=1)), requests, stage, progress)
        return mean(opinion.points for opinion in critic.judge([r.text for r in reviews if r]))

    before, after = points(old, "Tone: the old model"), points(new, "Tone: the new model")
    return round(max(0.0, min(after - before, _MOST)), 2)
