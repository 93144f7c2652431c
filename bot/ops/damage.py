"""Finds the damaged models and corpora of a home folder, for `doctor` and `backup`."""

from bot.config import Settings
from training.data.corpus import Corpora


def damaged_files(settings: Settings) -> list[str]:
    """A line for each, with the file and the remedy."""
    return [*settings.model_store.damage(), *Corpora(settings.corpus_folder).faults()]
