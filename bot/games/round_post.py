"""How a blind round looks: while it is open, once it is revealed, and on the leaderboard."""

from collections.abc import Sequence
from typing import Any

from bot.chat.messages import Address, Button, Reply
from bot.delivery.jobs import Delivery, Job, Layout
from bot.games.puzzles import as_shown, draw_puzzle, job_for, write_fair_note
from bot.games.wishes import RoundWish
from bot.games.wording import counted, duration
from bot.store import rounds
from bot.store.guesses import POINTS, Outcome, Taster
from bot.store.rounds import Puzzle, Round
from generation.engines.registry import ENGINES
from generation.request.results import Review
from generation.request.tasks import DEFAULT_ENGINE
from generation.text.words import clip, joined
from generation.wine.clues import giveaways

# Posted buttons outlive releases, so these never change.
GUESS, REVEAL, AGAIN, SCORES = "guess", "reveal", "blind", "leaderboard"

_MOST_GIVEAWAYS, _MOST_NAMED, _LONGEST_NAME = 4, 15, 40
_INVENTED = "A model wrote this note, and nobody tasted the wine."


def new_round(wish: RoundWish, model: str, usual_engine: str | None) -> tuple[Job, dict[str, Any]]:
    """The job that writes its note, and the content for `LAYOUT`."""
    puzzle = draw_puzzle(wish.level, wish.seconds, wish.family)
    job = job_for(puzzle, model, wish.engine or usual_engine or DEFAULT_ENGINE)
    return job, puzzle.model_dump()


def question(puzzle: Puzzle, note: Review, address: Address, guesses: int = 0) -> Reply:
    """The reply names no family, since its colour would be a clue."""
    so_far = f"{counted(guesses, 'guess', 'guesses')} so far. " if guesses else ""
    early = ", or when the asker says “blind reveal”" if "asker" in address else ""
    return Reply(
        as_shown(note),
        title=_title(puzzle),
        footer=f"{so_far}One private guess each, for {counted(POINTS[puzzle.level], 'point')}. "
        f"The answer comes after {duration(puzzle.seconds)}{early}. {_INVENTED}",
        byline=_byline(address),
        buttons=[
            (choice, Button(GUESS, f"{puzzle.handle} {place}"))
            for place, choice in enumerate(puzzle.choices)
        ],
    )


def answer(round: Round, outcome: Outcome) -> Reply:
    puzzle, note = round.puzzle, round.note
    origin = note.resolved.origin[-1:] if note.resolved else ()
    clues = giveaways(as_shown(note), puzzle.answer, puzzle.rivals, _MOST_GIVEAWAYS)
    votes = (f"{choice} {outcome.votes[place]}" for place, choice in enumerate(puzzle.choices))
    lines = [
        f"What gave it away: {joined(clues) or 'its manner, more than any one word'}.",
        _who_was_right(outcome),
        *([f"Guesses: {' · '.join(votes)}"] if outcome.votes else []),
    ]
    credit = f"Written by {ENGINES[note.engine].title} · {note.model}"
    return Reply(
        "\n".join([note.text, "", *lines]),
        title=" from ".join([f"It was {puzzle.answer}", *origin]),
        footer=" ".join(filter(None, [note.notice, _INVENTED, credit])),
        byline=_byline(round.to.address),
        family=note.family,
        buttons=[
            ("Another round", Button(AGAIN, puzzle.level)),
            ("Leaderboard", Button(SCORES, "0")),
        ],
    )


def leaderboard(lines: Sequence[tuple[int, Taster, bool]]) -> Reply:
    return Reply(
        "\n".join(
            f"{rank}. {_name(taster)}{' (you)' * is_you}: {counted(taster.points, 'point')}, "
            f"{taster.correct} of {taster.played} right, streak {taster.streak} "
            f"(best {taster.best_streak})"
            for rank, taster, is_you in lines
        )
        or "Nobody has finished a blind round here yet.",
        title="The best tasters here",
        footer=f"An easy round is worth {counted(POINTS['easy'], 'point')}, and a hard one "
        f"{POINTS['hard']}. forget-me erases your score.",
        buttons=[(f"{level.title()} round", Button(AGAIN, level)) for level in POINTS],
    )


def _who_was_right(outcome: Outcome) -> str:
    if not outcome.winners:
        return "Nobody was right." if outcome.votes else "Nobody guessed."
    names = [
        _name(taster) + (f" ({taster.streak} in a row)" if taster.streak > 1 else "")
        for taster in outcome.winners[:_MOST_NAMED]
    ]
    if more := len(outcome.winners) - len(names):
        names.append(f"{more} more")
    return f"Right, {len(outcome.winners)} of {outcome.votes.total()}: {joined(names)}."


def _name(taster: Taster) -> str:
    return clip(taster.name, _LONGEST_NAME)


def _title(puzzle: Puzzle) -> str:
    return f"Blind tasting, {puzzle.level}: which grape?"


def _byline(address: Address) -> str:
    return f"Started by {asker}" if (asker := address.get("asker")) else ""


def _pending(post: Delivery, place: int) -> Reply:
    waiting = f"Number {place} in the queue…" if place else "Pouring…"
    return Reply(waiting, _title(Puzzle.model_validate(post.content)), byline=_byline(post.address))


def _finished(post: Delivery, vote_buttons: bool) -> Reply:
    note = post.jobs[0].result
    assert isinstance(note, Review)
    return question(Puzzle.model_validate(post.content), note, post.address)


LAYOUT = Layout(rounds.LAYOUT, _pending, _finished, write_fair_note)
