"""What a killed command leaves behind goes at the next command."""

import os
import subprocess
import sys

import pytest
from filelock import FileLock

from bot.config import load_settings
from bot.ops.leftovers import sweep
from bot.worker.runs import Runs
from tests.support.home import sommelier
from training.core.files import only_trainer, workspace_for

KILLED_BACKUP = """
import os, pathlib, shutil, sys
from bot.config import load_settings
from bot.ops.backup import back_up
shutil.copytree = lambda *_, **__: os._exit(9)
back_up(load_settings(), pathlib.Path(sys.argv[1]))
"""


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("data")


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix() for path in found}


def test_a_killed_backup_is_removed_by_the_next_command(home, tmp_path):
    elsewhere = tmp_path / "backups"
    assert subprocess.run([sys.executable, "-c", KILLED_BACKUP, elsewhere / "copy"]).returncode == 9
    with FileLock(home / "backup.lock"):
        sweep(load_settings())
    assert files(elsewhere)
    sommelier("models")
    assert not list(elsewhere.iterdir())


def test_of_killed_runs_only_results_and_recent_checkpoints_stay(home):
    kept = {"aaaaaaaaaaaa/checkpoint.safetensors", "votes-1/state.json", "ablation-x.json"}
    left = {
        *("aaaaaaaaaaaa/checkpoint.safetensors.draft", "aaaaaaaaaaaa/model/markov.json"),
        *("bbbbbbbbbbbb/command.txt", "cccccccccccc/Reader 1.safetensors"),
        *("votes-1/lesson.json", "votes-1/feedback.json", "votes-1/model/taste.json"),
    }
    fill(home / "runs", *kept, *left)
    os.utime(home / "runs/cccccccccccc/Reader 1.safetensors", (0, 0))
    with only_trainer(home / "runs"), FileLock(home / "runs/votes-1/alive.lock"):
        sweep(load_settings())
        assert Runs(load_settings()).state("1").state == "running"
    assert files(home / "runs") == kept | left
    sweep(load_settings())
    assert files(home / "runs") == kept
    assert Runs(load_settings()).state("1").state == "failed"


def test_a_checkpoint_goes_once_its_command_can_no_longer_resume_from_it(tmp_path):
    def stopped(command, inputs):
        with pytest.raises(KeyboardInterrupt), workspace_for(tmp_path, command, inputs) as folder:
            fill(folder, "checkpoint.safetensors", "model/markov.json")
            raise KeyboardInterrupt
        return folder

    old, other = stopped("wine gpt2", "old rows"), stopped("wine critic", "old rows too")
    assert files(old) == {"checkpoint.safetensors", "command.txt"}
    stopped("wine gpt2", "new rows")
    assert not old.exists() and other.exists()
