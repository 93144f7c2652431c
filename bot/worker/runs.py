"""Retrains, each in a child process. A run's state is in its folder, so it outlives a worker."""

import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from bot.config import Settings
from generation.artifacts.writes import writing_to
from generation.errors import SommelierError
from generation.request.feedback import Feedback, RunState

FEEDBACK, STATE, CANCEL = "feedback.json", "state.json", "cancel"
_ALIVE = "alive.lock"


class Runs:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def start(self, name: str, feedback: Feedback) -> None:
        """Does nothing the second time, so the call is safe to repeat."""
        folder = self._folder(name)
        with writing_to(folder):
            try:
                folder.mkdir(parents=True)
            except FileExistsError:
                return
            # The child ends with this process, so the lock is held exactly while it lives.
            with (alive := FileLock(folder / _ALIVE, thread_local=False)):
                (folder / FEEDBACK).write_text(feedback.model_dump_json(), encoding="utf-8")
                child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "bot.worker.trainer", str(folder)],
                    stdin=subprocess.PIPE,
                    env=os.environ | self._settings.for_child(),
                )
                alive.acquire()  # a second time, for the thread to release

        def wait() -> None:
            with child:
                child.wait()
            try:
                clear(folder)
            finally:
                alive.release()

        threading.Thread(target=wait, daemon=True).start()

    def state(self, name: str) -> RunState:
        folder = self._folder(name)
        has_ended = _clear_if_ended(folder)  # first, or it could end between the two looks
        try:
            state = RunState.model_validate_json((folder / STATE).read_bytes())
        except FileNotFoundError, ValidationError:
            state = RunState()
        if has_ended and state.state == "running":
            return RunState(state="failed", remark="its process was stopped, or ran out of memory")
        return state

    def cancel(self, name: str) -> None:
        if self.state(name).state == "running":
            (self._folder(name) / CANCEL).touch()

    def sweep(self) -> None:
        for folder in self._settings.runs.glob("votes-*/"):
            if _working_files(folder):
                _clear_if_ended(folder)

    def _folder(self, name: str) -> Path:
        if not re.fullmatch(r"\w{1,64}", name):
            raise SommelierError("That is not a run's name.")
        return self._settings.runs / f"votes-{name}"


def clear(folder: Path) -> None:
    """Removes the reviews and the draft model, and keeps the result."""
    for path in _working_files(folder):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def _working_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name not in (STATE, _ALIVE)]


def _clear_if_ended(folder: Path) -> bool:
    """Returns whether the run has ended, or never began."""
    if folder.exists():
        try:
            with FileLock(folder / _ALIVE, blocking=False):
                clear(folder)
        except Timeout:
            return False
    return True
