"""Runs the command in a fork of a process that has already imported its libraries, which saves up
to six seconds a time. Sommelier's own modules are imported afresh, in the order that users get."""

import asyncio
import multiprocessing.forkserver
import os
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from subprocess import CompletedProcess

from tests.support.patience import be_patient

_READ_ON_IMPORT = ("HF_", "OMP_", "PYTHON", "XDG_")


def can_fork(environment):
    """Not in a benchmark, nor beside a GPU: an import may start CUDA, which no fork can use."""
    if "PYTEST_VERSION" not in os.environ:
        return False
    is_plain = sys.platform == "linux" and not Path("/dev/nvidiactl").exists()
    is_same = _read_on_import(environment) == _read_on_import(os.environ)
    return is_plain and is_same and _read_on_import(environment) == _server_environment()


def run_forked(arguments, stdin, environment, timeout):
    (its_input, feed), (out, its_output), (err, its_errors) = (Pipe(False) for _ in range(3))
    child = _started(arguments, environment, (its_input, its_output, its_errors))
    with ThreadPoolExecutor(3) as threads:
        threads.submit(_write, feed, stdin)
        said = [threads.submit(_read, end) for end in (out, err)]
        child.join(timeout)
        if child.is_alive():
            child.kill()
            raise TimeoutError(f"sommelier {' '.join(arguments)} did not end")
    return CompletedProcess(arguments, child.exitcode, *(text.result() for text in said))


class Forked:
    """As much of asyncio's `Process` as tests use."""

    def __init__(self, arguments, environment, log):
        with Path(os.devnull).open() as nothing:
            ends = [Connection(os.dup(file.fileno())) for file in (nothing, log, log)]
        self._child = _started(arguments, environment, ends)
        self.pid, self.kill, self.terminate = (
            self._child.pid,
            self._child.kill,
            self._child.terminate,
        )

    @property
    def returncode(self):
        return self._child.exitcode

    async def wait(self):
        while self.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return self.returncode


def _started(arguments, environment, ends):
    """`ends` become its standard streams."""
    context = multiprocessing.get_context("forkserver")
    child = context.Process(target=_main, args=(arguments, environment, ends))
    child.start()
    for end in ends:
        end.close()
    return child


@cache
def _server_environment():
    multiprocessing.set_forkserver_preload(["tests.support.preloaded"])
    multiprocessing.forkserver.ensure_running()
    return _read_on_import(os.environ)


def _read_on_import(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_ON_IMPORT)}


def _write(end, text):
    with end, open(end.fileno(), "w", encoding="utf-8", closefd=False) as stream:
        stream.write(text)


def _read(end):
    with end, open(end.fileno(), encoding="utf-8", closefd=False) as stream:
        return stream.read()


def _main(arguments, environment, ends):
    for number, (name, mode) in enumerate([("stdin", "r"), ("stdout", "w"), ("stderr", "w")]):
        os.dup2(ends[number].fileno(), number)
        ends[number].close()
        setattr(sys, name, open(number, mode, 1, "utf-8", closefd=False))  # noqa: SIM115
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["sommelier", *arguments]
    be_patient(arguments)
    runpy.run_module("bot", run_name="__main__")
