"""The critic as an engine, so that `score` goes through the queue like any request."""

from collections.abc import Sequence

from generation.artifacts.folder import ModelFolder
from generation.engines.critic.critic import WORDS_NAMED, Critic, Opinion
from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Answerer
from generation.request.results import Verdict
from generation.request.tasks import ScoreRequest
from generation.text.words import tidy, words
from generation.wine.faults import faults_in

_COST_OF_A_FAULT = 1.0
_WORDS_FOR_EACH_FAULT = 5


def load(loaded: LoadedModel, _name: str) -> CriticEngine:
    return CriticEngine(loaded.model)


class CriticEngine(Answerer[ScoreRequest]):
    def __init__(self, model: ModelFolder) -> None:
        self._critic, self._scale = Critic.of(model, "critic"), model.lexicon.scale
        self._knows_wine = model.manifest.domain == "wine"

    def judge(self, texts: Sequence[str]) -> list[Opinion]:
        opinions = self._critic.judge(texts)
        if not self._knows_wine:
            return opinions
        return list(map(self._with_faults, opinions, map(tidy, texts), strict=True))

    def answer(self, request: ScoreRequest) -> Verdict:
        (opinion,) = self.judge([request.text])
        text, points = str(opinion), int(opinion.points + 0.5)
        sentiment = self._scale.sentiment(points)
        return Verdict(text=text, tokens=len(text.split()), points=points, sentiment=sentiment)

    def _with_faults(self, opinion: Opinion, text: str) -> Opinion:
        """A ruined wine gets the lowest points, whatever else is said of it."""
        ruinous, marring = faults_in(text)
        said = words(" ".join(faults := [*ruinous, *marring]))
        is_mostly_faults = _WORDS_FOR_EACH_FAULT * len(said) >= len(words(text))
        if not (faults and (opinion.is_tasting_note or is_mostly_faults)):
            return opinion
        marred = max(self._scale.low, opinion.points - _COST_OF_A_FAULT * len(marring))
        points = round(float(self._scale.low if ruinous else marred), 1)
        return Opinion(
            points=points,
            band="Faulty" if ruinous else self._critic.band(points),
            is_tasting_note=True,
            helped=[] if ruinous else [word for word in opinion.helped if word not in said],
            hurt=[*faults, *(word for word in opinion.hurt if word not in said)][:WORDS_NAMED],
        )
