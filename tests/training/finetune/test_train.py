import filecmp
import random
from dataclasses import replace

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from generation.artifacts.folder import ADAPTER, ModelStore
from generation.artifacts.lexicon import name_forms
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import load_tokenizer
from generation.options import Options
from training.core.examples import random_header, scored_examples, training_pass
from training.core.loop import Schedule
from training.core.network import Network
from training.core.pruning import pruned
from training.data.corpus import split
from training.data.families import families
from training.data.presets import WINE
from training.evaluation.real import RealReviews
from training.evaluation.tables import Evaluation
from training.finetune.train import Recipe, train
from training.gate.decision import gate


def quiet(*_):
    pass


class Killed(Exception):
    pass


@pytest.fixture(scope="module")
def rows(corpus):
    return corpus.assign(family=families(corpus, WINE))


def test_a_killed_run_resumes_to_the_same_weights(corpus, tiny_base, tmp_path):
    recipe = Recipe("wine", WINE, Schedule(passes=2, checkpoint_seconds=0), str(tiny_base))
    model_store, steps = ModelStore(tmp_path / "models"), []

    def die_at_step_six(stage, _share, remark):
        if stage == "Fine-tuning":
            steps.append(remark)
            if len(steps) == 6:
                raise Killed

    with pytest.raises(Killed):
        train(corpus.head(60), recipe, model_store, tmp_path / "runs", die_at_step_six)
    assert model_store.all() == []
    resumed = train(corpus.head(60), recipe, model_store, tmp_path / "runs", die_at_step_six)
    assert steps[6].startswith("step 7,")
    straight = train(corpus.head(60), recipe, model_store, tmp_path / "runs", quiet)
    weights = (
        load_file(m.path / ADAPTER / "adapter_model.safetensors") for m in (resumed, straight)
    )
    torch.testing.assert_close(*weights)
    assert not list((tmp_path / "runs").rglob("*.safetensors"))


def test_training_lowers_the_loss(tiny_base, tiny_model, corpus):
    examples = scored_examples(load_tokenizer(tiny_base), corpus.head(100), tiny_model.lexicon)
    tuned = Network(tiny_base, tiny_model.path / ADAPTER)
    assert tuned.mean_loss(examples) < Network(tiny_base).mean_loss(examples)


def test_the_loss_covers_review_tokens_only(tiny_base, tiny_model, corpus):
    tokenizer = load_tokenizer(tiny_base)
    examples = scored_examples(tokenizer, corpus.head(3), tiny_model.lexicon)
    with_end = sum(len(tokenizer.encode(f" {text}").ids) + 1 for text in corpus["text"].head(3))
    assert len(Network(tiny_base).loss(examples)) == with_end


def test_the_attribute_layer_reads_the_text_and_not_the_header(tiny_base, tiny_model, corpus):
    tokenizer, heads = load_tokenizer(tiny_base), Heads.load(tiny_model.path, torch.device("cpu"))
    network = Network(tiny_base, tiny_model.path / ADAPTER)

    @torch.no_grad()
    def predicted(texts, header_score):
        examples = scored_examples(tokenizer, texts.assign(score=header_score), tiny_model.lexicon)
        _, states, in_review = network.hidden(examples)
        return heads.score(states[in_review].cpu()).mean()

    good, bad = corpus.query("score > 91").head(30), corpus.query("score < 84").head(30)
    assert predicted(good, 80) > predicted(bad, 99) + 2  # reading the header would reverse them


