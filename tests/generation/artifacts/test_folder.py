"""The model store, when its folders are damaged, old or half copied."""

import errno
import json
import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from generation.artifacts.folder import (
    HOUSE,
    MANIFEST,
    Manifest,
    ModelFolder,
    ModelStore,
    UnusableModel,
)
from generation.artifacts.integrity import files_in
from generation.engines.gpt2.base import fetch_base
from generation.errors import SommelierError


@pytest.fixture
def store(tmp_path, tiny_model):
    return ModelStore(tmp_path / "models", house=tiny_model.path)


@pytest.fixture
def model(store, tiny_model):
    return store.add(tiny_model.path, "wine")


def fault(store, model):
    with pytest.raises(UnusableModel) as raised:
        store.open(model.version)
    assert "\n" not in str(raised.value) and "sommelier rollback" in str(raised.value)
    return str(raised.value)


def as_release_0_2_left_it(model):
    shutil.rmtree(model.path.parent / ".checksums")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_damage_names_its_file(store, model, data):
    file = data.draw(st.sampled_from(files_in(model.path)))
    whole = file.read_bytes()
    at = data.draw(st.integers(0, len(whole) - 1))
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    damaged = data.draw(st.sampled_from([whole[:at], flipped, whole + b"\0", None]))
    try:
        file.unlink() if damaged is None else file.write_bytes(damaged)
        assert str(file) in fault(store, model)
        assert str(file) in store.damage()[0]
    finally:
        file.write_bytes(whole)
    assert store.damage() == []


def test_a_folder_with_no_checksums_still_names_a_file_that_is_cut_short(store, model):
    as_release_0_2_left_it(model)
    for file in files_in(model.path):
        whole = file.read_bytes()
        for length in (0, len(whole) // 2 + 1, len(whole) - 3):
            file.write_bytes(whole[:length])
            assert str(file) in fault(store, model)
        file.write_bytes(whole)
    heads = model.path / "heads.safetensors"
    heads.write_bytes(heads.read_bytes()[:-4] + b"oops")
    assert f"A file in {model.path} is damaged" in fault(store, model)


def test_stray_files_and_damaged_checksums_do_no_harm(store, model):
    for name in (".DS_Store", "notes.txt", "._manifest.json"):
        (model.path / name).write_text("mine")
    for wrong in ("", "[]", '{"manifest.json": "0"}'):
        (model.path.parent / ".checksums" / model.version).write_text(wrong)
        assert store.open(model.version).lexicon.subjects


@pytest.mark.parametrize("has_readme", [False, True])
def test_an_owners_own_files_and_folders_are_no_damage(store, tiny_model, tmp_path, has_readme):
    draft = shutil.copytree(tiny_model.path, tmp_path / "draft")
    if has_readme:
        (draft / "README.md").write_text("As packaged")
    model = store.add(draft, "wine")
    as_release_0_2_left_it(model)  # or as a backup holds it
    mine = ["NOTES.md", "manifest copy.json", "samples.jsonl", *["README.md"] * (not has_readme)]
    for name in mine:
        (model.path / name).write_text("mine")
    (model.path.parent / "archive").mkdir()
    assert (store.damage(), list(store.listing())) == ([], [model.version])
    for name in mine:
        (model.path / name).unlink()
    assert store.open(model.version).lexicon.subjects
    os.truncate(model.path / "heads.safetensors", 100)
    assert "heads.safetensors is damaged" in fault(store, model)


def test_every_file_of_the_house_model_is_told_from_an_owners_own(store):
    model = store.add(HOUSE, "wine")
    as_release_0_2_left_it(model)
    (model.path / "NOTES.md").write_text("mine")
    assert store.damage() == []


@pytest.mark.parametrize("name", [MANIFEST, "judge.safetensors", "."])
def test_a_damaged_copy_of_the_house_model_heals(store, tiny_model, name):
    path = store.house.path / name
    shutil.rmtree(path) if name == "." else path.write_bytes(b"{")
    healed = store.open(store.house_version)
    assert [file.read_bytes() for file in files_in(healed.path)] == [
        file.read_bytes() for file in files_in(tiny_model.path)
    ]


def test_a_damaged_package_does_not_become_a_new_house_model(tmp_path, tiny_model):
    packaged = shutil.copytree(tiny_model.path, tmp_path / "package")
    os.truncate(packaged / "markov.safetensors", 100)
    with pytest.raises(SommelierError, match=r"markov\.safetensors is damaged\. Install"):
        _ = ModelStore(tmp_path / "models", packaged).house


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_truncated_file_of_gpt2_itself_is_named(tiny_base, tmp_path, name):
    base = shutil.copytree(tiny_base, tmp_path / "base")
    os.truncate(base / name, (base / name).stat().st_size // 2)
    with pytest.raises(SommelierError, match=f"{name} is damaged. Put it back"):
        fetch_base(str(base))


def test_a_damaged_ancestor_cannot_hide_its_votes(store, model, tmp_path):
    for name, from_votes in ("voted", True), ("trained on", False):
        draft = ModelFolder(shutil.copytree(model.path, tmp_path / name))
        lineage = {"parent": model.version, "from_votes": from_votes}
        draft.save_manifest(model.manifest.model_copy(update=lineage))
        parent, model = model, store.add(draft.path, "wine")
    assert store.before_votes(model).version == parent.manifest.parent
    (parent.path / MANIFEST).write_text("{")
    with pytest.raises(UnusableModel, match=str(parent.path / MANIFEST)):
        store.before_votes(model)


def test_a_newer_model_is_listed_and_is_not_damage(store, model, tmp_path):
    newer = shutil.copytree(model.path, tmp_path / "newer")
    (newer / MANIFEST).write_text(json.dumps({"format": 2, "corpus": ["a", "list"]}))
    version = store.add(newer, "wine").version
    assert "needs a newer Sommelier" in store.listing()[version]
    assert store.listing()[model.version] == model.manifest and store.damage() == []


def test_a_killed_copy_is_removed_and_a_live_one_is_not(store, model):
    folder = model.path.parent
    for name in (".abcd_123/copy", ".keepsake/mine"):
        (folder / name).mkdir(parents=True)
    with FileLock(folder / ".lock"):
        store.remove_unfinished()
    assert (folder / ".abcd_123").exists()
    store.remove_unfinished()
    assert not (folder / ".abcd_123").exists() and (folder / ".keepsake").exists()


def test_a_full_disk_is_named_and_leaves_nothing(store, tiny_model, monkeypatch, tmp_path):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(SommelierError, match=r"Cannot write .*wine-\w+: No space .* Make room"):
        store.add(tiny_model.path, "wine")
    assert not list((tmp_path / "models").glob("*/"))


def test_a_manifest_names_its_domain(house, tiny_model):
    assert "domain" not in (house.path / MANIFEST).read_text()
    assert house.manifest.domain == tiny_model.manifest.domain == "wine"
    assert Manifest(corpus="jams", base="gpt2").domain is None
    assert Manifest(corpus="wine", domain=None, base="gpt2").domain is None
