"""How a label, a pairing and what was set aside are worded."""

import pytest

from bot.commands.presentation import as_record, poured
from generation.request.parsing.parser import Parser
from generation.writer.writer import Writer


@pytest.fixture(scope="module")
def ask(house):
    parser, writer = Parser(house.lexicon), Writer(house)

    def answer(text):
        request = parser.parse(text).again(seed=1)
        return request, next(writer.pour([request])).result()

    return answer


def test_a_real_bottle_is_shown_as_a_label_with_no_points(ask):
    reply = poured(*ask("2019 Caymus Special Selection cab, 95 points, markov"))
    assert (
        reply.title
        == "Caymus 2019 Special Selection Cabernet Sauvignon from Napa Valley · positive"
    )
    assert reply.footer.startswith("Nobody tasted this bottle")
    assert "95" not in f"{reply.body} {reply.footer}"
    assert "95 points" in poured(*ask("2019 cab, 95 points, markov")).title


def test_a_guessed_grape_and_what_was_not_followed_are_owned_up_to(ask):
    footer = poured(*ask("Xqzzyk Estate 2019 for $20, like a pirate, markov")).footer
    for words in ("don't know the producer Xqzzyk Estate", "my guess", "“$20”", "“like a pirate”"):
        assert words in footer


def test_a_pairing_says_why_above_its_note(ask):
    request, review = ask("what goes with oysters? markov")
    reply = poured(request, review)
    assert reply.title.startswith("For oysters · ")
    assert reply.body == f"{as_record(request, review)['why']}\n\n{review.text}"


def test_every_kind_of_record_has_the_same_keys(ask):
    texts = ["merlot markov", "wine for steak markov", "what is barolo?"]
    review, pairing, fact = (as_record(*ask(text)) for text in texts)
    assert review.keys() == pairing.keys() == fact.keys()
    assert (review["kind"], pairing["kind"], fact["kind"]) == ("review", "pairing", "fact")
    assert (fact["variety"], fact["origin"]) == ("Nebbiolo", "Barolo, Piedmont, Italy")
    assert [review[key] for key in ("vintage", "producer", "dish")] == [None] * 3


@pytest.mark.parametrize("text", ["fino markov", "oloroso markov", "dry sherry markov"])
def test_a_dry_sherry_is_not_shown_as_a_dessert_wine(ask, text):
    reply = poured(*ask(text))
    assert reply.family == "fortified" and "dessert" not in reply.title
    assert poured(*ask("sauternes markov")).family == "dessert"
