"""One retrain, in a process of its own that gives way to reviews and ends with its worker."""

import logging
import os
import shutil
import sys
import threading
import time
from pathlib import Path

from bot.config import Settings
from bot.ops.logs import configure_logging, describe
from bot.worker.child import exit_with_parent
from bot.worker.runs import CANCEL, FEEDBACK, STATE
from generation.errors import SommelierError
from generation.request.feedback import Feedback, RunState
from generation.wine.corpus import DEFAULT_CORPUS
from training.core.files import only_trainer, replacing

log = logging.getLogger(__name__)

_SPANS = {
    "Looking for a taste": (0.02, 0.04),
    "Learning from the votes": (0.04, 0.25),
    "Tone: the old model": (0.25, 0.32),
    "Tone: the new model": (0.32, 0.39),
    "Gate: fluency": (0.39, 0.45),
    "Gate: the old GPT-2": (0.45, 0.67),
    "Gate: the new GPT-2": (0.67, 0.89),
    "Gate: the old GPT-2, a second look": (0.89, 0.93),
    "Gate: the new GPT-2, a second look": (0.93, 0.97),
}
_LAST_SPAN = (0.97, 0.97)  # the Markov sommelier's part of the gate takes seconds


class _Run:
    def __init__(self, folder: Path) -> None:
        self._folder, self._writing = folder, threading.Lock()

    def report(self, stage: str, share: float, _: str) -> None:
        start, end = _SPANS.get(stage, _LAST_SPAN)
        with self._writing:
            self._write(RunState(share=start + share * (end - start), remark=stage))

    def end(self, state: RunState) -> None:
        with self._writing:
            self._write(state)
            (self._folder / FEEDBACK).unlink()
            shutil.rmtree(self._folder / "model", ignore_errors=True)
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
    feedback, corpora = (
        Feedback.model_validate_json((folder / FEEDBACK).read_bytes()),
        Corpora(settings.corpus_folder),
    )
    real = (
        split(corpora.load(DEFAULT_CORPUS))[1]
        if DEFAULT_CORPUS in corpora.names()
        else pd.DataFrame()
    )
    with only_trainer(settings.runs):
        return retrain(
            feedback, settings.model_store, real, settings.writing.options(), folder, run.report
        )


def main() -> None:
    os.nice(19)
    if (
        sys.platform == "linux"
    ):  # even at the lowest priority, it would hold a review up at each step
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
