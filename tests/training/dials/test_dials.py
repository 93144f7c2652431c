import random

import pytest

from generation.dials.dial import Dial
from generation.dials.store import DialStore, StoredDial
from generation.errors import SommelierError
from generation.options import Options
from generation.text.words import FUNCTION_WORDS
from training.dials.files import read_examples, read_words, save
from training.dials.fitting import fit_dial
from training.evaluation.dials import dial_ablation

FILLER = ["plum", "cherry", "firm", "long", "soft", "ripe", "fresh", "dark", "lean", "round"]


def examples(label_of):
    rng = random.Random(0)
    texts = [
        " ".join([*rng.sample(FILLER, 5), rng.choice(["cellar", "decades", "now", "today"])])
        for _ in range(200)
    ]
    return [(text, label_of(text, rng)) for text in texts]


def test_a_fitted_dial_finds_the_telling_words_and_keeps_its_examples(tmp_path):
    given = examples(lambda text, _: text.endswith(("cellar", "decades")))
    made = fit_dial("keeper", given)
    assert made.accuracy == 1 and set(made.dial.words[:2]) == {"cellar", "decades"}
    assert made.dial.shows_in("Cellar it.") and not made.dial.shows_in("Drink now.")
    save(store := DialStore(tmp_path), made)
    assert store.dials() == [made.dial]
    assert StoredDial.model_validate_json(store.path_of("keeper").read_bytes()).examples == given


def test_random_labels_are_at_chance_however_often_they_are_repeated():
    assert fit_dial("noise", examples(lambda _, rng: rng.random() < 0.2) * 5).accuracy < 0.62


def test_one_label_alone_is_refused():
    with pytest.raises(SommelierError, match="0 labelled 0"):
        fit_dial("all", examples(lambda *_: True))


@pytest.mark.parametrize(
    "table",
    [
        'text,label\n"Ripe, long",1\nThin,0\n',
        "\ufeffLabel;Text\r\n1,0;Ripe, long\r\n\r\nFALSE;Thin\r\n",
        '{"text": "Ripe, long", "label": true}\n{"text": "Thin", "label": 0}\n',
    ],
)
def test_examples_are_read_as_people_save_them(tmp_path, table):
    (path := tmp_path / "table").write_bytes(table.encode())
    assert list(read_examples(path)) == [("Ripe, long", True), ("Thin", False)]


@pytest.mark.parametrize(
    ("read", "content", "fault"),
    [
        (read_examples, "text,label\nRipe,1\nThin,2\n", "line 3: its label is “2”"),
        (read_examples, "text,label\nRipe,1\n,0\n", "line 3: its text is empty"),
        (read_examples, "note,score\nRipe,1\n", "text"),
        (read_words, "pine\n\nmoss, fern\n", "line 3: “moss, fern”"),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, content, fault):
    (path := tmp_path / "file").write_text(content)
    with pytest.raises(SommelierError, match=fault):
        list(read(path))


def test_the_ablation_has_a_row_for_each_method(tiny_model, monkeypatch):
    monkeypatch.setattr("training.evaluation.dials.loss_on", lambda *_: 0.0)
    dial = Dial.of_words("common", {*tiny_model.lexicon.words} - FUNCTION_WORDS)
    table = dial_ablation(tiny_model, Options(drafts=2), [dial], 1, lambda *_: None)
    assert {"picking alone", "logit bias", "PPLM"} < {row["dials by"] for row in table}
    assert all(row["shows the attribute"] == 1 for row in table)
