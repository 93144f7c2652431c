"""Every engine by name, and what they share of one model version.

Those that need torch are imported when first used, since that takes seconds.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from generation.engine import Engine
from generation.folder import ModelFolder, PartName
from generation.markov.chain import Chain
from generation.markov.engine import MarkovEngine
from generation.markov.hunch import Hunch
from generation.options import Options
from generation.request import EngineName

if TYPE_CHECKING:
    from generation.chars.names import Namer
    from generation.gpt2.model import Gpt2

_MORE_FOR_A_TASTE = 4


class Kit:
    def __init__(self, model: ModelFolder, options: Options) -> None:
        self.model, self.options = model, options

    @cached_property
    def chain(self) -> Chain:
        return Chain.load(self.model.path)

    @cached_property
    def hunch(self) -> Hunch:
        return Hunch(self.chain)

    @cached_property
    def gpt2(self) -> Gpt2:
        from generation.gpt2.model import Gpt2

        return Gpt2(self.model, self.options)

    @cached_property
    def namer(self) -> Namer:
        from generation.chars.names import Namer
        from generation.chars.network import CharNet

        return Namer(CharNet.of(self.model, "names"), self.model.lexicon)


def _gpt2(kit: Kit) -> Engine:
    from generation.gpt2.engine import Gpt2Engine

    return Gpt2Engine(kit.gpt2)


def _markov(kit: Kit) -> Engine:
    """It takes many drafts to find one that suits both a taste and the mood, and they are cheap."""
    drafts = kit.options.drafts * (_MORE_FOR_A_TASTE if kit.model.manifest.from_votes else 1)
    return MarkovEngine(kit.chain, kit.hunch, replace(kit.options, drafts=drafts))


def _characters(name: PartName, kit: Kit) -> Engine:
    from generation.chars.engine import CharEngine
    from generation.chars.network import CharNet

    return CharEngine(CharNet.of(kit.model, name), kit.hunch, kit.options)


def _critic(kit: Kit) -> Engine:
    from generation.critic.critic import Critic
    from generation.critic.engine import CriticEngine

    return CriticEngine(Critic.of(kit.model, "critic"))


def _poet(kit: Kit) -> Engine:
    from generation.poems.engine import Poet
    from generation.poems.sounds import Sounds

    return Poet(kit.gpt2, Sounds(kit.model.lexicon.ordinary, kit.chain.words_before(".")))


class Kind(NamedTuple):
    load: Callable[[Kit], Engine]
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
    "names": Kind(lambda kit: kit.namer, 1, writes_reviews=False),
    "critic": Kind(_critic, 1, writes_reviews=False),
}
