"""`duel`: two notes on one request, whose writers each person learns by voting."""

from bot.chat.messages import Button, Reply
from bot.commands.pour import job_for
from bot.commands.presentation import caveats, engine_title, title
from bot.commands.review_post import REMOVE, byline
from bot.commands.spec import Argument, ButtonSpec, Call, CommandSpec, Enqueue, Option, Topic
from bot.delivery.jobs import Delivery, Job, Layout
from bot.games.duels import drawn_rival, jobs_for, named_writer, settled, take_rivals
from bot.games.wording import counted
from bot.store import duels
from bot.store.duels import Pick, Side, Writer
from bot.store.models import ActiveModel, corpus_of
from bot.workspaces.engine import names_engine
from generation.engines.registry import engine_for
from generation.errors import SommelierError
from generation.text.words import tidy
from generation.wine.corpus import DEFAULT_CORPUS

_LABELS = "AB"
_ANY_WINE = "surprise me"


async def _duel(call: Call) -> Enqueue:
    names, text = take_rivals(tidy(call.argument))
    job = await job_for(call.bot, text or _ANY_WINE, call.command)
    parser = await call.bot.parsers.for_model(job.model)
    request = settled(job.request, parser.lexicon)
    usual, versions = Writer(engine_for(request).name, job.model), await _other_versions(call, job)
    if names:
        writers = [named_writer(name, usual, [job.model, *versions]) for name in names]
    else:
        # Only GPT-2 writes a faithful note.
        may_change_engine = not (request.only or names_engine(text, request, parser))
        writers = [usual, drawn_rival(usual, next(iter(versions), None), may_change_engine)]
    content = {"points": getattr(job.request, "points", None)}
    return Enqueue(LAYOUT, [jobs_for(request, writers)], content=content)


async def _other_versions(call: Call, job: Job) -> list[str]:
    """Those that have been active and can still be used, the latest first."""
    corpus = await corpus_of(call.bot.database, job.model) or DEFAULT_CORPUS
    history = await ActiveModel(call.bot.database, corpus).history()
    others = [version for version in dict.fromkeys(history) if version != job.model]
    listing = await call.bot.worker.models() if others else {}
    return [version for version in others if not isinstance(listing.get(version, "gone"), str)]


async def _vote(call: Call) -> Reply:
    if not (picked := await call.bot.picks(Pick(call.command, call.argument))):
        raise SommelierError("I no longer have that duel. Start another with: duel")
    sides = dict(zip(_LABELS, picked.sides, strict=True))
    choice = next(label for label, side in sides.items() if side.is_chosen)
    said = f"You chose {choice}." if picked.is_new else f"You have voted, and it stands: {choice}."
    return Reply("\n".join([said, *(_unmasked(*each) for each in sides.items())]))


def _unmasked(label: str, side: Side) -> str:
    note = side.note
    set_aside = note.set_aside and f"Set aside: {'; '.join(note.set_aside)}."
    credit = (
        f"{label} is by {engine_title(note.engine)}, {note.model}: {counted(side.votes, 'vote')}."
    )
    return " ".join(filter(None, [credit, note.notice, set_aside or ""]))


def _title(post: Delivery) -> str:
    """From the request alone, which is the same for both, and with points only if it gave them."""
    return f"Duel: {title(post.jobs[0].request.again(**post.content))}"


def _pending(post: Delivery, place: int) -> Reply:
    waiting = f"Number {place} in the queue…" if place else "Pouring two…"
    return Reply(waiting, _title(post), byline=byline(post))


def _finished(post: Delivery, vote_buttons: bool) -> Reply:
    notes = [job.result for job in post.jobs if job.result]
    footer = [
        *caveats(post.jobs[0].request),
        "Models wrote both. Vote for the better one, once, and you will see which.",
    ]
    if any(note.set_aside or note.notice for note in notes):
        # Saying whose note it was, or what it left out, would give its writer away.
        footer.append("Part of the request was set aside, and you will see that too.")
    votes = [
        (label, Button(_VOTE.name, job.handle))
        for label, job in zip(_LABELS, post.jobs, strict=True)
    ]
    return Reply(
        "\n\n".join(f"{label}: {note.text}" for label, note in zip(_LABELS, notes, strict=True)),
        title=_title(post),
        footer=" ".join(footer),
        byline=byline(post),
        family=getattr(notes[0], "family", None),
        buttons=[*votes, (REMOVE.label, Button(REMOVE.name, post.jobs[0].handle))],
    )


_VOTE = ButtonSpec("prefer", _vote)
LAYOUT = Layout(duels.LAYOUT, _pending, _finished)

COMMANDS = [
    CommandSpec(
        "duel",
        _duel,
        refuse_if_slow=True,
        summary="vote between two notes, writers unseen",
        topic=Topic.GAMES,
        examples=["", "riesling 91 points", "merlot gpt2 vs lstm"],
        argument=Argument("wine", "Any request"),
        options=[Option("wine", "For example: pinot positive. A surprise unless you say")],
        buttons=[_VOTE],
        layouts=[LAYOUT],
    )
]
