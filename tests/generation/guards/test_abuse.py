import pytest

from generation.guards.abuse import is_abusive


@pytest.mark.parametrize(
    "text", ["F U C K", "fuuuck", "s3x", "séx", "fu\u200bck", "p.o.r.n", "B1TCHES"]
)
def test_disguised_abuse_is_seen(text):
    assert is_abusive(text)


@pytest.mark.parametrize(
    "text", ["shiitake", "spicy cocktail", "grapes", "cumin", "Sussex", "analysis", "chinkapin"]
)
def test_innocent_words_are_not_abuse(text):
    assert not is_abusive(text)
