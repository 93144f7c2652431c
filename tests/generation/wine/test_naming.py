import pytest

from generation.request.tasks import ReviewRequest, Wine
from generation.wine.naming import with_label


@pytest.mark.parametrize(
    ("note", "named"),
    [
        ("This wine is firm.", "This 2019 Caymus is firm."),
        ("Plum marks this rich and firm wine.", "Plum marks this rich and firm 2019 Caymus."),
        ("This dark, luscious Merlot is firm.", "This dark, luscious 2019 Caymus Merlot is firm."),
        ("This is a firm wine.", "This 2019 Caymus is a firm wine."),
        ("This brings fine wine to mind.", "This brings fine wine to mind."),
        ("Plum and tar. Firm.", "Plum and tar. Firm."),
    ],
)
def test_a_label_takes_the_place_where_a_note_points_at_its_wine(note, named):
    assert with_label(note, "2019 Caymus", "Merlot") == named


def test_typed_words_are_left_alone():
    named = with_label("This wine is odd. This is firm.", "2019", "Merlot", typed=17)
    assert named == "This wine is odd. This 2019 is firm."


@pytest.mark.parametrize("most_words", [None, 12])
def test_a_note_names_its_label_and_keeps_to_its_limit(tiny_writer, most_words):
    wine = Wine(subject="Nebbiolo", vintage=2019, producer="Vietti")
    requests = [ReviewRequest(wine=wine, most_words=most_words, seed=n) for n in range(12)]
    texts = [future.result().text for future in tiny_writer.pour(requests)]
    if most_words:
        assert max(len(text.split()) for text in texts) <= most_words
    else:
        assert any("2019 Vietti" in text for text in texts)
