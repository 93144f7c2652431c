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
from generation.guards.faithful import clumsy
from generation.request.resolved import ResolvedRequest
from generation.text.brackets import closed, left_open
from generation.text.headlines import shortened
from generation.text.lengths import at_a_clause, in_whole_sentences
from generation.wine.cliches import invented_fact, opposites, repeated
from generation.wine.poles import takes_both_sides
from generation.writer.ranking import best_first

_CLUMSINESS = 1.0
_MISSED_DIAL = 1.0
_CLUMSY_COST = 2.0


class Picker:
    def __init__(self, model: ModelFolder) -> None:
        self._guards = Guards(model.lexicon, CopyFilter.load(model.path))
        self._knows_wine = model.manifest.domain == "wine"
        self.checked: Counter[bool] = Counter()
        """Drafts put to the guards, by whether they passed."""

    def best(
        self, drafts: Iterable[Draft], resolved: ResolvedRequest, taste: Taste, taste_weight: float
    ) -> Draft | None:
        if limit := resolved.longest:
            drafts = (replace(draft, text=shortened(draft.text, limit)) for draft in drafts)
        whole = (replace(draft, text=closed(draft.text, resolved.opening)) for draft in drafts)
        fitted = [_held_to_dials(_fitted(draft, resolved), resolved) for draft in whole]
        fitted = [_held_to_list(draft, resolved) for draft in fitted] if resolved.only else fitted
        liking = taste.by_mood[resolved.sentiment].liking

        def if_flawless(draft: Draft) -> tuple[bool, bool, float]:
            return not draft.off_mood, True, draft.merit + taste_weight * liking(draft.text)

        def rank(draft: Draft) -> tuple[bool, bool, float]:
            note, (in_mood, _, merit) = self._tasting_note(draft, resolved), if_flawless(draft)
            clumsy = bool(repeated(note)) + takes_both_sides(note)
            return in_mood, not opposites(note), merit - _CLUMSINESS * clumsy

        ranked = best_first(fitted, rank, if_flawless)
        return next((draft for draft in ranked if self._passes(draft, resolved)), None)

    def _passes(self, draft: Draft, resolved: ResolvedRequest) -> bool:
        given = " ".join([resolved.subject, *resolved.origin, *resolved.keywords])
        passes = not (
            any(self._guards.faults(draft.text.replace("\n", " "), resolved))
            or invented_fact(self._tasting_note(draft, resolved), f"{given} {resolved.opening}")
            or len(left_open(draft.text)) > len(left_open(resolved.opening))
        )
        self.checked[passes] += 1
        return passes

    def _tasting_note(self, draft: Draft, resolved: ResolvedRequest) -> str:
        """What the rules for wine apply to: neither typed words, nor a poem, nor another corpus."""
        is_note = self._knows_wine and not resolved.form
        return draft.text[len(resolved.opening) :] if is_note else ""


def _held_to_dials(draft: Draft, resolved: ResolvedRequest) -> Draft:
    """One that misses a dial is poured only for want of a better."""
    if missed := len(unmet(resolved.dials, draft.text[len(resolved.opening) :])):
        return replace(draft, merit=draft.merit - _MISSED_DIAL * missed, off_mood=True)
    return draft


def _held_to_list(draft: Draft, resolved: ResolvedRequest) -> Draft:
    """A clumsy one is poured only for want of a better."""
    if count := clumsy(draft.text, resolved.only):
        return replace(draft, merit=draft.merit - _CLUMSY_COST * count, off_mood=True)
    return draft


def _fitted(draft: Draft, resolved: ResolvedRequest) -> Draft:
    """One that has to be cut in mid-sentence is poured only for want of a better."""
    if (limit := resolved.limit).holds(draft.text):
        return draft
    text = in_whole_sentences(draft.text, limit, resolved.opening, resolved.keywords)
    if limit.holds(text):
        return replace(draft, text=text)
    return replace(draft, text=at_a_clause(text, limit, resolved.opening), off_mood=True)
