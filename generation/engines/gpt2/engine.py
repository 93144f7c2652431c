"""The GPT-2 engine: turns jobs into rows of a batch, and what they write into drafts."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import partial

import torch
from torch import Tensor

from generation.artifacts.taste import Leanings
from generation.dials.turning import hints
from generation.engines.gpt2 import bag
from generation.engines.gpt2.attribute import MOST_AIMS, Aim
from generation.engines.gpt2.batch import Batch
from generation.engines.gpt2.checklist import Checklists
from generation.engines.gpt2.constraints import Constraints, Dictionary
from generation.engines.gpt2.dial_bags import DialBags
from generation.engines.gpt2.drafts import Assignment, Written
from generation.engines.gpt2.graphs import CudaCapture, Replayer
from generation.engines.gpt2.logit_biases import AVOIDED
from generation.engines.gpt2.model import Gpt2
from generation.engines.gpt2.sampling import Lengths, Sampler
from generation.engines.gpt2.sides import Sides
from generation.engines.gpt2.slots import Slots
from generation.engines.gpt2.texts import Prompt
from generation.engines.protocol import Draft, Job
from generation.errors import SommelierError
from generation.text.mentions import mentions, missing_keywords, words_to_shun
from generation.wine.cliches import SUPERLATIVE, WORD_COSTS, discouraged
from generation.wine.poles import at_the_start

# They have no mood, so steering would skip them for a word that has: "fruit dominates nose".
_ARTICLES = (" the", " a", " an")
_FLUENCY_WEIGHT = 1.0
_FAITHFUL_FLUENCY_WEIGHT = 2.0
_FAITHFUL_LENIENCE = 3.0
_FEWEST_FAITHFUL_WORDS = 14
_BIAS_WEIGHT = 3.0
_HAZARD_WEIGHT = 8.0
# A sound token has some hazard too. Without this allowance, the shortest draft would win.
_HAZARD_ALLOWED_A_TOKEN = 0.012
_POINTS_LOST_WITH_HYPE = 2.0
_COOLER = 0.9  # where stock phrases have a cost, variety needs less from chance


class Gpt2Engine:
    @torch.inference_mode()
    def __init__(self, gpt2: Gpt2, replayer: Replayer | None = None, rows: int = 32) -> None:
        model, options, device, heads = gpt2.folder, gpt2.options, gpt2.device, gpt2.heads
        self.gpt2, self._options, self._tokenizer = gpt2, options, gpt2.tokenizer
        self._spread, self._scale = float(heads.spread), model.lexicon.scale

        tokens = len(gpt2.decoder.embeddings)
        self._dictionary = Dictionary(model.lexicon, tokens, device)
        self._starts_word = torch.zeros(tokens, dtype=torch.bool, device=device)
        self._pieces = self._learn(heads.vocabulary.tolist())
        self._token_costs = {
            pattern: heads.weight.new_tensor(
                [cost * bool(p[:1] == " " and pattern.fullmatch(p[1:])) for p in self._pieces]
            )
            for pattern, cost in (WORD_COSTS if model.manifest.domain == "wine" else {}).items()
        }
        self._style, rows = model.lexicon.style, min(rows, options.rows or rows)
        self._leanings = Slots(rows, (len(Leanings._fields), tokens), device)
        self.stepper = gpt2.stepper(self._starts_word, options.steering, rows)
        self._standing_aims = [Aim(flaws, 0.0)] if (flaws := gpt2.flaw_attribute) else []
        if flaws:
            self.stepper.token_scores.hold(flaws, lambda: flaws.token_scores)
        pieces = dict(zip(heads.vocabulary.tolist(), self._pieces, strict=True))
        sampler = Sampler(
            self._dictionary,
            gpt2.bias_table,
            self._leanings.table,
            gpt2.end,
            options.temperature * (_COOLER if gpt2.stock else 1),
            Lengths(1, 1) if self._style.headline else Lengths(),
            gpt2.stock,
            Sides.of(pieces, tokens, device) if model.manifest.domain == "wine" else None,
        )
        self._batch = Batch[Job](
            self.stepper,
            sampler,
            rows,
            replayer or (Replayer(CudaCapture()) if device.type == "cuda" else None),
            options.rewinding if gpt2.flaw_head else None,
            dials_by_pplm=options.dials == "pplm",
        )
        self._unfinished: Counter[Job] = Counter()
        self._drafts: defaultdict[Job, list[Draft]] = defaultdict(list)
        # The first step packs the backward pass's weights, which no request should wait for.
        self.stepper.cache.reach(3)
        self.stepper.predict(self.stepper.read([Prompt(self.gpt2.spell("a b"), 0.0)], 0), 3)

    @property
    def has_room(self) -> bool:
        return self._batch.room >= self._options.drafts

    @torch.inference_mode()
    def start(self, job: Job) -> None:
        resolved = job.resolved
        wanted = missing_keywords(resolved.opening, resolved.keywords)
        words = [self._spellings(keyword) for keyword in wanted]
        biases = self.gpt2.biases.rows(resolved.family, resolved.author)
        prompt = self._prompt(job, self.gpt2.bias_table[biases[0]])
        leanings = self._leanings.hold(self._leanings_key(job), lambda: self._tabulate(job))
        for model, _ in job.aims:
            self.stepper.token_scores.hold(model, partial(getattr, model, "token_scores"))
        fewest = 1 if self._style.headline else job.taste.fewest_words(self._style.fewest_words)
        fewest = min(fewest, resolved.limit.room // 2)
        banned = self._dictionary.banned(words_to_shun(resolved.avoided, resolved.keywords))
        constraints = Constraints.of(resolved, banned)
        assignment = Assignment(prompt, constraints, words, biases, leanings, fewest, job.seed)
        if resolved.only:
            self._dictionary.prepare_for_faithful(self._tokenizer)
            assignment = assignment._replace(
                bag=[spellings[:2] for spellings in words],  # as given, or with a capital
                fewest_words=min(fewest, _FEWEST_FAITHFUL_WORDS),
                checklist=Checklists.of(resolved, wanted, self._tokenizer),
            )
        given = " ".join([resolved.opening, *resolved.keywords, *resolved.offered])
        sides, dials = at_the_start(given, resolved.sentiment), self._dial_bags(job)
        self._batch.add(job, assignment._replace(dials=dials, trace=job.trace, sides=sides))
        self._unfinished[job] = self._options.drafts

    def _dial_bags(self, job: Job) -> DialBags | None:
        if not job.resolved.bags or self._options.dials == "picking":
            return None
        spellings = {word: self.gpt2.spell(word) for word in job.resolved.offered}
        pieces = {word: self._learn(tokens) for word, tokens in spellings.items()}
        return DialBags.of(job.resolved, spellings, pieces, job.strength)

    def _leanings_key(self, job: Job) -> Hashable:
        return job.taste.by_mood[job.resolved.sentiment].key, self._discouraged(job)

    def _discouraged(self, job: Job) -> tuple[re.Pattern[str], ...]:
        if not self._token_costs:
            return ()
        return discouraged(job.resolved.score, job.resolved.keywords)

    def _tabulate(self, job: Job) -> Tensor:
        """[stages, tokens]"""
        taste = job.taste.by_mood[job.resolved.sentiment]
        table = torch.zeros_like(self._leanings.table[0])
        if taste.weights:
            leanings = table.new_tensor([*map(taste.leanings, self._pieces)])
            table[:, self.gpt2.heads.vocabulary] = leanings.T
        for pattern in self._discouraged(job):
            table[:, self.gpt2.heads.vocabulary] -= self._token_costs[pattern]
        return table

    def _aim(self, job: Job) -> float:
        score, mood = job.resolved.score, job.resolved.sentiment
        is_muted = mood == "positive" and SUPERLATIVE in self._discouraged(job)
        return job.taste.aim(score, mood) + _POINTS_LOST_WITH_HYPE * is_muted

    def _prompt(self, job: Job, family_bias: Tensor) -> Prompt:
        resolved, rng = job.resolved, random.Random(job.seed)
        hint = job.taste.by_mood[resolved.sentiment].hint(
            lambda w: (
                bool(family_bias[self.gpt2.spell(w)[0]] > AVOIDED)
                and not mentions(w, resolved.avoided)
            ),
            rng,
        )
        # A prompt takes a whole score, so an aim between two is met on average.
        score = math.floor(self._aim(job) + rng.random())
        keywords = (*resolved.keywords, *hints(resolved) * self._options.dials_in_header)
        asked = resolved.model_copy(update={"score": score, "keywords": keywords or hint})
        prompt = self.gpt2.prompt(asked, self._options.drafts)
        # Steering reaches for the very flavours that a faithful note may not use.
        strength = 0.0 if resolved.only else job.strength
        aims = [*job.aims, *self._standing_aims][: MOST_AIMS - 1]  # what was asked for comes first
        return prompt._replace(strength=strength, aims=aims)

    def step(self) -> dict[Job, list[Draft]]:
        finished = {}
        for job, written in self._batch.step():
            if written:
                self._drafts[job].append(self._draft(job, written))
            self._unfinished[job] -= 1
            if not self._unfinished[job]:
                del self._unfinished[job]
                self._leanings.release(self._leanings_key(job))
                for model, _ in job.aims:
                    self.stepper.token_scores.release(model)
                finished[job] = self._drafts.pop(job, [])
        return finished

    def _draft(self, job: Job, written: Written) -> Draft:
        resolved = job.resolved
        miss = abs(written.score - self._aim(job)) / self._spread
        if resolved.only:  # a short note reads as a lower score, which is no reason to pad it
            miss /= _FAITHFUL_LENIENCE
        # The flaw head tells sense better than likelihood does, which also favours stock phrases.
        fluency = 0.0 if self.gpt2.flaw_head else _FLUENCY_WEIGHT * written.log_prob
        if resolved.only:  # a descriptor that was forced into its place is an unlikely one
            fluency = _FAITHFUL_FLUENCY_WEIGHT * written.log_prob
        style = fluency + _BIAS_WEIGHT * written.bias
        allowed = _HAZARD_ALLOWED_A_TOKEN * len(written.tokens) if self.gpt2.flaw_head else 0
        return Draft(
            text=(resolved.opening + self._tokenizer.decode(written.tokens)).lstrip(),
            tokens=len(self.gpt2.spell(resolved.opening)) + len(written.tokens),
            steered_tokens=written.steered_tokens,
            merit=style / len(written.tokens) - miss - _HAZARD_WEIGHT * (written.hazard - allowed),
            off_mood=self._options.drafts > 1
            and miss > 1
            and self._scale.sentiment(written.score) != resolved.sentiment,
            trace=written.traces.read(written.tokens, self._tokenizer) if job.trace else (),
        )

    def _spellings(self, keyword: str) -> bag.Word:
        wanted = self.gpt2.spell(keyword)
        pieces = self._learn(wanted)  # the corpus may never have used them
        if "\ufffd" in "".join(pieces) or len(wanted) > bag.MOST_TOKENS:  # parts of letters
            raise SommelierError(
                f"GPT-2 cannot spell “{keyword}”. The markov engine can, after `with`."
            )
        plural = keyword[:-1] + "ies" if keyword.endswith("y") else keyword + "s"
        capital = keyword[0].upper() + keyword[1:]
        self._learn(self.gpt2.spell(capital))
        others = [self.gpt2.spell(form) for form in (capital, plural, keyword + "y")]
        others.append(self._tokenizer.encode(keyword).ids)  # after a hyphen
        return [wanted, *(tokens for tokens in others if len(tokens) <= bag.MOST_TOKENS)]

    def _learn(self, tokens: list[int]) -> list[str]:
        pieces: list[str] = self._tokenizer.decode_batch([[token] for token in tokens])
        self._dictionary.learn(dict(zip(tokens, pieces, strict=True)))
        spaced = torch.tensor([piece[:1] == " " and piece not in _ARTICLES for piece in pieces])
        self._starts_word[tokens] = spaced.to(self._starts_word)
        return pieces
