import pytest

from generation.wine.cliches import invented_fact, opposites, repeated


@pytest.mark.parametrize(
    ("text", "is_flawed"),
    [
        ("A light-bodied wine, dense with plum.", True),
        ("It needs a few years. Drink now.", True),
        ("Silky tannins frame it. The harsh, drying tannins last.", True),
        ("Light-bodied, but never heavy.", False),
        ("It is still young. Drink now through next spring.", False),
    ],
)
def test_opposites(text, is_flawed):
    assert bool(opposites(text)) == is_flawed


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("An elegantly built, fresh and elegant wine.", "elegant"),
        ("Drink it now. It is ripe, so enjoy now.", "enjoy now"),
        ("A fine, finely balanced wine.", "finely"),
        ("Its herbal nose has a whiff of herbs.", "herbs"),
        ("Raspberry and berry aromas.", "Raspberry and berry"),
        ("Black cherry and a little bit of black pepper mark this wine.", None),
    ],
)
def test_repeats(text, word):
    assert repeated(text) == word


@pytest.mark.parametrize(
    ("text", "given", "fact"),
    [
        ("Made from organically grown grapes.", "", "organically"),
        ("Aged in large oak casks, it is firm.", "oak", "Aged in large oak casks"),
        ("It has spice from wood aging.", "", "wood aging"),
        ("From old vines.", "old vines", None),
        ("This grand cru is firm.", "Chablis Grand Cru", None),
        ("Oak and plum, with years ahead.", "", None),
    ],
)
def test_a_fact_is_invented_unless_it_was_given(text, given, fact):
    assert invented_fact(text, given) == fact
