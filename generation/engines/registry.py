"""Every engine by name, and what they share of one model version.

Those that need torch are imported when first used, since that takes seconds.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from generation.artifacts.folder import ModelFolder, PartName
from generation.engines.markov.chain import Chain
from generation.engines.markov.engine import MarkovEngine
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.engines.protocol import Engine
from generation.options import Options
from generation.request.tasks import EngineName

if TYPE_CHECKING:
    from generation.engines.chars.names import Namer
    from generation.engines.gpt2.model import Gpt2

_MORE_FOR_A_TASTE = 4


class LoadedModel:
    def __init__(self, model: ModelFolder, options: Options) -> None:
        self.model, self.options = model, options

    @cached_property
    def chain(self) -> Chain:
        return Chain.load(self.model.path)

    @cached_property
    def naive_bayes(self) -> NaiveBayes:
        return NaiveBayes(self.chain)

    @cached_property
    def gpt2(self) -> Gpt2:
        from generation.engines.gpt2.model import Gpt2

        return Gpt2(self.model, self.options)

    @cached_property
    def namer(self) -> Namer:
        from generation.engines.chars.names import Namer
        from generation.engines.chars.network import CharNet

        return Namer(CharNet.of(self.model, "names"), self.model.lexicon)


def _gpt2(loaded: LoadedModel) -> Engine:
    from generation.engines.gpt2.engine import Gpt2Engine

    return Gpt2Engine(loaded.gpt2)


def _markov(loaded: LoadedModel) -> Engine:
    """It takes many drafts to find one that suits both a taste and the mood, and they are cheap."""
    drafts = loaded.options.drafts * (_MORE_FOR_A_TASTE if loaded.model.manifest.from_votes else 1)
    return MarkovEngine(loaded.chain, loaded.naive_bayes, replace(loaded.options, drafts=drafts))


def _characters(name: PartName, loaded: LoadedModel) -> Engine:
    from generation.engines.chars.engine import CharEngine
    from generation.engines.chars.network import CharNet

    return CharEngine(CharNet.of(loaded.model, name), loaded.naive_bayes, loaded.options)


def _critic(loaded: LoadedModel) -> Engine:
    from generation.engines.critic.critic import Critic
    from generation.engines.critic.engine import CriticEngine

    return CriticEngine(Critic.of(loaded.model, "critic"))


def _poet(loaded: LoadedModel) -> Engine:
    from generation.engines.poems.engine import Poet
    from generation.engines.poems.sounds import Sounds

    return Poet(loaded.gpt2, Sounds(loaded.model.lexicon.ordinary, loaded.chain.words_before(".")))


class Kind(NamedTuple):
    load: Callable[[LoadedModel], Engine]
    rounds: int
    """How many times it may try to get a draft past the guards."""
    writes_reviews: bool = True
    """If not, there is nothing for the guards to check."""
    taste_weight: float = 0.0
    """What being liked adds to a draft's merit. Only engines that the gate checks have any."""


ENGINES: dict[EngineName, Kind] = {
    "gpt2": Kind(_gpt2, 6, taste_weight=2.0),
    "markov": Kind(_markov, 40, taste_weight=0.4),
    "lstm": Kind(partial(_characters, "lstm"), 12),
    "seq2seq": Kind(partial(_characters, "seq2seq"), 12),
    "poet": Kind(_poet, 5),
    "names": Kind(lambda loaded: loaded.namer, 1, writes_reviews=False),
    "critic": Kind(_critic, 1, writes_reviews=False),
}
