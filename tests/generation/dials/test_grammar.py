import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.dials.dial import Dial
from generation.dials.house import house_dials
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.tasks import REQUEST

WOODS = Dial.of_words("Woods", ["Pine", "forest floor", "", "berry"], "workspace")


@pytest.fixture(scope="module")
def parser(house):
    return Parser(house.lexicon).with_dials([WOODS])


@pytest.mark.parametrize(
    ("text", "settings", "rest"),
    [
        ("pinot more smoky", ["more smoky"], "pinot"),
        ("merlot MORE Woods, less oaky", ["more woods", "less oaky"], "merlot"),
        ("a bit less fruity syrah negative", ["less fruity"], "syrah negative"),
        ("poem riesling more floral and crisp", ["more floral", "more crisp"], "poem riesling"),
        ("syrah with pepper and more earthy notes", ["more earthy"], "syrah with pepper"),
        ('merlot "Far more smoky than" less oaky', ["less oaky"], 'merlot "Far more smoky than"'),
        ("merlot more plum", [], "merlot with plum"),
    ],
)
def test_dials_are_taken_out_and_the_rest_is_read_as_ever(parser, text, settings, rest):
    request = parser.parse(text)
    assert [*map(str, request.dials)] == settings
    assert request.again(dials=(), seed=1) == parser.parse(rest).again(seed=1)
    assert REQUEST.validate_json(request.model_dump_json()) == request


def test_a_quoted_dial_is_no_opening(parser):
    request = parser.parse_arguments(["pinot", "more smoky"])
    assert ([*map(str, request.dials)], request.opening) == (["more smoky"], "")


@pytest.mark.parametrize(
    "text", ["more smoky, less smoky", "more smoky and oaky and sweet, less crisp"]
)
def test_impossible_settings_are_refused(parser, text):
    with pytest.raises(SommelierError, match="dial"):
        parser.parse(text)


def test_a_workspaces_dial_is_its_own_and_can_be_erased(parser):
    request = parser.parse("merlot more woods, less oaky")
    assert "forest floor" in request.typed_text
    assert "woods" not in request.without_typed_text().model_dump_json()
    assert not parser.parse("merlot less oaky").typed_text
    assert "pine" in parser.with_dials([Dial.of_words("pine", ["fir"])]).dials
    assert "pine" not in parser.dials


def test_a_dial_knows_its_words_in_any_inflection():
    assert WOODS.found_in("Berries and Forest-floor, on a spine.") == {"berry", "forest floor"}
    assert not WOODS.shows_in("A forest of pineapples.")


def test_the_house_dials_are_valid_word_lists():
    assert len(house_dials()) >= 12
    assert all([*Dial.of_words(d.name, d.weights).weights] == [*d.weights] for d in house_dials())


@given(st.text(max_size=8), st.lists(st.text(max_size=8), max_size=3))
def test_any_name_and_words_make_a_dial_or_a_clear_error(name, words):
    try:
        dial = Dial.of_words(name, words)
    except SommelierError as error:
        assert "\n" not in str(error)
    else:
        assert all(dial.shows_in(word) for word in dial.words)
