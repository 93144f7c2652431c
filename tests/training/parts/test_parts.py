import shutil

import pandas as pd
import pytest
import torch

from generation.artifacts.folder import ModelFolder, ModelStore
from generation.engines.chars.network import CharNet
from generation.engines.critic.critic import Critic
from generation.engines.gpt2.base import fetch_base
from generation.errors import SommelierError
from generation.request.tasks import make_request
from generation.writer.writer import Writer
from training.core.examples import Example
from training.core.loop import Objective, Schedule, fit
from training.data.presets import WINE
from training.gate.decision import fluency_texts
from training.gate.moods import MARGIN
from training.gate.retention import probes
from training.parts.baselines import compare_critics
from training.parts.context import Plan
from training.parts.embeddings import from_glove, from_gpt2
from training.parts.train import train_part


def quiet(*_):
    pass


@pytest.fixture
def teach(tmp_path):
    def teach_part(model, rows, name, margin=MARGIN, **plan):
        model_store = ModelStore(tmp_path / "models")
        return train_part(
            rows, WINE, Plan(name, **plan), model, model_store, tmp_path / "runs", quiet, margin
        )

    return teach_part


def test_the_rate_halves_on_plateaus_and_the_best_weights_are_kept(tmp_path):
    weight, seen, losses = torch.zeros(1, requires_grad=True), [], iter([3, 2, 4, 4, 4, 1])

    def validation_loss():
        seen.append(weight.item())
        return next(losses)

    batches = [[Example([0], 0)]] * 10_000
    objective = Objective(
        {"w": weight}, lambda _: batches, lambda *_: weight.sum(), 1e-3, validation_loss, 30
    )
    assert fit(objective, Schedule(), tmp_path / "checkpoint", "", quiet).checks == [3, 2, 4, 4, 4]
    strides = torch.tensor(seen).diff()
    assert (strides / strides[0]).tolist() == pytest.approx([1, 1, 0.5, 0.25], abs=0.01)
    assert weight.item() == seen[1]


def test_a_critic_is_trained_and_set_against_its_baselines(teach, tiny_model, corpus):
    model, verdict = teach(tiny_model, corpus, "critic", passes=8)
    assert verdict.passed and model.manifest.metrics["critic_error"] < 2.5
    good, bad = Critic.of(model, "critic").judge(
        ["It is superb and silky.", "It is thin and sour."]
    )
    assert good.points > bad.points + 2
    table = compare_critics(model, corpus.head(500), corpus.tail(200), None, quiet)
    assert [row["right band"] > 0.5 for row in table] == [True] * 3


def test_thirty_rows_do_not_replace_the_house_critic(teach, house, corpus):
    assert not teach(house, corpus.head(30), "critic", passes=1)[1].passed


def test_notes_all_of_one_score_do_not_replace_the_house_critic(teach, house, corpus):
    ruined, verdict = teach(house, corpus.head(450).assign(score=90), "critic", passes=0.1)
    assert ruined.manifest.metrics["critic_error"] < 0.5  # it is right about the new notes
    assert not verdict.passed and "on the old model's negative reviews" in verdict.reason


def test_a_model_with_no_synthetic_reviews_writes_some_to_be_tested_on(tiny_model, tmp_path):
    bare = shutil.copytree(tiny_model.path, tmp_path / "bare", ignore=lambda *_: ["starters.jsonl"])
    samples = probes(ModelFolder(bare))
    assert [len(rows) for rows in samples.values()] == [150] * 3
    assert samples["the old model's negative reviews"]["score"].max() <= 83


@pytest.mark.parametrize("name", ["lstm", "names"])
def test_a_character_network_that_forgets_what_it_wrote_is_stopped(
    teach, house, corpus, name, monkeypatch
):
    monkeypatch.setattr("training.parts.train._MOST_EXTRA_ERROR", 100)
    monkeypatch.setattr("training.gate.retention._PROBES_FOR_A_MOOD", 8)
    monkeypatch.setattr("training.parts.train.fluency_texts", lambda held_back, _: held_back)
    verdict = teach(house, corpus.head(60), name, passes=1, fresh=True)[1]
    assert not verdict.passed and "loss on the old model's" in verdict.reason


