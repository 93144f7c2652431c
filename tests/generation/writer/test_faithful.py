"""Faithful notes, from the model that ships."""

import pytest

from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.resolved import resolve
from generation.request.tasks import make_request
from generation.wine.flavours import flavours_in
from generation.writer.writer import Writer


def test_a_note_has_all_its_descriptors_and_no_other_flavour(house):
    parse, writer = Parser(house.lexicon).parse, Writer(house)
    asked = [
        "malbec only plum, cocoa, violet under 20 words more smoky",
        "riesling only yuzu, wet slate, lime, peach, honey, ginger up to 120 characters",
        "syrah with pepper",  # It shares their batch, and keeps its whole dictionary.
    ]
    requests = [parse(text).again(seed=1) for text in asked]
    malbec, riesling, syrah = (future.result() for future in writer.pour(requests))
    assert set(flavours_in(malbec.text)) == {"plum", "cocoa", "violet"}
    assert set(flavours_in(riesling.text)) == set(requests[1].only)
    assert len(malbec.text.split()) < 20 and len(riesling.text) <= 120
    assert malbec.set_aside == ("more smoky, since the note keeps to a list",)
    assert len(set(flavours_in(syrah.text))) > 1


def test_no_other_engine_stands_in(house):
    request = make_request(subject="Malbec", only=("plum", "cocoa"), engine="markov")
    with pytest.raises(SommelierError, match="needs GPT-2"):
        next(Writer(house).pour([request])).result()


def test_no_place_and_no_grape_is_drawn_for_the_note_to_name(house):
    resolved = resolve(make_request(family="red", only=("plum", "cocoa"), seed=3), house.lexicon)
    assert resolved.origin == ()
    assert set(resolved.subject.lower().split()) - {"red"} <= set(resolved.avoided)


def test_a_limit_that_cannot_hold_the_list_is_refused(house):
    request = make_request(only=("black cherry", "wet slate", "firm tannins"), most_words=6)
    with pytest.raises(SommelierError, match="no room"):
        resolve(request, house.lexicon)
