"""The `lstm` and `seq2seq` engines: reviews, a character at a time."""

from generation.artifacts.catalogue import Sentiment
from generation.artifacts.folder import PartName
from generation.engines.chars.network import CharNet
from generation.engines.loaded import LoadedModel
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.engines.protocol import Draft, Job, OneAtATime
from generation.options import Options
from generation.text.mentions import missing_keywords
from generation.text.words import words

PLAIN = "plain"
_DRAFTS_FOR_ONE = 4  # they cost little, and more of them fail the guards
_COOLER = 0.75  # a bad draw misspells a word here, where with GPT-2 it picks a rarer one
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
    return CharEngine(CharNet.of(loaded.model, name), loaded.naive_bayes, loaded.options)


class CharEngine(OneAtATime):
    def __init__(self, network: CharNet, naive_bayes: NaiveBayes, options: Options) -> None:
        self._network, self._naive_bayes, self._options = network, naive_bayes, options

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
        )
        return [
            Draft(
                text,
                len(text),
                0,
                log_prob + self._naive_bayes.fit(words(text), resolved.sentiment),
            )
            for text, log_prob in lines
            if len(words(text)) >= _FEWEST_WORDS or resolved.longest
        ]
