"""Has palates fitted in a child process. In a thread, a fit would hold the interpreter's lock, and
stall the reviews."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from generation.errors import SommelierError
from generation.request.feedback import Feedback


class PalateFitting:
    def __init__(self, models: Path) -> None:
        self._command = [sys.executable, "-P", "-m", "bot.worker.fitter", str(models)]
        self._child: Popen[bytes] | None = None
        # An exchange in this thread is never cut short, so no answer is left for the next caller.
        self._thread = ThreadPoolExecutor(1, "palates")

    async def fit(self, feedback: Feedback) -> str:
        """A `Palate`, as JSON."""
        return await asyncio.wrap_future(self._thread.submit(self._exchange, feedback))

    def close(self) -> None:
        if child := self._child:
            child.kill()
            with suppress(BrokenPipeError), child:  # closes its pipes, and waits for it
                self._child = None

    def _exchange(self, feedback: Feedback) -> str:
        if not self._child or self._child.poll() is not None:
            self.close()
            one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            self._child = Popen(
                self._command, stdin=PIPE, stdout=PIPE, env=one_core, process_group=0
            )
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write(feedback.model_dump_json().encode() + b"\n")
            self._child.stdin.flush()
            if (answer := self._child.stdout.readline()).endswith(b"\n"):
                return answer.decode()
        self.close()
        raise SommelierError("A palate could not be fitted. The worker's log may say why.")
