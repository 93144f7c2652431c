"""`doctor` finds each kind of damaged file, and `backup` passes none off as good."""

import os
import subprocess
import sys

import pytest

from bot.config import load_settings
from bot.learning.local import with_database
from bot.ops.backup import back_up
from bot.store.people import open_pseudonyms
from generation.errors import SommelierError
from tests.support.cellar import kaggle_rows
from tests.support.home import sommelier
from training.data.corpus import Corpora
from training.data.presets import WINE

WITHOUT_THE_WORKERS_LIBRARIES = """
import sys
sys.modules |= dict.fromkeys(["numpy", "pandas", "safetensors", "sklearn", "torch"])
from bot.cli import main
main()
"""


@pytest.fixture
def files(home, tiny_model, tmp_path):
    kaggle_rows(20).to_csv(tmp_path / "rows.csv")
    for name in ("wine", "more"):
        Corpora(home / "corpora").add(name, [tmp_path / "rows.csv"], WINE)
    with_database(load_settings(), lambda database: open_pseudonyms(database, home))
    return {
        "model": home / "models" / tiny_model.version / "judge.safetensors",
        "corpus": home / "corpora" / "wine.jsonl.gz",
        "preset": home / "corpora" / "more.preset.json",
        "key": home / "people.key",
        "database": home / "sommelier.db",
    }


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def test_a_backup_refuses_each_kind_of_damage(files, tmp_path):
    for path in files.values():
        whole = path.read_bytes()
        cut_short(path)
        with pytest.raises(SommelierError, match=f"No backup was made. {path} is "):
            back_up(load_settings(), tmp_path / "copy")
        assert not (tmp_path / "copy").exists()
        path.write_bytes(whole)
    back_up(load_settings(), tmp_path / "copy")
    assert (tmp_path / "copy" / "sommelier.db").exists()


def test_doctor_finds_them_all_and_so_does_a_backup_without_pandas(files, tmp_path):
    damaged = [files[kind] for kind in ("model", "corpus", "preset", "key")]
    for path in damaged:
        cut_short(path)
    command = [sys.executable, "-c", WITHOUT_THE_WORKERS_LIBRARIES, "backup", tmp_path / "copy"]
    backup = subprocess.run(command, capture_output=True, text=True)
    assert backup.returncode == 1 and backup.stderr.count("\n") == 1
    doctor = sommelier("doctor", ok=False).stdout
    for path in damaged:
        assert f"{path} is " in backup.stderr
        assert doctor.count(f"{path} is ") == 1


def test_a_workers_home_folder_is_backed_up_without_a_database(home, tiny_model, tmp_path):
    (home / "sommelier.db").unlink()
    assert "the database, since this home folder has none" in back_up(
        load_settings(), tmp_path / "copy"
    )
    assert (tmp_path / "copy" / "models" / tiny_model.version).exists()
