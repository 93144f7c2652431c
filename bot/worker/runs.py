"""Retrains, each in a child process. A run's state is in its folder, so it outlives a worker."""

import fcntl
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from bot.config import Settings
from generation.errors import SommelierError
from generation.request.feedback import Feedback, RunState

FEEDBACK, STATE, CANCEL, _ALIVE = "lesson.json", "state.json", "cancel", "alive.lock"


class Runs:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._children: list[subprocess.Popen[bytes]] = []

    def start(self, name: str, feedback: Feedback) -> None:
        """Does nothing the second time, so the call is safe to repeat."""
        folder = self._folder(name)
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            return
        (folder / FEEDBACK).write_text(feedback.model_dump_json(), encoding="utf-8")
        with (folder / _ALIVE).open("w") as alive:
            fcntl.flock(alive, fcntl.LOCK_EX)  # the child inherits it, and holds it until it ends
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "bot.worker.trainer", str(folder)],
                stdin=subprocess.PIPE,
                pass_fds=[alive.fileno()],
                env=os.environ | self._settings.for_child(),
            )
        self._children.append(child)

    def state(self, name: str) -> RunState:
        folder = self._folder(name)
        for child in [child for child in self._children if child.poll() is not None]:
            child.communicate()
            self._children.remove(child)
        is_alive = _is_locked(folder / _ALIVE)  # first, or it could end between the two looks
        written = folder / STATE
        state = RunState(**json.loads(written.read_bytes())) if written.exists() else RunState()
        if not is_alive:
            (folder / FEEDBACK).unlink(missing_ok=True)
            if state.state == "running":
                return RunState(
                    state="failed", remark="its process was stopped, or ran out of memory"
                )
        return state

    def cancel(self, name: str) -> None:
        if self.state(name).state == "running":
            (self._folder(name) / CANCEL).touch()

    def _folder(self, name: str) -> Path:
        if not re.fullmatch(r"\w{1,64}", name):
            raise SommelierError("That is not a run's name.")
        return self._settings.runs / f"votes-{name}"


def _is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
