"""The tables as an engine, so that a question goes through the queue like any request."""

from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Answerer
from generation.request.results import Fact
from generation.request.tasks import FactRequest, Wine
from generation.wine.facts import answer, usual_wine


def load(_loaded: LoadedModel, _name: str) -> FactEngine:
    return FactEngine()


class FactEngine(Answerer[FactRequest]):
    def answer(self, request: FactRequest) -> Fact:
        text = answer(request)
        wine = usual_wine(request.topics[0]) if len(request.topics) == 1 else Wine()
        return Fact(
            text=text, tokens=len(text.split()), variety=wine.subject or "", family=wine.family
        )
