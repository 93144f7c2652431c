"""What holds for any request: no crash, no meaning in order or case, and linear time."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.commands.presentation import title
from generation.errors import SommelierError
from generation.request.parsing import words
from generation.request.parsing.completion import completions
from generation.request.parsing.parser import LONGEST_REQUEST, Parser
from generation.request.refusal import Refusal
from generation.request.resolved import resolve
from generation.request.tasks import FactRequest, NoteRequest, read_request
from generation.text.keys import listed
from generation.wine.facts import answer

GRAMMAR = [word for spelt in words.MARKERS.values() for word in listed(spelt)[:12]]
WINE_WORDS = listed("""
    pinot, merlot, cab, riesling, melon, red, white, rosé, sparkling, dessert, dry, sweet, brut,
    ice wine, port, barolo, chablis, sauternes, champagne, France, napa, turkey, Caymus,
    Château, Estate, Reserve, NV, 2019, '82, 91, 3/10, $20, 5 stars, under 20 words, No. 5,
    steak, chocolate, oak, crisp, awful, roast, markov, poem, complete, invent, like Voss,
    xqzzyk, İ, 🍕, ★
""")
PIECES = st.sampled_from([*GRAMMAR, *WINE_WORDS * 3, *"\"'()*`,.?-&:"]) | st.text(max_size=6)
PARTS = [
    [
        "syrah",
        "2019 Caymus cabernet",
        "white burgundy",
        "Hollow Fern Estate pinot",
        "sweet riesling",
    ],
    ["awful", "not bad", "be brutal", "91 points", "★★", "3/10"],
    ["without oak", "no vanilla", "with tar and fig", "crisp"],
    ["under 20 words", "up to 160 characters", "short"],
    ["markov", "like Voss", "please", "$20"],
]


@pytest.fixture(scope="module")
def parser(house):
    return Parser(house.lexicon)


def check_anything(parser, text):
    """It is refused in a line, or is a request that can be stored, titled and answered."""
    try:
        request = parser.parse(text)
        assert read_request(request.model_dump(mode="json")) == request
        assert title(request)
        if isinstance(request, FactRequest):
            assert answer(request)
        elif isinstance(request, NoteRequest):
            assert resolve(request, parser.lexicon).subject
    except SommelierError as error:
        assert len(str(error)) < 300
        assert "\n" not in str(error)
        for suggestion in error.suggestions if isinstance(error, Refusal) else ():
            parser.parse(suggestion)


@settings(max_examples=400)
@given(st.lists(PIECES, max_size=9), st.sampled_from([" ", " ", ", ", ""]))
def test_no_input_crashes_the_parser(parser, pieces, joint):
    check_anything(parser, joint.join(pieces))


@given(st.tuples(*map(st.sampled_from, PARTS)), st.data())
def test_order_and_case_do_not_change_the_meaning(parser, parts, data):
    shuffled = ", ".join(data.draw(st.permutations(parts)))
    recased = data.draw(st.sampled_from([str.lower, str.upper, str.title]))(shuffled)
    first, second = (parser.parse(text).again(seed=0) for text in (", ".join(parts), recased))
    assert first == second


@pytest.mark.parametrize(
    "piece",
    ["a ", "xqzzyk ", "with ", "not ", "merlot ", "steak ", "2019 Foo ", "*", "9", "'", "★"],
)
def test_time_is_linear_up_to_the_limit(parser, piece):
    def seconds(length):
        times = []
        for _ in range(3):
            start = time.process_time()
            check_anything(parser, (piece * length)[:length])
            times.append(time.process_time() - start)
        return min(times)

    assert seconds(LONGEST_REQUEST) < 10 * seconds(LONGEST_REQUEST // 4) + 0.005


@pytest.mark.parametrize(
    ("text", "trouble", "suggestion"),
    [
        ("merlin", "merlin", "Merlot"),
        ("red chablis", "no red Chablis", "red Burgundy"),
        ("merlot or syrah", "Syrah or Merlot", "Merlot"),
        ("I went to Napa", "went", "Napa Valley"),
        ("what is xqzzyk?", "xqzzyk", "what is barolo?"),
    ],
)
def test_a_refusal_names_the_trouble_and_what_to_try(parser, text, trouble, suggestion):
    with pytest.raises(Refusal, match=trouble) as refusal:
        parser.parse(text)
    assert suggestion in refusal.value.suggestions


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("Wrenfield Hollow Estate 2019 Secretplot merlot", ["Wrenfield", "Secretplot"]),
        ("what goes with grandma's zzqpie?", ["zzqpie"]),
        ("merlot without zzqword", ["zzqword"]),
        ("merlot for zzqperson", ["zzqperson"]),
        ("what is barolo, zzqperson?", ["zzqperson"]),
    ],
)
def test_free_text_is_typed_text_and_can_be_erased(parser, text, private):
    request = parser.parse(text)
    for word in private:
        assert word in request.typed_text
        assert word not in request.without_typed_text().model_dump_json()


def test_names_from_the_tables_are_not_typed_text(parser):
    assert not parser.parse("2019 Caymus Cabernet Sauvignon, dry, under 20 words").typed_text


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pinot n", "Pinot Noir"),
        ("awful chabl", "awful Chablis"),
        ("2019 caym", "2019 Caymus"),
        ("chateau laf", "Château Lafite Rothschild"),
        ("st", "Stellenbosch"),
    ],
)
def test_autocomplete_knows_grapes_places_and_producers(parser, typed, offered):
    found = completions(typed, parser.lexicon, [])
    assert found[0] == typed
    assert offered in found
