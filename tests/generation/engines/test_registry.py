"""An engine is its description and its loader, and one line in the registry."""

import pytest

from bot.commands.presentation import poured
from generation.engines.protocol import Draft, OneAtATime, Unavailable
from generation.engines.registry import ENGINES
from generation.engines.spec import EngineSpec
from generation.errors import SommelierError
from generation.request.parsing.parser import Parser
from generation.request.results import RESULT, GrapeName, Verdict
from generation.request.tasks import REQUEST, ReviewRequest, read_request
from generation.writer.writer import Writer

PARROT = EngineSpec(
    name="parrot", title="the parrot", loader=f"{__name__}:load", nicknames=("polly",)
)


class Parrot(OneAtATime):
    def write(self, job):
        return [Draft(f"This {job.resolved.subject} is ripe.", 4, 0, 0.0)]


def load(_loaded, name):
    if name == "mute":
        raise Unavailable("The mute is asleep")
    return Parrot()


def ask(model, text):
    request = Parser(model.lexicon).parse(text)
    return request, next(Writer(model).pour([request])).result()


def test_a_new_engine_is_parsed_served_guarded_and_credited(house, monkeypatch):
    monkeypatch.setitem(ENGINES, "parrot", PARROT)
    request, review = ask(house, "merlot polly")
    assert (review.text, review.engine) == ("This Merlot is ripe.", "parrot")
    assert "the parrot" in poured(request, review).footer
    with pytest.raises(SommelierError, match="No draft"):
        ask(house, "merlot with tar parrot")


def test_an_engine_names_its_own_stand_in(house, monkeypatch):
    mute = EngineSpec(name="mute", title="the mute", loader=PARROT.loader, stand_in="parrot")
    for spec in (PARROT, mute):
        monkeypatch.setitem(ENGINES, spec.name, spec)
    assert (
        ask(house, "merlot mute")[1].notice == "The mute is asleep, so the parrot wrote this one."
    )


def test_a_style_that_an_engine_lacks_is_not_claimed(house):
    request, review = ask(house, "chardonnay like Jim Gordon markov")
    reply = poured(request, review)
    assert "Jim Gordon" not in reply.title and review.resolved.author is None
    assert "Set aside: Jim Gordon's style" in reply.footer and review.notice is None


def test_an_unknown_engine_is_refused(house):
    with pytest.raises(SommelierError, match="no critic engine for that"):
        next(Writer(house).pour([ReviewRequest(engine="critic")])).result()


def test_a_review_keeps_the_origin_that_was_drawn(house):
    request, review = ask(house, "malbec markov")
    assert request.wine.origin is None
    assert review.resolved.origin[-1] in house.lexicon.subjects["Malbec"].origins


@pytest.mark.parametrize(("text", "kind"), [("score Thin and sour.", Verdict), ("name", GrapeName)])
def test_verdicts_and_names_are_results_of_their_own(house, text, kind):
    request, result = ask(house, text)
    assert isinstance(result, kind)
    assert REQUEST.validate_json(request.model_dump_json()) == request
    assert RESULT.validate_python(result.record()) == result


@pytest.mark.parametrize("task", ["review", "complete", "invent", "haiku", "name", "score"])
def test_a_request_as_it_was_stored_before_tasks_had_types_still_reads(task):
    stored = {
        **{"task": task, "subject": "Merlot", "family": None, "sentiment": "positive"},
        **{"points": None, "in_stars": False, "origin": None, "author": None, "longest": None},
        **{"keywords": ["tar"] * (task == "haiku"), "opening": "tar" * (task != "haiku")},
        **{"engine": "gpt2", "seed": 7},
    }
    request = read_request(stored)
    assert (request.task, request.seed, request.typed_text) == (task, 7, "tar")
    assert 'tar"' not in request.without_typed_text().model_dump_json()
