"""Picks the draft to pour: the best one that passes the guards."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from generation.artifacts.folder import ModelFolder
from generation.artifacts.taste import Taste
from generation.dials.turning import unmet
from generation.engines.protocol import Draft
from generation.guards.checks import Guards
from generation.guards.copies import CopyFilter
from generation.request.resolved import ResolvedRequest
from generation.text.headlines import shortened
from generation.text.lengths import at_a_clause, in_whole_sentences

_MISSED_DIAL = 1.0


class Picker:
    def __init__(self, model: ModelFolder) -> None:
        self._guards = Guards(model.lexicon, CopyFilter.load(model.path))
        self.checked: Counter[bool] = Counter()
        """Drafts put to the guards, by whether they passed."""

    def best(
        self, drafts: Iterable[Draft], resolved: ResolvedRequest, taste: Taste, taste_weight: float
    ) -> Draft | None:
        if limit := resolved.longest:
            drafts = (replace(draft, text=shortened(draft.text, limit)) for draft in drafts)
        fitted = [_held_to_dials(_fitted(draft, resolved), resolved) for draft in drafts]
        liking = taste.by_mood[resolved.sentiment].liking
        ranked = sorted(
            fitted,
            key=lambda draft: (not draft.off_mood, draft.merit + taste_weight * liking(draft.text)),
            reverse=True,
        )
        return next((draft for draft in ranked if self._passes(draft, resolved)), None)

    def _passes(self, draft: Draft, resolved: ResolvedRequest) -> bool:
        passes = not any(self._guards.faults(draft.text.replace("\n", " "), resolved))
        self.checked[passes] += 1
        return passes


def _held_to_dials(draft: Draft, resolved: ResolvedRequest) -> Draft:
    """One that misses a dial is poured only for want of a better."""
    if missed := len(unmet(resolved.dials, draft.text[len(resolved.opening) :])):
        return replace(draft, merit=draft.merit - _MISSED_DIAL * missed, off_mood=True)
    return draft


def _fitted(draft: Draft, resolved: ResolvedRequest) -> Draft:
    """One that has to be cut in mid-sentence is poured only for want of a better."""
    if (limit := resolved.limit).holds(draft.text):
        return draft
    text = in_whole_sentences(draft.text, limit, resolved.opening, resolved.keywords)
    if limit.holds(text):
        return replace(draft, text=text)
    return replace(draft, text=at_a_clause(text, limit, resolved.opening), off_mood=True)
