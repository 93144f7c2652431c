"""One retrain, in a process of its own that gives way to reviews and ends with its worker."""

import logging
import os
import sys
import threading
import time
from pathlib import Path

from bot.config import Settings
from bot.ops.logs import configure_logging, describe
from bot.worker.child import exit_with_parent
from bot.worker.runs import CANCEL, FEEDBACK, STATE, clear
from generation.artifacts.writes import writing_to
from generation.errors import SommelierError
from generation.request.feedback import Feedback, RunState
from training.core.files import only_trainer, replacing

log = logging.getLogger(__name__)

# Where each stage begins and ends on the progress bar.
_SPANS = {
    "Looking for a taste": (0.02, 0.04),
    "Learning from the votes": (0.04, 0.15),
    "Tone: the old model": (0.15, 0.19),
    "Tone: the new model": (0.19, 0.23),
    "Gate: fluency": (0.23, 0.27),
    "Gate: Markov": (0.27, 0.33),
    "Gate: GPT-2": (0.33, 0.97),
}
_SECONDS_BETWEEN_REPORTS = 0.25


class _Run:
    def __init__(self, folder: Path) -> None:
        self._folder, self._writing = folder, threading.Lock()
        self._span, self._reported = (0.0, 0.0), 0.0

    def report(self, stage: str, share: float, _: str) -> None:
        if share and time.monotonic() - self._reported < _SECONDS_BETWEEN_REPORTS:
            return
        self._span, self._reported = _SPANS.get(stage, self._span), time.monotonic()
        start, end = self._span
        with self._writing:
            self._write(RunState(share=start + share * (end - start), remark=stage))

    def end(self, state: RunState) -> None:
        with self._writing:
            clear(self._folder)  # first, in case the disk is full
            self._write(state)
            os._exit(0)

    def watch_for_cancel(self) -> None:
        while not (self._folder / CANCEL).exists():
            time.sleep(0.2)
        self.end(RunState(state="cancelled", remark="an admin cancelled it"))

    def _write(self, state: RunState) -> None:
        with replacing(self._folder / STATE) as draft:
            draft.write_text(state.model_dump_json(), encoding="utf-8")


def _retrain(folder: Path, run: _Run) -> RunState:
    import pandas as pd

    from training.data.corpus import Corpora, split
    from training.votes.retrain import retrain

    settings = Settings(_env_file=None)
    feedback = Feedback.model_validate_json((folder / FEEDBACK).read_bytes())
    model_store, corpora = settings.model_store, Corpora(settings.corpus_folder)
    corpus = model_store.open(feedback.model).manifest.corpus
    real = split(corpora.load(corpus))[1] if corpus in corpora.names() else pd.DataFrame()
    options, margin = settings.writing.options(), settings.learning.mood_margin / 100
    with only_trainer(settings.runs), writing_to(folder):
        return retrain(feedback, model_store, real, options, folder, run.report, margin)


def main() -> None:
    os.nice(19)
    # Even at the lowest priority, it would hold a review up at each step.
    if sys.platform == "linux":
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    configure_logging(Settings(_env_file=None).monitoring.json_logs)
    folder = Path(sys.argv[1])
    run = _Run(folder)
    for watch in (exit_with_parent, run.watch_for_cancel):
        threading.Thread(target=watch, daemon=True).start()
    try:
        run.end(_retrain(folder, run))
    except SommelierError as error:
        run.end(RunState(state="failed", remark=str(error)))
    except Exception as error:
        log.exception("A retrain failed.")
        run.end(RunState(state="failed", remark=describe(error)))


if __name__ == "__main__":
    main()
