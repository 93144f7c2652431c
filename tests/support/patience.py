"""Keeps a busy machine from failing a test that is not about time. Each process that a test starts
calls `be_patient` first, unless its settings are `IMPATIENT` or come from `sabotage`."""

import gc
import os

IMPATIENT = {"PYTHONPATH": ""}
DEADLINES = dict.fromkeys(["_SECONDS_TO_COMMIT", "_SECONDS_TO_ANSWER"], 8)


def be_patient(arguments):
    if "bot.worker.trainer" in arguments:  # it would wait until the other tests leave a core idle
        os.nice = os.sched_setscheduler = lambda *_: 0
    elif "run" in arguments:
        gc.set_threshold(50_000)  # as the command does, before its imports
        import asyncio

        from bot.commands import router
        from bot.learning.retraining import Retraining

        vars(router).update(DEADLINES)
        Retraining.load = lambda *_: asyncio.sleep(0)  # GPT-2 loads only if a test asks for it
