import json
import shutil

import pytest

from generation.artifacts.folder import LEXICON, MANIFEST, ModelFolder, ModelStore
from generation.engines.gpt2.base import load_tokenizer
from generation.engines.gpt2.batch import Batch
from generation.engines.gpt2.engine import Gpt2Engine
from generation.engines.gpt2.logit_biases import LogitBiases
from generation.engines.protocol import Draft
from generation.errors import SommelierError
from generation.guards.checks import Guards
from generation.options import Options
from generation.request.resolved import resolve
from generation.request.tasks import make_request
from generation.writer.writer import Writer

STAND_IN_NOTICE = "GPT-2 could not be loaded, so the Markov sommelier wrote this one."


def pour(writer, **fields):
    return next(writer.pour([make_request(**fields)])).result()


def edited_copy(model, folder, **changes):
    shutil.copytree(model.path, folder)
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))
    return ModelFolder(folder)


@pytest.mark.parametrize("engine", ["gpt2", "markov"])
def test_a_seed_decides_the_review(tiny_model, tiny_writer, engine):
    texts = [pour(tiny_writer, engine=engine, seed=seed).text for seed in range(5)]
    assert len(set(texts)) == 5
    assert pour(Writer(tiny_model), engine=engine, seed=3).text == texts[3]


def test_a_crowd_comes_back_in_order_and_a_bad_request_fails_alone(tiny_model):
    requests = [make_request(subject="Merlot", seed=seed) for seed in range(12)]
    requests[4] = make_request(subject="Malbec")
    requests[5] = make_request(opening="🍷" * 200)
    requests[6] = make_request(opening="Sh1t")
    requests[7] = make_request(keywords=("вино",))
    futures = list(Writer(tiny_model, Options(rows=8)).pour(requests))
    assert [f.result().seed for f in futures if not f.exception()] == [0, 1, 2, 3, 8, 9, 10, 11]
    for future, reason in zip(
        futures[4:], ["know Malbec", "too long", "won't", "cannot spell"], strict=False
    ):
        assert reason in str(future.exception())


def test_an_opening_is_kept_and_the_end_token_is_only_text(tiny_writer):
    opening = "Aromas <|endoftext|> of"
    review = pour(tiny_writer, subject="Merlot", opening=opening, seed=1)
    assert review.text.startswith(opening + " ")
    assert 0 < review.steered_tokens < review.tokens


def test_a_draft_that_fails_a_guard_is_never_poured(tiny_writer, monkeypatch):
    monkeypatch.setattr(Guards, "faults", lambda *_: iter(["stutter"]))
    with pytest.raises(SommelierError, match="No draft"):
        pour(tiny_writer)


@pytest.mark.parametrize(
    ("rounds", "poured"),
    [([(1, True), (2, False)], 1), ([(1, True), (3, True), (2, True)], 1), ([(1, False)], 0)],
)
def test_an_off_mood_draft_is_poured_only_after_more_tries(tiny_model, monkeypatch, rounds, poured):
    drafts = iter(Draft("Thin and sour.", n, 0, *verdict) for n, verdict in enumerate(rounds))
    monkeypatch.setattr(Gpt2Engine, "_draft", lambda *_: next(drafts))
    monkeypatch.setattr(Guards, "faults", lambda *_: iter([]))
    assert pour(Writer(tiny_model, Options(drafts=1)), seed=1).tokens == poured
    assert next(drafts, None) is None


def test_an_engine_that_crashes_fails_its_requests_and_starts_afresh(tiny_model, monkeypatch):
    writer = Writer(tiny_model)
    expected = pour(writer, seed=1).text
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Batch, "step", lambda _: 1 / 0)
        pour(writer, seed=1)
    assert pour(writer, seed=1).text == expected


def test_markov_stands_in_when_gpt2_cannot_be_had(tiny_model, tmp_path):
    writer = Writer(edited_copy(tiny_model, tmp_path / "model", base=str(tmp_path)))
    with pytest.raises(SommelierError, match="poem needs GPT-2"):
        pour(writer, task="haiku")
    review = pour(writer)
    assert (review.engine, review.notice) == ("markov", STAND_IN_NOTICE)


def test_what_is_left_out_is_drawn_to_fit(tiny_model):
    resolved_requests = [
        resolve(make_request(family="white", seed=n), tiny_model.lexicon) for n in range(30)
    ]
    assert {(resolved.subject, resolved.origin) for resolved in resolved_requests} == {
        ("Riesling", ("Germany", "Mosel")),
        ("Gewürztraminer", ("France", "Alsace")),
    }
    assert all(
        resolved.score >= 92 and resolved.sentiment == "positive" for resolved in resolved_requests
    )


def test_a_new_house_model_leaves_the_old_one_on_the_shelf(tiny_model, tmp_path):
    newer = edited_copy(tiny_model, tmp_path / "newer", created="2100-01-01T00:00:00Z")
    old = ModelStore(tmp_path / "models", tiny_model.path).house
    model_store = ModelStore(tmp_path / "models", newer.path)
    assert [old.version, model_store.house.version] == [
        model.version for model in model_store.all()
    ]
    with pytest.raises(SommelierError, match="no model"):
        model_store.open("../newer")


def test_a_model_folder_of_the_first_release_still_writes(house, tiny_model, tmp_path):
    def as_released(model, name):
        folder = shutil.copytree(model.path, tmp_path / name)
        (folder / "accents.safetensors").unlink()
        (folder / LEXICON).write_text(model.lexicon.model_dump_json(exclude={"compounds"}))
        (folder / MANIFEST).write_text(model.manifest.model_dump_json(exclude={"from_votes"}))
        return ModelFolder(folder)

    assert "full-bodied" in as_released(house, "house").lexicon.compounds
    assert pour(Writer(as_released(tiny_model, "tiny")), author="Taster Beta").engine == "gpt2"


def test_accents_keep_a_family_from_the_others_words(tiny_model, tiny_base):
    biases, tokenizer = LogitBiases.load(tiny_model.path), load_tokenizer(tiny_base)
    table, (white, no_author) = (
        biases.table(tokenizer.get_vocab_size()),
        biases.rows("white", None),
    )
    cherry, lemon = (tokenizer.encode(word).ids[0] for word in (" cherry", " lemon"))
    assert table[white, cherry] < -2
    assert table[white, lemon] == 0 == table[no_author].abs().max()


def test_a_model_from_the_future_is_refused(tiny_model, tmp_path):
    with pytest.raises(SommelierError, match="newer Sommelier"):
        _ = edited_copy(tiny_model, tmp_path / "model", format=99).manifest
