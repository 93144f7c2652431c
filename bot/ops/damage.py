"""Finds the damaged models, corpora and dials of a home folder, for `doctor` and `backup`."""

from bot.config import Settings
from generation.dials.store import DialStore
from generation.errors import SommelierError
from training.data.corpus import Corpora


def damaged_files(settings: Settings) -> list[str]:
    """A line for each, with the file and the remedy."""
    dials = DialStore(settings.home).listing().values()
    return [
        *settings.model_store.damage(),
        *Corpora(settings.corpus_folder).faults(),
        *(str(entry) for entry in dials if isinstance(entry, SommelierError)),
    ]
