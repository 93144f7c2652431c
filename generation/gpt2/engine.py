"""The GPT-2 engine: turns briefs into rows of a batch, and what they write into drafts."""

from collections import Counter, defaultdict

import torch

from generation.engine import Draft, Job
from generation.errors import SommelierError
from generation.folder import ADAPTER, ModelFolder
from generation.gpt2 import bag
from generation.gpt2.accents import Accents
from generation.gpt2.attribute import Heads
from generation.gpt2.base import best_device, end_token, fetch_base, load_tokenizer
from generation.gpt2.batch import LONGEST_PROMPT, Assignment, Batch, Written
from generation.gpt2.decoder import Decoder
from generation.gpt2.graphs import CudaCapture, Replayer
from generation.gpt2.pen import Dictionary, Pens
from generation.gpt2.stepper import Prompt, Stepper
from generation.gpt2.weights import Weights
from generation.guards import missing_keywords
from generation.header import header
from generation.options import Options
from generation.request import Brief
from generation.taste import Taste

# More rows than this gain little on a CPU, and each needs about 10 MB.
_ROWS = {"cpu": 32, "mps": 64, "cuda": 256}
# They have no mood, so steering would skip them for a word that has: "fruit dominates nose".
_ARTICLES = (" the", " a", " an")
_FLUENCY_WEIGHT = 1.0
_ACCENT_WEIGHT = 3.0


class Gpt2Engine:
    @torch.inference_mode()
    def __init__(
        self,
        model: ModelFolder,
        options: Options,
        device: torch.device | None = None,
        replayer: Replayer | None = None,
    ) -> None:
        base, device = fetch_base(model.manifest.base), device or best_device()
        self._options = options
        self._tokenizer = load_tokenizer(base)
        self.end = end_token(self._tokenizer)
        adapter = model.path / ADAPTER if options.adapter else None
        decoder = Decoder(Weights(base, adapter, device, options.shortcuts.low_precision))
        heads = Heads.load(model.path, device)
        self._spread, self._scale = float(heads.spread), model.lexicon.scale

        tokens = len(decoder.embeddings)
        self._dictionary = Dictionary(model.lexicon, tokens, device)
        self._starts_word = torch.zeros(tokens, dtype=torch.bool, device=device)
        pieces, taste = self._learn(heads.vocabulary.tolist()), Taste.load(model.path)
        leanings = torch.zeros(tokens, device=device)
        if taste.weights:
            leanings[heads.vocabulary] = leanings.new_tensor([taste.leaning(p) for p in pieces])
        self._accents = Accents.load(model.path)
        rows = max(options.rows or _ROWS[device.type], options.drafts)
        self.stepper = Stepper(
            decoder, heads, self.end, self._starts_word, options.steering, options.shortcuts, rows
        )
        self._batch = Batch[Job](
            self.stepper,
            self._dictionary,
            self._accents.table(tokens).to(device),
            leanings,
            self.end,
            options.temperature,
            rows,
            replayer or (Replayer(CudaCapture()) if device.type == "cuda" else None),
        )
        self._unfinished: Counter[Job] = Counter()
        self._drafts: defaultdict[Job, list[Draft]] = defaultdict(list)
        # The first step packs the backward pass's weights, which no request should wait for.
        self.stepper.reach(3)
        self.stepper.predict(self.stepper.read([Prompt(self._spell("a b"), 0.0)], 0), 3)

    @property
    def has_room(self) -> bool:
        return self._batch.room >= self._options.drafts

    def prompt(self, brief: Brief) -> Prompt:
        text = header(
            brief.subject,
            family=brief.family,
            origin=brief.origin,
            score=brief.score if self._options.score_in_header else None,
            author=brief.author,
            keywords=brief.keywords,
            plain=True,
        )
        typed = self._spell(brief.opening)
        tokens = [*self._tokenizer.encode(text).ids, *typed]
        if len(tokens) > LONGEST_PROMPT:
            raise SommelierError("That opening is too long for GPT-2. Shorten it.")
        return Prompt(tokens, brief.score, len(typed), self._options.drafts)

    @torch.inference_mode()
    def start(self, job: Job) -> None:
        brief = job.brief
        words = [self._spellings(k) for k in missing_keywords(brief.opening, brief.keywords)]
        accents = self._accents.rows(brief.family, brief.author)
        self._batch.add(
            job, Assignment(self.prompt(brief), Pens.of(brief), words, accents, job.seed)
        )
        self._unfinished[job] = self._options.drafts

    def step(self) -> dict[Job, list[Draft]]:
        finished = {}
        for job, written in self._batch.step():
            if written:
                self._drafts[job].append(self._draft(job.brief, written))
            self._unfinished[job] -= 1
            if not self._unfinished[job]:
                del self._unfinished[job]
                finished[job] = self._drafts.pop(job, [])
        return finished

    def _draft(self, brief: Brief, written: Written) -> Draft:
        miss = abs(written.score - brief.score) / self._spread
        style = _FLUENCY_WEIGHT * written.log_prob + _ACCENT_WEIGHT * written.accent
        return Draft(
            text=(brief.opening + self._tokenizer.decode(written.tokens)).lstrip(),
            tokens=len(self._spell(brief.opening)) + len(written.tokens),
            steered_tokens=written.steered_tokens,
            merit=style / len(written.tokens) - miss,
            off_mood=self._options.drafts > 1
            and miss > 1
            and self._scale.sentiment(written.score) != brief.sentiment,
        )

    def _spellings(self, keyword: str) -> bag.Word:
        wanted = self._spell(keyword)
        pieces = self._learn(wanted)  # the corpus may never have used them
        if "\ufffd" in "".join(pieces) or len(wanted) > bag.MOST_TOKENS:  # parts of letters
            raise SommelierError(f"GPT-2 cannot spell “{keyword}”. The markov engine can.")
        plural = keyword[:-1] + "ies" if keyword.endswith("y") else keyword + "s"
        others = [self._spell(form) for form in (keyword.capitalize(), plural, keyword + "y")]
        others.append(self._tokenizer.encode(keyword).ids)  # after a hyphen
        return [wanted, *(tokens for tokens in others if len(tokens) <= bag.MOST_TOKENS)]

    def _learn(self, tokens: list[int]) -> list[str]:
        pieces: list[str] = self._tokenizer.decode_batch([[token] for token in tokens])
        self._dictionary.learn(dict(zip(tokens, pieces, strict=True)))
        spaced = torch.tensor([piece[:1] == " " and piece not in _ARTICLES for piece in pieces])
        self._starts_word[tokens] = spaced.to(self._starts_word)
        return pieces

    def _spell(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(f" {text}").ids) if text else []
