"""One model version's GPT-2, loaded once for every engine that writes with it."""

import torch
from torch import Tensor

from generation.artifacts.folder import ADAPTER, ModelFolder
from generation.engines.devices import best_device
from generation.engines.gpt2.attribute import FlawAttribute, Heads
from generation.engines.gpt2.base import end_token, fetch_base, load_tokenizer
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.drafts import LONGEST_PROMPT
from generation.engines.gpt2.flaw_head import FlawHead
from generation.engines.gpt2.header import WORDS_STEP, header
from generation.engines.gpt2.linear import kernel_name
from generation.engines.gpt2.logit_biases import LogitBiases
from generation.engines.gpt2.stepper import Stepper
from generation.engines.gpt2.stock import StockPhrases
from generation.engines.gpt2.texts import Prompt
from generation.engines.gpt2.weights import Weights
from generation.errors import SommelierError
from generation.options import Options, Steering
from generation.request.resolved import ResolvedRequest

_LONGEST_NOTE = 50  # in words
_WORDS_AROUND_A_LIST = 20


class Gpt2:
    @torch.inference_mode()
    def __init__(
        self, folder: ModelFolder, options: Options, device: torch.device | None = None
    ) -> None:
        self.folder, self.options, self.device = folder, options, device or best_device()
        base, adapter = fetch_base(folder.manifest.base), folder.path / ADAPTER
        self.tokenizer = load_tokenizer(base)
        self.end = end_token(self.tokenizer)
        low_precision = options.shortcuts.low_precision
        self.kernel = kernel_name(self.device, low_precision)
        self.decoder = Decoder(
            Weights(base, adapter if options.adapter else None, self.device, low_precision)
        )
        self.heads = Heads.load(folder.path, self.device)
        reads_flaws = options.adapter and options.flaw_head  # it was fitted to the adapter's states
        self.flaw_head = FlawHead.load(folder.path, self.device) if reads_flaws else None
        self.flaw_attribute = (
            FlawAttribute.load(folder.path, self.device)
            if reads_flaws and options.flaws_by_pplm and (folder.path / FlawAttribute.FILE).exists()
            else None
        )
        self.stock = StockPhrases.load(folder.path, self.device) if reads_flaws else None
        self.biases = LogitBiases.load(folder.path)
        self.bias_table = self.biases.table(len(self.decoder.embeddings)).to(self.device)

    def stepper(self, starts_word: Tensor, steering: Steering | None, rows: int) -> Stepper:
        shortcuts = self.options.shortcuts
        return Stepper(
            self.decoder,
            self.heads,
            self.end,
            starts_word,
            steering,
            shortcuts,
            rows,
            self.flaw_head,
        )

    def prompt(self, resolved: ResolvedRequest, copies: int) -> Prompt:
        is_taught = self.folder.manifest.header > 1
        only = resolved.only if is_taught else ()
        text = header(
            resolved.subject,
            family=resolved.family,
            origin=resolved.origin,
            score=resolved.score if self.options.score_in_header else None,
            author=resolved.author,
            keywords=() if only else resolved.keywords,
            plain=True,
            words=_words_to_ask_for(resolved) if is_taught else None,
            only=only,
        )
        typed = self.spell(resolved.opening)
        tokens = [*self.tokenizer.encode(text).ids, *typed]
        if len(tokens) > LONGEST_PROMPT:
            raise SommelierError("That opening is too long for GPT-2. Shorten it.")
        return Prompt(tokens, resolved.score, len(typed), copies)

    def spell(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(f" {text}").ids) if text else []


def _words_to_ask_for(resolved: ResolvedRequest) -> int | None:
    """A little under any limit that a note might reach, since it misses by a few words."""
    room = resolved.limit.room
    if resolved.only:  # Any longer, and it runs out of things that it may say.
        room = min(room, _WORDS_AROUND_A_LIST + 3 * len(resolved.only))
    return max(WORDS_STEP, room - WORDS_STEP) if room < _LONGEST_NOTE else None