def test_an_lstm_that_reads_well_still_has_to_keep_the_mood(teach, house, corpus, monkeypatch):
    monkeypatch.setattr("training.gate.retention._PROBES_FOR_A_MOOD", 8)
    monkeypatch.setattr("training.parts.train.fluency_texts", lambda held_back, _: held_back)
    monkeypatch.setattr("training.gate.writing._BATCH", 4)
    monkeypatch.setattr("training.gate.writing.MOST_BATCHES", 1)
    verdict = teach(house, corpus.head(60), "lstm", passes=0.1)[1]
    assert not verdict.passed and "mood accuracy" in verdict.reason


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b"cut sho")
    objective = Objective({"w": torch.zeros(1, requires_grad=True)}, list, sum, 1e-3)
    with pytest.raises(SommelierError, match=r"checkpoint is damaged\. Delete it"):
        fit(objective, Schedule(), tmp_path / "checkpoint", "", quiet)


def test_an_lstm_learns_one_author_from_nothing_without_grapes(teach, tiny_model, corpus):
    plan = {"author": "taster alpha", "without_names": True, "passes": 3}
    model, _ = teach(tiny_model, corpus, "lstm", **plan)
    assert model.manifest.metrics["lstm_error"] < 3.2
    assert not set("PRü") & set(CharNet.of(model, "lstm").about.alphabet)
    with pytest.raises(SommelierError, match="It has: Taster Alpha, Taster Beta"):
        teach(tiny_model, corpus, "lstm", author="Nobody")


def test_seq2seq_starts_from_the_lstm_and_finishes_a_review(teach, house, corpus, monkeypatch):
    # On samples of their real size, the gate takes minutes. test_gate has the real margin.
    monkeypatch.setattr("training.gate.retention._PROBES_FOR_A_MOOD", 24)
    monkeypatch.setattr("training.parts.train.fluency_texts", lambda *a: fluency_texts(*a).head(96))
    monkeypatch.setattr("training.gate.writing._BATCH", 16)
    model, verdict = teach(house, corpus.head(100), "seq2seq", margin=0.15, passes=1)
    network = CharNet.of(model, "seq2seq")
    assert verdict.passed
    assert not torch.equal(network.encoder.weight_hh_l0, network.decoder.weight_hh_l0)
    request = make_request(task="complete", engine="seq2seq", opening="Ripe plum and", seed=1)
    review = next(Writer(model).pour([request])).result()
    assert review.engine == "seq2seq" and review.text.startswith("Ripe plum and ")


def test_names_are_learned_from_the_lexicon_with_their_accents(teach, house, tiny_model):
    model, _ = teach(house, pd.DataFrame(), "names", passes=1)
    assert set("üéñ") <= set(CharNet.of(model, "names").about.alphabet)
    with pytest.raises(SommelierError, match="the model knows 5"):
        teach(tiny_model, pd.DataFrame(), "names")


def test_word_vectors_come_from_a_glove_file_or_gpt2(tmp_path, tiny_base):
    file = tmp_path / "glove.txt"
    file.write_text("\ufeff3 2\r\nplum 1 -2\r\n\r\n. . . 9 9\r\nfig\t3e0\t4\r\n")
    assert from_glove(["fig", ".", "plum", "3"], file).tolist() == [[3, 4], [0, 0], [1, -2], [0, 0]]
    file.write_text("plum 1 2\nfig 1 2 3\n")
    with pytest.raises(SommelierError, match="not a GloVe"):
        from_glove(["fig", "plum"], file)
    assert from_gpt2(["fig", "plum"], fetch_base(str(tiny_base))).shape == (2, 48)


def test_a_critic_learns_no_score_that_a_critic_guessed(teach, tiny_model, corpus):
    guessed = corpus.assign(score_is_guessed=[None] * 10 + [True] * (len(corpus) - 10))
    with pytest.raises(SommelierError, match="scores were not guessed; there are only 10"):
        teach(tiny_model, guessed, "critic")