def test_a_small_corpus_keeps_the_parents_lexicon_and_a_ruined_model_is_stopped(
    tiny_model, corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("training.finetune.train._LEARNING_RATE", 0.5)
    few = corpus.head(40).assign(subject=["Novelgrape", "merlot"] * 20)
    recipe = Recipe("wine", WINE, Schedule(passes=8), tiny_model)
    ruined = train(few, recipe, ModelStore(tmp_path), tmp_path / "runs", quiet)
    assert set(ruined.lexicon.subjects) == {"Novelgrape", *tiny_model.lexicon.subjects}
    assert ruined.lexicon.ordinary >= tiny_model.lexicon.ordinary
    assert ruined.manifest.parent == tiny_model.version
    verdict = gate(ruined, tiny_model, split(few)[1], quiet)
    assert not verdict.passed and "loss" in verdict.reason


def test_a_corpus_of_one_mood_does_not_blind_the_judge(tiny_model, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("training.finetune.train.ROWS_NEEDED", 20)

    def keeps_the_judge(rows):
        recipe = Recipe("wine", WINE, Schedule(passes=0.01), tiny_model)
        model = train(rows, recipe, ModelStore(tmp_path), tmp_path / "runs", quiet)
        return filecmp.cmp(*(m.path / "judge.safetensors" for m in (model, tiny_model)), False)

    assert keeps_the_judge(corpus.query("86 <= score <= 89").head(60))
    assert not keeps_the_judge(corpus.head(450))


def test_a_grape_with_no_telling_name_joins_the_family_that_it_tastes_like(rows):
    assert set(rows.query("subject == 'Gewürztraminer'")["family"]) == {"white"}
    assert set(rows.query("subject == 'Merlot'")["family"]) == {"red"}


def test_headers_drop_parts_and_call_only_plain_reviews_plain(rows, tiny_model):
    row, rng = (
        next(rows.query("subject == 'Nebbiolo'").dropna(subset="author").itertuples()),
        random.Random(0),
    )
    headers = [random_header(row, tiny_model.lexicon, rng) for _ in range(200)]
    for part in ("red ", "from Barolo, Italy", str(row.score), row.author, " with ", ":"):
        assert 0 < sum(part in header for header in headers) < 200
    assert all("Nebbiolo" in header for header in headers)
    for text in ("Drink by 2030.", "It has some Merlot."):
        named = row._replace(text=text)
        assert all(random_header(named, tiny_model.lexicon, rng).endswith(";") for _ in range(20))


def test_rare_scores_are_drawn_more_often(rows, tiny_base, tiny_model):
    skewed = pd.concat([rows.head(200).assign(score=88), rows.tail(5).assign(score=80)])
    batches = training_pass(load_tokenizer(tiny_base), skewed, tiny_model.lexicon, 16, 0)
    assert sum(map(len, batches)) == 200 + 4 * 5


def test_evaluation_tells_good_writing_from_bad(tiny_model, corpus):
    evaluation = Evaluation(tiny_model, replace(Options(), drafts=2), 30, quiet)
    real = RealReviews(corpus, None, WINE)
    table = {row["measure"]: row for row in evaluation.quality(real)}
    assert table["positive obeyed"]["gpt2"] >= 0.8
    assert table["right family"]["markov"] >= 0.9
    assert table["has a flaw"]["gpt2"] == table["copies 16 words"]["gpt2"] == 0
    assert [row["variant"] for row in evaluation.ablation()][::5] == ["plain GPT-2", "everything"]

    stolen = real.training.head(20)
    assert real.detected(stolen.head(2)) is None
    assert real.copied(stolen) == 1
    assert real.has_new_word(stolen.assign(text="Zorblax.")) == 1
    assert real.detected(stolen.assign(text="Buy now.")) == 1


def test_a_faithful_header_lists_every_flavour_and_the_length(rows, house):
    text = "Plum, smoked meat and violets fill this firm wine, which ends on a note of cocoa."
    row, rng = next(rows.itertuples())._replace(text=text), random.Random(0)
    headers = [random_header(row, house.lexicon, rng) for _ in range(100)]
    faithful = [header.partition(" only ")[2] for header in headers if " only " in header]
    assert faithful
    assert all(
        {"plum", "smoked meat", "violets", "cocoa"} <= {*h[:-1].split(", ")} for h in faithful
    )
    assert 0 < sum(" in 15 words" in header for header in headers) < 100


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ("Made with 12% Merlot, this is firm.", "This is firm. "),
        ("The vines are old. That makes it firm.", ""),
        ("This 100% Malbec is firm. Drink 2020-2030.", "This Malbec is firm. "),
    ],
)
def test_pruning_leaves_the_tasting_note(house, before, kept):
    note = (
        "Plum and cocoa aromas lead to a dense palate of black cherry, pepper and tar, "
        "with fine tannins and a long, dry finish."
    )
    assert pruned(f"{before} {note}", name_forms("Malbec"), house.lexicon) == kept + note
    assert pruned(before, name_forms("Malbec"), house.lexicon) == before
