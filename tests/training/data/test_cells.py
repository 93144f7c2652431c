import pytest

from training.data.cells import cell_text, without_markup, written_score
from training.data.excerpts import as_taught
from training.data.presets import PRESETS, WINE

STARS = PRESETS["amazon"]


@pytest.mark.parametrize(
    ("preset", "score", "spellings"),
    [
        (WINE, 92, ["92+", "92/100", "92 pts", "92 Points", "(92)", "92+ / 100", "9.2e1", "９２"]),
        (WINE, 91, ["90-92", "90 – 92", "(90-92)+", "90 to 92 pts", "90-92/100"]),
        (WINE, None, ["17/20", "90/92", "90-2", "92-90", "101", "1992", "high", "nan", "9 2", ""]),
        (STARS, 4.5, ["4,5", "4½", "4 1/2 stars", "4.5/5", "4.5 out of 5 stars", "★★★★½"]),
        (STARS, 3, ["★★★☆☆", "3*", "3 stars"]),
        (STARS, None, ["4/10", "★★☆☆", "4%", "2024-03-05", "-4", "1e999", "1/2"]),
    ],
)
def test_a_score_is_read_as_people_write_it(preset, score, spellings):
    read = {text: written_score(cell_text(text) or "", preset.scale) for text in spellings}
    assert read == dict.fromkeys(spellings, score)


@pytest.mark.parametrize(
    "text",
    ["Rich&regal, oak&notes; ok", "Costs <a tenner and tastes > most", "<i think so> & <b or c>"],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert without_markup(text) == text


def test_markup_goes():
    text = "<p class='a'><b>Ripe</b>, ros&eacute; &amp; dry&#33;<BR/>1 &lt; 2</p>"
    assert without_markup(text) == "Ripe, rosé & dry! 1 < 2"


def test_half_stars_are_stored_as_written_and_never_strengthen_a_mood(corpora, add):
    rows = "".join(f"Belt {name},{n + 0.5}\n" for n, name in enumerate("abcd", start=1))
    add(f"reviewText,overall\n{rows}", name="belts", preset=STARS)
    assert corpora.load("belts")["score"].tolist() == [2, 3, 3, 4]
    assert add("reviewText,overall\nBelt b,3\n", name="belts", preset=STARS).corrected == 1


def test_a_row_is_trained_on_or_said_to_be_too_short(corpora, add):
    run_on = "it broke and then " * 30
    texts = [run_on, f"Wow. {run_on}", "the strap is thin, " * 30, "Good belt"]
    rows = "".join(f"{text};1\n" for text in texts)
    result = add(f"reviewText;overall\n{rows}", name="belts", preset=STARS)
    taught = as_taught(corpora.load("belts"), STARS)["text"]
    assert (result.added, result.too_short, len(taught)) == (4, 1, 3)
    assert [text.split()[-1] for text in taught] == ["broke.", "broke.", "thin."]
    assert taught.str.len().between(250, 281).all()
