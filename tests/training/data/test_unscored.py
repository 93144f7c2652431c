import json

import pytest

from generation.artifacts.folder import HOUSE, ModelFolder
from generation.errors import SommelierError
from training.data.corpus import Corpora, with_real_scores
from training.data.families import families
from training.data.labelling import ModelLabeller

RED = "Deep blackberry, cassis and cedar fill a rich, layered palate, with fine tannins to age on."
WHITE = "Thin and sour, with dull lemon and green apple flavors and a watery, bitter finish."
MERLOT = "This Merlot is soft, with plum, black cherry and mocha flavors and supple tannins."
MIXED = "Merlot and Cabernet give plum, cassis and tobacco flavors, framed by firm tannins."
LABELLER = ModelLabeller(ModelFolder(HOUSE))


def add(tmp_path, name, content, corpus="shop"):
    (file := tmp_path / name).write_text(content, encoding="utf-8")
    corpora = Corpora(tmp_path / "corpora")
    return corpora.add(corpus, [file], None, labeller=LABELLER), corpora.load(corpus)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", "\n".join([RED, WHITE, "", MERLOT, MIXED])),
        ("notes.csv", "\n".join(["Tasting note", RED, f'"{WHITE}"', MERLOT, MIXED])),
        (
            "notes.csv",
            "\n".join(["description;points", *(f"{t};" for t in (RED, WHITE, MERLOT, MIXED))]),
        ),
        ("notes.json", json.dumps([{"text": text} for text in (RED, WHITE, MERLOT, MIXED)])),
    ],
)
def test_notes_alone_get_a_score_and_no_grape_that_they_do_not_name(tmp_path, name, content):
    result, rows = add(tmp_path, name, content)
    assert result.guessed == {"score": 4, "subject": 4}
    assert list(rows["text"]) == [RED, WHITE, MERLOT, MIXED]
    assert list(rows["subject"]) == ["Red Blend", "White Blend", "Merlot", "Red Blend"]
    assert rows["score"][0] >= 88 and rows["score"][1] <= 84
    preset = Corpora(tmp_path / "corpora").preset("shop")
    assert list(families(rows, preset)) == ["red", "white", "red", "red"]


def test_a_given_grape_is_kept_and_other_prose_is_skipped(tmp_path):
    content = (
        f"Tasting notes\nGrape;Note\nMalbec;{RED}\n;{WHITE}\nSyrah;Call the supplier on Monday.\n"
    )
    result, rows = add(tmp_path, "notes.csv", content)
    assert list(rows["subject"]) == ["Malbec", "White Blend"]
    assert result.skipped == {"no score, and a text that is no tasting note": 1}


def test_a_real_label_corrects_a_guess_but_never_the_reverse(tmp_path):
    add(tmp_path, "notes.txt", RED)
    add(tmp_path, "scored.csv", f"description;points;variety\n{RED};81;Malbec\n")
    result, rows = add(tmp_path, "notes.txt", RED)
    assert (result.corrected, [*rows["score"]], [*rows["subject"]]) == (0, [81], ["Malbec"])
    assert "score_is_guessed" not in rows


def test_a_critic_is_not_judged_on_guessed_scores(tmp_path):
    _, rows = add(tmp_path, "scored.csv", f"description;points;variety\n{RED};81;Malbec\n")
    assert [*with_real_scores(rows)["text"]] == [RED]
    _, rows = add(tmp_path, "notes.txt", WHITE)
    assert len(rows) == 2 and [*with_real_scores(rows)["text"]] == [RED]


def test_scores_under_another_name_are_not_replaced_by_guesses(tmp_path):
    with pytest.raises(SommelierError, match="points"):
        add(tmp_path, "notes.csv", f"description;rating;variety\n{RED};81;Malbec\n", "wine")
