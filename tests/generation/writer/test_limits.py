"""Words to leave out and limits on length hold in every engine that writes reviews."""

import re

import pytest

from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.resolved import resolve
from generation.request.tasks import read_request
from generation.text.lengths import Limit, at_a_clause, in_whole_sentences
from generation.text.mentions import mentions
from generation.writer.writer import Writer


@pytest.fixture(scope="module")
def writer(house):
    return Writer(house)


@pytest.mark.parametrize("engine", ["gpt2", "markov", "lstm"])
def test_an_engine_keeps_to_what_was_ruled_out(house, writer, engine):
    parse = Parser(house.lexicon).parse
    asked = ["chablis without fruit under 15 words", "rioja no oak, up to 90 characters"]
    requests = [parse(f"{text} {engine}").again(seed=1) for text in asked]
    chablis, rioja = (future.result() for future in writer.pour(requests))
    assert (chablis.engine, rioja.engine) == (engine, engine)
    assert len(chablis.text.split()) < 15
    assert not re.search(r"\bfruit|tanni", chablis.text, re.IGNORECASE)
    assert len(rioja.text) <= 90
    assert not re.search(r"\boak|barrel|\bwood", rioja.text, re.IGNORECASE)


@pytest.mark.parametrize(
    ("text", "avoided", "is_used"),
    [
        ("Well-oaked and ripe.", "oak", True),
        ("Black cherry.", "cherries", True),
        ("Plum jam.", "jammy", True),
        ("Jammy fruit.", "jam", True),
        ("Black-cherry fruit.", "black cherry", True),
        ("Red cherry.", "black cherry", False),
        ("Soaked in tart fruit.", "oak", False),
        ("Soaked in tart fruit.", "tar", False),
    ],
)
def test_an_inflection_is_a_mention(text, avoided, is_used):
    assert mentions(text, (avoided,)) == is_used


def test_a_draft_loses_whole_sentences_first_and_keeps_its_keywords():
    text = "Ripe and dark, with a firm grip. It is long. Tar marks the finish."
    assert in_whole_sentences(text, Limit(10), "", []) == text.rpartition(" Tar")[0]
    assert in_whole_sentences(text, Limit(6), "", ["tar"]) == "Tar marks the finish."
    assert (
        at_a_clause("Ripe, dark and deep, with a firm grip.", Limit(5), "")
        == "Ripe, dark and deep."
    )


def test_a_limit_with_no_room_is_refused_before_any_draft(house):
    request = Parser(house.lexicon).parse('merlot in 5 words "This very ripe and dark wine"')
    with pytest.raises(SommelierError, match="no room"):
        resolve(request, house.lexicon)


def test_a_request_stored_by_the_last_release_means_what_it_did(house):
    stored = {"task": "review", "subject": None, "family": "red", "sentiment": "negative"}
    stored |= {"points": None, "in_stars": False, "origin": None, "author": None, "keywords": []}
    stored |= {"opening": "", "longest": None, "engine": "markov", "seed": 7}
    resolved = resolve(read_request(stored), house.lexicon)
    assert (resolved.subject, resolved.origin[-1], resolved.score) == (
        "Cabernet Sauvignon",
        "Napa Valley",
        82,
    )
