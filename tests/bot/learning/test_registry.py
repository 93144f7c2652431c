"""Promotion, rollback, and training as a whole, in this process."""

import asyncio
import shutil

import pytest
from safetensors.torch import load_file, save_file

from bot.config import Settings, load_settings
from bot.learning import training
from bot.learning.local import ServingModels, with_database
from bot.learning.measuring import write_report
from bot.learning.registry import LocalModels, ModelRegistry
from bot.learning.training import TrainingOptions, train_model
from bot.store.database import open_database
from bot.store.models import ActiveModel
from generation.artifacts.folder import MANIFEST, ModelFolder
from generation.errors import SommelierError
from tests.support.cellar import kaggle_rows
from tests.support.databases import KINDS, new_database
from tests.support.home import sommelier
from training.data.corpus import Corpora
from training.data.presets import WINE
from training.gate.decision import Verdict

WEIGHTS = "adapter/adapter_model.safetensors"


@pytest.fixture
def settings(home):
    return load_settings()


def with_registry(settings, use):
    async def opened(database):
        return await use(await ModelRegistry.open(database, LocalModels(settings.model_store)))

    return with_database(settings, opened)


def roll_back(settings, version=None):
    return with_registry(settings, lambda registry: registry.roll_back(version, "a test"))


def descendant(settings, parent, scale=1.0, **manifest):
    """Its adapter is the parent's times `scale`."""
    draft = ModelFolder(shutil.copytree(parent.path, settings.home / "draft", dirs_exist_ok=True))
    weights = load_file(parent.path / WEIGHTS)
    save_file({name: scale * weight for name, weight in weights.items()}, draft.path / WEIGHTS)
    draft.save_manifest(parent.manifest.model_copy(update={"parent": parent.version} | manifest))
    return settings.model_store.add(draft.path, manifest.get("corpus", "wine"))


@pytest.fixture
def train(settings, tmp_path, monkeypatch):
    """With a gate that passes everything, after calling `meanwhile`."""
    kaggle_rows(24, 5).to_csv(tmp_path / "rows.csv")
    Corpora(settings.corpus_folder).add("wine", [tmp_path / "rows.csv"], WINE)

    def run(meanwhile=lambda: None, **options):
        monkeypatch.setattr(
            training, "gate", lambda *_, **__: (meanwhile(), Verdict(True, "ok"))[1]
        )
        return train_model(settings, "wine", TrainingOptions(**options), (), lambda *_: None)

    return run


@pytest.mark.parametrize("kind", KINDS)
async def test_of_promotions_over_one_model_only_one_wins(kind, tmp_path):
    settings = Settings(database={"url": new_database(kind, tmp_path)})
    async with open_database(settings) as one, open_database(settings) as other:
        first, second = ActiveModel(one, "wine"), ActiveModel(other, "wine")
        assert await first.compare_and_set(None, "wine-0", "the first")
        for round_ in range(10):
            over = (await first.history())[0]
            won = await asyncio.gather(
                first.compare_and_set(over, f"wine-a{round_}", ""),
                second.compare_and_set(over, f"wine-b{round_}", ""),
            )
            assert sorted(won) == [False, True]
        winner, over = (await first.history())[:2]
        assert await first.compare_and_set(over, winner, "again")
        await first.activate(over, "rollback")
        assert not await first.compare_and_set(over, winner, "again, after a restart")
        assert len(await first.history()) == 12


def test_train_does_not_undo_a_rollback(settings, train):
    house = settings.model_store.house_version
    outcome = train(meanwhile=lambda: roll_back(settings, house))
    assert not outcome.promoted and "changed meanwhile" in outcome.reason
    assert ServingModels(settings).active().version == outcome.active == house


@pytest.mark.parametrize("hidden", [False, True], ids=["retrained", "then trained by release 0.2"])
def test_train_builds_in_no_votes(settings, train, tiny_model, hidden):
    voted = descendant(settings, tiny_model, scale=3, from_votes=True)
    if hidden:
        voted = descendant(settings, descendant(settings, voted, from_votes=False))
    plain = train(meanwhile=lambda: roll_back(settings, voted.version)).model
    outcome = train()
    assert outcome.promoted and "sommelier retrain" in outcome.reason
    assert outcome.model.manifest.parent == tiny_model.version
    for name in (WEIGHTS, "markov.safetensors", "copies.safetensors"):
        assert (outcome.model.path / name).read_bytes() == (plain.path / name).read_bytes()


@pytest.mark.parametrize("manifest", ["{", '{"format": 99}'])
def test_one_bad_manifest_leaves_a_way_out(settings, tiny_model, manifest):
    bad = descendant(settings, tiny_model)
    roll_back(settings, bad.version)
    (bad.path / MANIFEST).write_text(manifest)
    listed = sommelier("models").stdout
    assert f"* {bad.version}  cannot be used: {bad.path / MANIFEST}" in listed
    assert f"  {tiny_model.version}  20" in listed
    assert roll_back(settings) == tiny_model.version
    with pytest.raises(SommelierError, match=MANIFEST):
        roll_back(settings, bad.version)


def test_a_damaged_model_hinders_only_its_own_corpus(settings, tiny_model):
    jams = descendant(settings, tiny_model, corpus="jams")
    roll_back(settings, jams.version)
    (jams.path / "heads.safetensors").write_bytes(b"")
    serving = ServingModels(settings)
    assert "jams" in serving and serving["wine"].version == tiny_model.version
    with pytest.raises(SommelierError, match=r"heads\.safetensors is damaged"):
        serving["jams"]


def test_a_report_replaces_only_a_report(settings, tmp_path):
    for name, content in {"mine.csv": "a,b\n1,2\n", "mine.html": "<!doctype html>Mine"}.items():
        (tmp_path / name).write_text(content)
        with pytest.raises(SommelierError, match="is not a report"):
            write_report(settings, "wine", tmp_path / name)
        assert (tmp_path / name).read_text() == content
    report = tmp_path / "report.html"
    write_report(settings, "wine", report)
    report.write_text(report.read_text().replace("Nobody has voted", "Stale"))
    write_report(settings, "wine", report)
    assert "Nobody has voted" in report.read_text()
