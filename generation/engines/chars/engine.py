"""The `lstm` and `seq2seq` engines: reviews, a character at a time."""

from dataclasses import replace

from generation.artifacts.catalogue import Sentiment
from generation.artifacts.folder import PartName
from generation.engines.chars.network import CharNet
from generation.engines.critic.critic import Critic
from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Draft, Job, OneAtATime
from generation.text.mentions import missing_keywords
from generation.text.words import words

PLAIN = "plain"
_DRAFTS_FOR_ONE = 4  # they cost little, and more of them fail the guards
_COOLER = 0.75  # a bad draw misspells a word here, where with GPT-2 it picks a rarer one
_COST_OF_A_POINT = 0.15
_LONGEST = 360
_FEWEST_WORDS = 18
_CUES = (" of ", " with ")


def review_tags(
    subject: str, family: str | None, sentiment: Sentiment, plain: bool
) -> list[str | None]:
    """`plain` is as in GPT-2's header."""
    return [
        f"subject {subject}",
        family and f"family {family}",
        sentiment,
        PLAIN if plain else None,
    ]


def load(loaded: LoadedModel, name: PartName) -> CharEngine:
    model = loaded.model
    critic = Critic.of(model, "critic") if model.part("critic") else None
    return CharEngine(CharNet.of(model, name), critic, loaded)


class CharEngine(OneAtATime):
    def __init__(self, network: CharNet, critic: Critic | None, loaded: LoadedModel) -> None:
        self._network, self._critic, self._scale = network, critic, loaded.model.lexicon.scale
        self._naive_bayes, self._options = loaded.naive_bayes, loaded.options

    def write(self, job: Job) -> list[Draft]:
        resolved = job.resolved

        def requested_word(text: str) -> str:
            missing = missing_keywords(text, resolved.keywords) if text.endswith(_CUES) else []
            return f"{missing[0]} " if missing else ""

        lines = self._network.write(
            resolved.opening and f"{resolved.opening} ",
            review_tags(resolved.subject, resolved.family, resolved.sentiment, plain=True),
            self._options.drafts * _DRAFTS_FOR_ONE,
            _LONGEST,
            self._options.temperature * _COOLER,
            job.seed,
            requested_word,
            stressed=resolved.sentiment,
        )
        drafts = [
            Draft(
                text,
                len(text),
                0,
                log_prob + self._naive_bayes.fit(words(text), resolved.sentiment),
            )
            for text, log_prob in lines
            if len(words(text)) >= _FEWEST_WORDS or resolved.longest
        ]
        if not self._critic:
            return drafts
        opinions = self._critic.judge([draft.text for draft in drafts])
        return [
            replace(
                draft,
                merit=draft.merit - _COST_OF_A_POINT * abs(opinion.points - resolved.score),
                off_mood=self._scale.sentiment(opinion.points) != resolved.sentiment,
            )
            for draft, opinion in zip(drafts, opinions, strict=True)
        ]
