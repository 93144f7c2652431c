import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.resolved import resolve
from generation.request.tasks import make_request
from generation.text.keys import name_key
from training.data.presets import PRESETS


@pytest.fixture(scope="module")
def parser(house):
    return Parser(house.lexicon)


def fields(request):
    given = request.model_dump(exclude={"seed"}, exclude_defaults=True)
    return given if request.task == "review" else given | {"task": request.task}


def understood(parser, text):
    return fields(parser.parse(text))


PINOT, MERLOT, SYRAH = ({"subject": name} for name in ("Pinot Noir", "Merlot", "Syrah"))
NEGATIVE = {"sentiment": "negative"}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("", {}),
        ("merlot LSTM", MERLOT | {"engine": "lstm"}),
        ("Poem about merlot", MERLOT | {"task": "haiku"}),
        ("bad merlot couplet", MERLOT | NEGATIVE | {"task": "couplet"}),
        ("score: 90% Merlot, with “tar”", {"task": "score", "opening": "90% Merlot, with “tar”"}),
        ('score "Thin."', {"task": "score", "opening": "Thin."}),
        ('complete The "best" wine', {"task": "complete", "opening": 'The "best" wine'}),
        ("complete this merlot is", MERLOT | {"task": "complete", "opening": "this merlot is"}),
        ("merlot poem", MERLOT | {"task": "haiku"}),
        ("name gr", {"task": "name", "opening": "gr"}),
        ("invent a bad merlot", NEGATIVE | {"task": "invent", "family": "red"}),
        ("complete This Syrah has…", SYRAH | {"task": "complete", "opening": "This Syrah has"}),
        (
            "complete seq2seq Melon and",
            {"task": "complete", "opening": "Melon and", "engine": "seq2seq"},
        ),
        ('complete bad merlot "It is"', MERLOT | NEGATIVE | {"opening": "It is"}),
        ("pinot positive", PINOT),
        ("  NEGATIVE,   Pinot Noir! ", PINOT | NEGATIVE),
        ("pour me a really bad merlot please", MERLOT | NEGATIVE),
        ("pour me a cab", {"subject": "Cabernet Sauvignon"}),
        ("cab sauv awful", {"subject": "Cabernet Sauvignon"} | NEGATIVE),
        ("merlot 👎", MERLOT | NEGATIVE),
        ("zin", {"subject": "Zinfandel"}),
        ("pinot gris", {"subject": "Pinot Gris"}),
        ("gewurztraminer meh", {"subject": "Gewürztraminer", "sentiment": "neutral"}),
        ("nero d’avola", {"subject": "Nero d'Avola"}),
        ("reisling negatve", {"subject": "Riesling"} | NEGATIVE),
        ("pinot nior", PINOT),
        ("merlot 91 points", MERLOT | {"points": 91}),
        ("87/100 merlot", MERLOT | {"points": 87, "sentiment": "neutral"}),
        ("merlot 2 stars", MERLOT | NEGATIVE | {"points": 83}),
        ("five-star merlot", MERLOT | {"points": 96}),
        ("merlot 4.5 stars", MERLOT | {"points": 94}),
        ("markov pinot", PINOT | {"engine": "markov"}),
        ("pinot GPT-2", PINOT),
        (
            'merlot "A fruity merlot, with a smoky"',
            MERLOT | {"opening": "A fruity merlot, with a smoky"},
        ),
        ("“Awful at 12 points…” merlot", MERLOT | {"opening": "Awful at 12 points"}),
        ("merlot 'It's dark' bad", MERLOT | NEGATIVE | {"opening": "It's dark"}),
        ('merlot "Never closed', MERLOT | {"opening": "Never closed"}),
        ("syrah with pepper, smoked meat", SYRAH | {"keywords": ("pepper", "smoked meat")}),
        ("with Pepper and tar syrah bad", SYRAH | NEGATIVE | {"keywords": ("pepper", "tar")}),
        ("syrah with tar, negative", SYRAH | NEGATIVE | {"keywords": ("tar",)}),
        (
            "syrah with tar, markov, bad",
            SYRAH | NEGATIVE | {"keywords": ("tar",), "engine": "markov"},
        ),
        ("syrah with great length", SYRAH | {"keywords": ("great length",)}),
        ("syrah with green melon", SYRAH | {"keywords": ("green melon",)}),
        ("white with honeydew melon", {"family": "white", "keywords": ("honeydew melon",)}),
        ("with lemon and melon", {"keywords": ("lemon", "melon")}),
        ("syrah with tar, very negative review", SYRAH | NEGATIVE | {"keywords": ("tar",)}),
        ("syrah with tar please", SYRAH | {"keywords": ("tar",)}),
        ("syrah with tar france", SYRAH | {"keywords": ("tar",), "origin": "France"}),
        ("pinot from russian river", PINOT | {"origin": "Russian River Valley"}),
        ("napa merlot 4 out of 5 stars", MERLOT | {"origin": "Napa Valley", "points": 92}),
        ("with melon", {"keywords": ("melon",)}),
        ("from argentina malbec bad", {"subject": "Malbec", "origin": "Argentina"} | NEGATIVE),
        ("oregon pinot", PINOT | {"origin": "Oregon"}),
        ("merlot from the Napa Valley, California", MERLOT | {"origin": "Napa Valley"}),
        ("merlot like jim gordon", MERLOT | {"author": "Jim Gordon"}),
        ("like O’Keefe merlot", MERLOT | {"author": "Kerin O'Keefe"}),
        ("barolo", {"subject": "Nebbiolo", "origin": "Barolo"}),
        ("chablis", {"subject": "Chardonnay", "origin": "Chablis"}),
        ("champagne", {"subject": "Champagne Blend", "origin": "Champagne"}),
        ("rioja", {"subject": "Tempranillo", "origin": "Rioja"}),
        ("white burgundy", {"subject": "Chardonnay", "origin": "Burgundy", "family": "white"}),
        ("cava", {"subject": "Sparkling Blend", "origin": "Cava"}),
        ("red", {"family": "red"}),
        ("red blend", {"subject": "Red Blend"}),
        ("rose", {"subject": "Rosé", "family": "rosé"}),
        ("pinot banana", PINOT | {"keywords": ("banana",)}),
        ("merlot grass", MERLOT | {"keywords": ("grass",)}),
        ("coarse merlot", MERLOT | {"keywords": ("coarse",)}),
        ("merlot 2015", MERLOT | {"vintage": 2015}),
        ("merlot from Atlantis", MERLOT | {"set_aside": ("Atlantis",)}),
        ("pinot FİVE stars", PINOT | {"points": 96}),
        ("sparkling pinot", PINOT | {"family": "sparkling"}),
    ],
)
def test_what_people_type(parser, text, meaning):
    assert understood(parser, text) == meaning


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("merlin", "nearest are .*Merlot"),
        ("merlot syrah riesling", "One wine at a time"),
        ("gamey", "wine called “gamey”"),
        ("call me a cab", "only about wine"),
        ("book a cab for tonight", "only about wine"),
        ("unblock a port", "know.*“unblock”"),
        ("merlot good bad", "One mood at a time"),
        ("merlot 79 points", "80 to 100"),
        ("merlot 101", "80 to 100"),
        ("merlot -90 points", "80 to 100"),
        ("merlot 2150", "not been picked"),
        ("merlot 6 stars", "1 to 5"),
        ("merlot 90 95", "One score"),
        ("merlot awful 99", "positive review"),
        ("merlot like", "Which taster"),
        ("merlot with", "With what"),
        ("merlot with <!here>", "With what"),
        ("merlot with r2d2", "“r2d2”. Give words or short phrases"),
        ("merlot with fig, b, c, d, e, f", "5 words"),
        ("score", "needs a text"),
        ("score " + "ripe " * 500, "2,000 characters"),
        ("score Sh1t wine", "won't write"),
        ("complete seq2seq", "needs a text"),
        ('complete 150 points "Ripe"', "Points run"),
        ("name 4", "first letters"),
        ("poem merlot markov", "only GPT-2"),
        ("poem haiku couplet", "One form"),
        ('merlot "What the f u c k"', "won't"),
        (f'"{"a" * 301}"', "300 characters"),
        ("x" * 10**6, "500 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_understood_gets_a_hint(parser, text, hint):
    with pytest.raises(SommelierError, match=hint):
        parser.parse(text)


def test_every_wine_place_and_taster_can_be_asked_for_by_name(parser):
    catalogue = parser.lexicon
    for prefix, field, names in (
        ("", "subject", catalogue.subjects),
        ("from ", "origin", catalogue.places),
        ("like ", "author", catalogue.authors),
    ):
        read = {name: understood(parser, prefix + name)[field] for name in names}
        assert {name: got for name, got in read.items() if name_key(got) != name_key(name)} == {
            "": {"Cabernet": "Cabernet Sauvignon", "Claret": "Bordeaux-style Red Blend"},
            "from ": {},
            "like ": {},
        }[prefix]


@given(
    st.permutations(
        ["syrah", "awful", "markov", '"So dark"', "from France", "like Voss", "with tar"]
    )
)
def test_order_does_not_matter(parser, parts):
    assert understood(parser, " ".join(parts)) == SYRAH | NEGATIVE | {
        "engine": "markov",
        "opening": "So dark",
        "origin": "France",
        "author": "Roger Voss",
        "keywords": ("tar",),
    }


@given(
    st.lists(st.text(max_size=8) | st.sampled_from(["with", "from", "like", '"', "zin", "9" * 400]))
)
def test_anything_typed_is_a_request_or_a_short_reply(parser, parts):
    try:
        request = parser.parse(" ".join(parts))
    except SommelierError as error:
        assert len(str(error)) < 300
    else:
        assert make_request(**request.model_dump()) == request
        assert request.task != "review" or resolve(request, parser.lexicon).subject


def test_an_opening_survives_the_shell(parser):
    assert (
        parser.parse_arguments(["merlot", "A fruity one, with a"]).opening == "A fruity one, with a"
    )
    assert parser.parse_arguments(["syrah", "with", "smoked meat"]).keywords == ("smoked meat",)
    assert parser.parse_arguments(["pinot banana", "negative"]).keywords == ("banana",)
    for opening in ("This merlot is", "Dark and brooding", "Ripe cherry"):
        assert parser.parse_arguments(["merlot", opening, "bad"]).opening == opening
    for wish in ("no oak", "under 20 words", "from Napa", "very bad", "91 points"):
        assert fields(parser.parse_arguments(["merlot", wish])) == understood(
            parser, f"merlot {wish}"
        )


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("wine glass awful", NEGATIVE | {"keywords": ("wine glass",)}),
        ("negative belt, red", NEGATIVE | {"keywords": ("belt", "red")}),
        ("poem belt couplet", {"task": "couplet", "keywords": ("belt",)}),
        (
            "pool 2 stars up to 30 characters",
            NEGATIVE | {"keywords": ("pool",), "points": 2, "in_stars": True, "longest": 30},
        ),
    ],
)
def test_a_corpus_with_no_subjects_takes_keywords(house, text, meaning):
    listings = PRESETS["listings"]
    changes = {"goes_by_keywords": True, "scale": listings.scale, "style": listings.style}
    parser = Parser(house.lexicon.model_copy(update=changes))
    assert understood(parser, text) == meaning
    with pytest.raises(SommelierError, match="no digits"):
        parser.parse("2 bedrooms")


def test_a_mood_given_apart_never_becomes_typed_text(parser):
    for text in ('merlot "It is', "complete It is", "score It is"):
        assert parser.parse(text, "negative").typed_text == "It is"
    assert parser.parse("complete It is", "negative").sentiment == "negative"
    assert parser.parse_arguments(["complete", "merlot", "It is"]).opening == "It is"
