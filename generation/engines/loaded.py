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
    from torch import device

    from generation.engines.chars.names import Namer
    from generation.engines.devices import Choice
    from generation.engines.gpt2.model import Gpt2

log = logging.getLogger(__name__)

_SECONDS_BEFORE_RELOAD = 600


class LoadedModel:
    def __init__(self, model: ModelFolder, options: Options) -> None:
        self.model, self.options = model, options
        self.runtime: str | None = None
        """How GPT-2 runs, or why it does not. None until it is first needed."""
        self.gpt2_failure: str | None = None
        """Why it does not, on its own."""
        self._gpt2: Gpt2 | None = None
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

    @property
    def gpt2(self) -> Gpt2:
        """Raises Unavailable, and for a while does so without trying again."""
        if not self._gpt2 and time.monotonic() >= self._next_gpt2_attempt:
            from generation.engines.devices import choose_device

            self._load_gpt2(choose_device())
        if not self._gpt2:
            raise Unavailable("GPT-2 could not be loaded")
        return self._gpt2

    def leave_full_device(self, full: device) -> bool:
        """Moves GPT-2 to the CPU, unless it is there already or the operator named its device."""
        from generation.engines import devices

        if full == devices.CPU or devices.is_named():
            return False
        self._gpt2 = None
        self._load_gpt2(devices.fall_back("the GPU has run out of memory."))
        return True

    def _load_gpt2(self, choice: Choice) -> None:
        from generation.engines import devices
        from generation.engines.gpt2.model import Gpt2

        try:
            self._gpt2 = Gpt2(self.model, self.options, choice.device)
        except Exception as error:  # no network, a damaged download, too little memory
            if devices.is_fatal(error):
                raise
            if devices.is_out_of_memory(error) and self.leave_full_device(choice.device):
                return
            self.gpt2_failure, self.runtime = str(error), f"GPT-2 could not be loaded. {error}"
            log.warning("%s", self.runtime)
            self._next_gpt2_attempt = time.monotonic() + _SECONDS_BEFORE_RELOAD
        else:
            self.gpt2_failure = None
            why = f", since {choice.passed_over}" if choice.passed_over else "."
            self.runtime = f"GPT-2 runs on {choice.device}, in {self._gpt2.kernel}{why}"

    @cached_property
    def namer(self) -> Namer:
        from generation.engines.chars.names import Namer
        from generation.engines.chars.network import CharNet

        return Namer(CharNet.of(self.model, "names"), self.model.lexicon)
