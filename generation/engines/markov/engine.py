"""Writes reviews by walking the chain, backing off from the closest condition to the widest."""

import random
from collections.abc import Sequence
from functools import reduce

from generation.engines.loaded import LoadedModel
from generation.engines.markov.chain import Chain, Group, Table
from generation.engines.markov.language import (
    STOPS,
    SUBJECT,
    article_for,
    join,
    start_markers,
    tokens,
)
from generation.engines.markov.naive_bayes import NaiveBayes
from generation.engines.protocol import Draft, Job, OneAtATime
from generation.options import Options
from generation.request.resolved import ResolvedRequest
from generation.text.mentions import missing_keywords, words_to_shun
from generation.text.words import FUNCTION_WORDS, sentences, starts_sentence

_ENOUGH_TOKENS = 28
_MOST_TOKENS = 90
_REDRAWS = 4
_MORE_FOR_A_TASTE = 4  # it takes many drafts to find one that suits both a taste and the mood
_BEFORE_ANY_KEYWORD = frozenset({"of", "with"})

type Ladder = Sequence[tuple[Table, int, int]]
"""Where to look for the next word, best first: counts, order, and the support it needs."""


def load(loaded: LoadedModel, _name: str) -> MarkovEngine:
    return MarkovEngine(loaded.chain, loaded.naive_bayes, loaded.options)


class MarkovEngine(OneAtATime):
    def __init__(self, chain: Chain, naive_bayes: NaiveBayes, options: Options) -> None:
        self._chain, self._naive_bayes, self._options = chain, naive_bayes, options

    def write(self, job: Job) -> list[Draft]:
        rng, ladder = random.Random(job.seed), self._ladder(job.resolved)
        cues = {
            k: self._cues(k) for k in missing_keywords(job.resolved.opening, job.resolved.keywords)
        }
        count = self._options.drafts * (_MORE_FOR_A_TASTE if job.taste.weights else 1)
        walks = (self._walk(job.resolved, ladder, dict(cues), rng) for _ in range(count))
        return [self._draft(job.resolved, walk) for walk in walks]

    def _ladder(self, resolved: ResolvedRequest) -> Ladder:
        subject = Group(resolved.subject, resolved.family, resolved.sentiment)
        family, mood = Group(None, *subject[1:]), Group(sentiment=resolved.sentiment)
        highest = self._options.markov_order
        # A long context seen only once would retell one review, hence the support of two.
        rungs = [(group, highest, 2) for group in (subject, family)]
        rungs += [(subject, min(2, highest), 2)]
        rungs += [(g, n, 1) for g in (family, mood, Group()) for n in range(min(2, highest), 0, -1)]
        tables = {group: self._chain.table(group) for group in (subject, family, mood, Group())}
        return [(tables[group], order, support) for group, order, support in rungs]

    def _cues(self, keyword: str) -> frozenset[str]:
        """The words after which a keyword reads naturally."""
        before = self._chain.words_before(keyword.split()[0].lower())
        usual = frozenset(word for word, count in before.items() if 20 * count >= before.total())
        return usual or _BEFORE_ANY_KEYWORD

    def _walk(
        self,
        resolved: ResolvedRequest,
        ladder: Ladder,
        cues: dict[str, frozenset[str]],
        rng: random.Random,
    ) -> list[str]:
        typed = sentences(resolved.opening) if resolved.opening else []
        said = tokens(typed.pop()) if not starts_sentence(resolved.opening) else []
        place, written = len(typed), list[str]()
        shunned = words_to_shun(resolved.avoided, resolved.keywords)
        may_open_with_a_pause = resolved.opening[-1:].isalnum()
        enough = min(_ENOUGH_TOKENS, 2 * resolved.limit.room // 3)
        extend = self._chain.extend
        context = reduce(extend, start_markers(place) + said, 0)
        while len(written) < _MOST_TOKENS:
            keyword = _cued(cues, said[-1]) if cues and said else None
            if keyword:
                del cues[keyword]
                word, seen_as = keyword, keyword.lower().split()
            else:
                word = self._next_word(ladder, context, said, shunned, rng)
                if not (written or may_open_with_a_pause or len(word) > 1 or word.isalpha()):
                    context = reduce(extend, start_markers(place), 0)
                    word = self._next_word(ladder, context, said, shunned, rng)
                seen_as = [word]
            if word in (SUBJECT, keyword):
                word = keyword or resolved.subject
                if written and written[-1] in ("a", "an"):
                    written[-1] = article_for(word)
            written.append(word)
            said += seen_as
            if word in STOPS:
                if len(said) >= enough and not cues and len(written) > 1:
                    break
                place += 1
                seen_as = start_markers(place)
            for each in seen_as:
                context = extend(context, each)
        return written

    def _next_word(
        self,
        ladder: Ladder,
        context: int,
        said: list[str],
        shunned: frozenset[str],
        rng: random.Random,
    ) -> str:
        word, redraws = ".", 0
        for table, order, support in ladder:
            tries = _REDRAWS  # some contexts lead only to shunned words
            while tries and (number := table.draw(context, order, support, rng)) is not None:
                drawn = self._chain.words[number]
                if drawn in shunned or ("-" in drawn and not shunned.isdisjoint(drawn.split("-"))):
                    tries -= 1
                    continue
                word = drawn
                is_fresh = word in FUNCTION_WORDS or len(word) == 1 or word not in said
                if is_fresh or redraws == _REDRAWS:
                    return word
                redraws += 1
        return word

    def _draft(self, resolved: ResolvedRequest, written: list[str]) -> Draft:
        text = join(resolved.opening, written)
        count = len(tokens(resolved.opening)) + len(" ".join(written).split())
        return Draft(text, count, 0, self._naive_bayes.fit(written, resolved.sentiment))


def _cued(cues: dict[str, frozenset[str]], last: str) -> str | None:
    return next((keyword for keyword, after in cues.items() if last in after), None)
