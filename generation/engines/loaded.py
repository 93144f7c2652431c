"""One model version in memory: the parts that several engines share, each read on first use."""

import logging
import pkgutil
import time
from functools import cached_property
from typing import TYPE_CHECKING

from generation.artifacts.folder import ModelFolder
from generation.engines.markov.chain import Chain
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.engines.protocol import Answerer, Engine, Unavailable
from generation.engines.spec import EngineSpec
from generation.options import Options

if TYPE_CHECKING:
    from generation.engines.chars.names import Namer
    from generation.engines.gpt2.model import Gpt2

log = logging.getLogger(__name__)

_SECONDS_BEFORE_RELOAD = 600


class LoadedModel:
    def __init__(self, model: ModelFolder, options: Options) -> None:
        self.model, self.options = model, options
        self._next_gpt2_attempt = 0.0

    def engine(self, spec: EngineSpec) -> Engine | Answerer:
        engine: Engine | Answerer = pkgutil.resolve_name(spec.loader)(self, spec.name)
        return engine

    @cached_property
    def chain(self) -> Chain:
        return Chain.load(self.model.path)

    @cached_property
    def naive_bayes(self) -> NaiveBayes:
        return NaiveBayes(self.chain)

    @cached_property
    def gpt2(self) -> Gpt2:
        """Raises Unavailable, and for a while does so without trying again."""
        if time.monotonic() >= self._next_gpt2_attempt:
            try:
                from generation.engines.gpt2.model import Gpt2

                return Gpt2(self.model, self.options)
            except Exception as error:  # no network, a damaged download, too little memory
                log.warning("GPT-2 could not be loaded. %s", error)
                self._next_gpt2_attempt = time.monotonic() + _SECONDS_BEFORE_RELOAD
        raise Unavailable("GPT-2 could not be loaded")

    @cached_property
    def namer(self) -> Namer:
        from generation.engines.chars.names import Namer
        from generation.engines.chars.network import CharNet

        return Namer(CharNet.of(self.model, "names"), self.model.lexicon)
