"""Writes reviews by walking the chain, backing off from the closest condition to the widest."""

import random
from collections.abc import Sequence
from functools import reduce

from generation.engine import Draft, Job, OneAtATime
from generation.guards import missing_keywords
from generation.markov.chain import Chain, Group, Table
from generation.markov.hunch import Hunch
from generation.markov.language import STOPS, SUBJECT, article_for, join, start_markers, tokens
from generation.options import Options
from generation.request import Brief
from generation.text import FUNCTION_WORDS, sentences, starts_sentence

_ENOUGH_TOKENS = 28
_MOST_TOKENS = 90
_REDRAWS = 4
_BEFORE_ANY_KEYWORD = frozenset({"of", "with"})

type Ladder = Sequence[tuple[Table, int, int]]
"""Where to look for the next word, best first: counts, order, and the support it needs."""


class MarkovEngine(OneAtATime):
    def __init__(self, chain: Chain, hunch: Hunch, options: Options) -> None:
        self._chain, self._hunch, self._options = chain, hunch, options

    def write(self, job: Job) -> list[Draft]:
        rng, ladder = random.Random(job.seed), self._ladder(job.brief)
        cues = {k: self._cues(k) for k in missing_keywords(job.brief.opening, job.brief.keywords)}
        walks = (
            self._walk(job.brief, ladder, dict(cues), rng) for _ in range(self._options.drafts)
        )
        return [self._draft(job.brief, walk) for walk in walks]

    def _ladder(self, brief: Brief) -> Ladder:
        subject = Group(brief.subject, brief.family, brief.sentiment)
        family, mood = Group(None, *subject[1:]), Group(sentiment=brief.sentiment)
        highest = self._options.markov_order
        # A long context seen only once would retell one review, hence the support of two.
        rungs = [(group, highest, 2) for group in (subject, family)]
        rungs += [(subject, min(2, highest), 2)]
        rungs += [(g, n, 1) for g in (family, mood, Group()) for n in range(min(2, highest), 0, -1)]
        return [(self._chain.table(group), order, support) for group, order, support in rungs]

    def _cues(self, keyword: str) -> frozenset[str]:
        """The words after which a keyword reads naturally."""
        before = self._chain.words_before(keyword.split()[0].lower())
        usual = frozenset(word for word, count in before.items() if 20 * count >= before.total())
        return usual or _BEFORE_ANY_KEYWORD

    def _walk(
        self, brief: Brief, ladder: Ladder, cues: dict[str, frozenset[str]], rng: random.Random
    ) -> list[str]:
        typed = sentences(brief.opening) if brief.opening else []
        said = tokens(typed.pop()) if not starts_sentence(brief.opening) else []
        place, written = len(typed), list[str]()
        context = reduce(self._chain.extend, start_markers(place) + said, 0)
        while len(written) < _MOST_TOKENS:
            last = said[-1] if said else ""
            if keyword := next((k for k, after in cues.items() if last in after), None):
                del cues[keyword]
                word, seen_as = keyword, keyword.lower().split()
            else:
                may_pause = bool(written) or brief.opening[-1:].isalnum()
                word = self._next_word(ladder, context, said, rng)
                if len(word) == 1 and not word.isalpha() and not may_pause:
                    context = reduce(self._chain.extend, start_markers(place), 0)
                    word = self._next_word(ladder, context, said, rng)
                seen_as = [word]
            if word in (SUBJECT, keyword):
                word = keyword or brief.subject
                if written and written[-1] in ("a", "an"):
                    written[-1] = article_for(word)
            written.append(word)
            said += seen_as
            if word in STOPS:
                if len(said) >= _ENOUGH_TOKENS and not cues and len(written) > 1:
                    break
                place += 1
                seen_as = start_markers(place)
            context = reduce(self._chain.extend, seen_as, context)
        return written

    def _next_word(self, ladder: Ladder, context: int, said: list[str], rng: random.Random) -> str:
        word, redraws = ".", 0
        for table, order, support in ladder:
            while (number := table.draw(context, order, support, rng)) is not None:
                word = self._chain.words[number]
                is_fresh = len(word) == 1 or word in FUNCTION_WORDS or word not in said
                if is_fresh or redraws == _REDRAWS:
                    return word
                redraws += 1
        return word

    def _draft(self, brief: Brief, written: list[str]) -> Draft:
        text = join(brief.opening, written)
        return Draft(text, len(tokens(text)), 0, self._hunch.fit(written, brief.sentiment))
