"""The commands that have the worker write something: a review, a flight, a poem and so on."""

import re
from dataclasses import replace

from bot.chat.messages import Button, Command, Reply
from bot.commands import review_post
from bot.commands.presentation import poured
from bot.commands.services import Services
from bot.commands.spec import Argument, ButtonSpec, Call, CommandSpec, Enqueue, Topic
from bot.delivery.jobs import Job
from bot.store.dials import dials_in
from bot.store.places import Place
from bot.workspaces.engine import with_default_engine
from generation.errors import SommelierError
from generation.request.parsing.tasks import take_corpus
from generation.request.refusal import Refusal
from generation.request.resolved import with_subject
from generation.request.tasks import FactRequest

_TAKES = 3
_LONGEST_LABEL = 75
_MAY_TURN_A_DIAL = re.compile("more|less", re.IGNORECASE)
_ONLY_AS_LABELLED = "A button asks for only what it says. To keep the rest, type it again."
_REQUEST = Argument("wine", "For example: pinot positive, or help")


async def job_for(
    bot: Services, text: str, command: Command | None = None, place: Place | None = None
) -> Job:
    """Raises SommelierError, with a reply for the asker, if the text is not understood. `place` is
    the workspace, where there is no command to name it."""
    place = (command.platform, command.workspace) if command else place
    models = await bot.parsers.active_models()
    corpus, text = take_corpus(text, models)
    parser = await bot.parsers.for_model(models[corpus])
    if place and _MAY_TURN_A_DIAL.search(text):
        parser = parser.with_dials(await dials_in(bot.database, place))
    request = parser.parse(text, command.mood if command else None)
    if place and (engine := (await bot.workspaces.settings(place)).engine):
        request = with_default_engine(request, engine, text, parser)
    return Job(request, models[corpus], votable=not isinstance(request, FactRequest))


async def example(bot: Services, text: str) -> Reply:
    """A review that nobody asked for, so it is not stored, and has no buttons to vote with."""
    try:
        job = await job_for(bot, text)
        return poured(job.request, await bot.worker.write(job.model, job.request))
    except SommelierError as error:
        return Reply(str(error))


async def _pour(call: Call) -> Enqueue | Reply:
    """The parser gets the whole text, since it reads a task's name itself."""
    content = call.command.content
    try:
        job = await job_for(
            call.bot, content if isinstance(content, str) else content.value, call.command
        )
    except Refusal as refusal:
        fitting = (text for text in refusal.suggestions if len(text) <= _LONGEST_LABEL)
        buttons = [(text, Button(_SUGGESTED.name, text)) for text in fitting]
        return Reply(str(refusal), footer=_ONLY_AS_LABELLED if buttons else "", buttons=buttons)
    return Enqueue(review_post.LAYOUT, [[job]])


_SUGGESTED = ButtonSpec("pour", _pour, refuse_if_slow=True)
"""Its value is a whole request."""


async def _flight(call: Call) -> Enqueue:
    job = await job_for(call.bot, call.argument, call.command)
    if isinstance(job.request, FactRequest):  # it has one answer
        return Enqueue(review_post.LAYOUT, [[job]])
    request = with_subject(job.request, (await call.bot.parsers.for_model(job.model)).lexicon)
    return Enqueue(review_post.LAYOUT, [[Job(request.again(), job.model)] for _ in range(_TAKES)])


def _task(name: str, example: str, summary: str) -> CommandSpec:
    return CommandSpec(
        name,
        _pour,
        refuse_if_slow=True,
        summary=summary,
        examples=[example],
        argument=_REQUEST,
        topic=Topic.WRITING,
    )


COMMANDS = [
    CommandSpec(
        "",
        _pour,
        refuse_if_slow=True,
        summary="Pour a generated wine review",
        examples=[
            "pinot positive",
            "2019 Caymus Cabernet Sauvignon   (any label)",
            "roast this merlot   (or just say what you want)",
            "chardonnay without oak, under 20 words",
            "malbec only plum, cocoa, violet",
            "what goes with steak?",
            "what is barolo?",
            "riesling 91 points   (80 to 100, or 1 to 5 stars)",
            "syrah with pepper, smoked meat",
            "pinot more smoky, less oaky   (help dials lists them)",
            "malbec from Argentina   (or barolo, champagne, red, rosé…)",
            "chardonnay like Jim Gordon   (help tasters lists them)",
            'merlot "A fruity merlot, with a smoky"',
            "zin neutral markov   (or lstm: small writers instead of GPT-2)",
        ],
        argument=_REQUEST,
        topic=Topic.REQUESTS,
        buttons=[*review_post.BUTTONS, _SUGGESTED],
        layouts=[review_post.LAYOUT],
    ),
    _task("poem", "riesling", "a haiku; or: poem riesling couplet"),
    _task("score", "Ripe cherry and cedar, with a long finish.", "the critic's points"),
    _task("complete", "Thin and weedy, with", "the rest of the note"),
    _task("name", "gr", "a new grape's name"),
    _task("invent", "red", "a new grape, and a note on it"),
    replace(
        _task("flight", "barolo", "three takes, to rate one by one"),
        run=_flight,
        aliases=["flight of"],
    ),
]
