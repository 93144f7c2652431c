"""What a pour loads, since imports are most of its time."""

import subprocess
import sys

from alembic.script import ScriptDirectory

import migrations
from bot.config import load_settings
from bot.store.glance import glance_at_active_models
from tests.support.home import query

_HEAVY = {"torch", "transformers", "pandas", "sqlalchemy", "alembic", "aiohttp", "httpx2"}
_POUR = """
import sys
from bot.cli import app
app(["pour", "--requests", "-"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""


def imported_by(requests):
    command = [sys.executable, "-c", _POUR]
    done = subprocess.run(command, input=requests, capture_output=True, text=True, check=True)
    assert done.stdout.count("· seed") == len(requests.splitlines())
    assert "could not be loaded" not in done.stdout
    return set(done.stderr.split())


def test_a_pour_imports_only_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_HOME", str(tmp_path))
    assert "alembic" in imported_by("markov")  # the first makes the database
    assert not _HEAVY & imported_by("pinot markov\nwhat is barolo?\nmarkov what goes with steak?")
    assert _HEAVY & imported_by("pinot") == {"torch"}


def test_the_latest_revision_is_alembics_head():
    assert migrations.latest_revision() == ScriptDirectory(*migrations.__path__).get_current_head()


def test_a_glance_gives_way_when_the_database_needs_work(home, tiny_model):
    file, house = home / "sommelier.db", load_settings().model_store.house_version
    assert glance_at_active_models(file, house) is None
    query(home, f"INSERT INTO house_models (model) VALUES ('{house}')")
    assert glance_at_active_models(file, house) == {"wine": tiny_model.version}
    query(home, "UPDATE alembic_version SET version_num = '9999'")
    assert glance_at_active_models(file, house) is None
    file.write_bytes(b"not a database" * 100)
    assert glance_at_active_models(file, house) is None
    assert glance_at_active_models(home / "none.db", house) is None
    assert not (home / "none.db").exists()
