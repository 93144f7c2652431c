"""The critic as an engine, so that `score` goes through the queue like any request."""

from generation.artifacts.catalogue import Scale
from generation.engines.critic.critic import Critic
from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Answerer
from generation.request.results import Verdict
from generation.request.tasks import ScoreRequest


def load(loaded: LoadedModel, _name: str) -> CriticEngine:
    return CriticEngine(Critic.of(loaded.model, "critic"), loaded.model.lexicon.scale)


class CriticEngine(Answerer[ScoreRequest]):
    def __init__(self, critic: Critic, scale: Scale) -> None:
        self._critic, self._scale = critic, scale

    def answer(self, request: ScoreRequest) -> Verdict:
        (opinion,) = self._critic.judge([request.text])
        text, points = str(opinion), int(opinion.points + 0.5)
        sentiment = self._scale.sentiment(points)
        return Verdict(text=text, tokens=len(text.split()), points=points, sentiment=sentiment)
