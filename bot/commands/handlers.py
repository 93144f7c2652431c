"""What each command and button does, for every platform: a private reply, or orders."""

import re

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.chat.messages import Button, Command, Direction, Order, Reply
from bot.commands import replies
from bot.store.batching import Batched
from bot.store.erasure import forget_person
from bot.store.models import active_models, corpus_of
from bot.store.people import Pseudonyms
from bot.store.queue import Queue
from bot.store.standings import favourites, tallies_of
from bot.store.votes import Votes
from bot.worker.client import WorkerClient
from generation.artifacts.catalogue import Scale
from generation.errors import SommelierError
from generation.request.parsing.completion import completions
from generation.request.parsing.parser import Parser
from generation.request.parsing.tasks import TASKS, take_corpus
from generation.request.resolved import with_subject
from generation.request.results import Review
from generation.request.tasks import InventionRequest, NoteRequest
from generation.text.words import fold
from generation.wine.corpus import DEFAULT_CORPUS

type Outcome = Reply | list[Order]

WORDS = ("flight", *TASKS, "top", "stats", "help", "forget-me")
_FLIGHT = re.compile(r"\s*flight\b(?:\s+of\b)?", re.IGNORECASE)
_TAKES = 3
_VOTES: dict[str, Direction] = {"up": 1, "down": -1}


class Commands:
    def __init__(
        self,
        database: AsyncEngine,
        people: Pseudonyms,
        queue: Queue,
        votes: Votes,
        worker: WorkerClient,
    ) -> None:
        self._database, self._people, self._queue, self._votes = database, people, queue, votes
        self._worker = worker
        self._active_models = Batched(self._look_up_models)
        self._parsers: dict[str, Parser] = {}
        self._models: dict[str, str] = {}

    async def open(self) -> str:
        """Waits for the worker. Returns the active model."""
        return (await self._active_models(None))[DEFAULT_CORPUS]

    def suggest(self, typed: str) -> list[str]:
        """From memory, since there is no time to ask anyone."""
        parser = self._parsers.get(self._models.get(DEFAULT_CORPUS, ""))
        return completions(typed, parser.lexicon, [*WORDS, *self._other_corpora]) if parser else []

    @property
    def _other_corpora(self) -> list[str]:
        return sorted(self._models.keys() - {DEFAULT_CORPUS})

    @staticmethod
    def is_always_allowed(command: Command) -> bool:
        """Anyone, anywhere, may ask to be forgotten."""
        return _words(command) in (["forget", "me"], ["forgetme"])

    async def run(self, command: Command) -> Outcome:
        """Raises SommelierError with a reply for the asker."""
        if self.is_always_allowed(command):
            await self._votes.settled()
            await forget_person(self._database, self._people.of(command.platform, command.user))
            return replies.FORGOTTEN
        models = await self._active_models(None)
        if isinstance(command.content, Button):
            return await self._press(command, command.content, models)
        here = command.platform, command.workspace
        match _words(command):
            case ["help", "tasters" | "taster"] | ["tasters"]:
                return replies.tasters((await self._parser(models[DEFAULT_CORPUS])).lexicon)
            case ["help", *_]:
                return replies.help_with(self._other_corpora)
            case ["top"]:
                return replies.top(await favourites(self._database, *here, command.channel))
            case ["stats"]:
                return replies.stats(await tallies_of(self._database, here))
        flight = _FLIGHT.match(command.content)
        corpus, text = take_corpus(command.content[flight.end() if flight else 0 :], models)
        parser = await self._parser(model := models[corpus])
        takes = [request := parser.parse(text, command.mood)]
        if flight:
            takes = [with_subject(request, parser.lexicon).again() for _ in range(_TAKES)]
        return await self._queue.add(command, takes, model)

    async def _press(self, command: Command, button: Button, models: dict[str, str]) -> Outcome:
        if not (served := await self._queue.served(button.order, command)):
            raise SommelierError("I no longer have that review. Ask for a new one.")
        if direction := _VOTES.get(button.action):
            await self._votes.press(command.platform, button.order, command.user, direction)
            return replies.noted(direction)
        if button.action not in replies.actions_for(served.request):
            raise SommelierError("That works only on a review.")
        request, review = served.request, served.review
        model = models[await corpus_of(self._database, review.model) or DEFAULT_CORPUS]
        if not (isinstance(request, NoteRequest) and isinstance(review, Review)):
            request = request.again()
        elif button.action == "another":
            is_invented = isinstance(request, InventionRequest)
            request = request.again(subject=None if is_invented else review.variety)
        else:
            scale = (await self._parser(model)).lexicon.scale
            changes = _rescored(review, button.action == "kinder", scale)
            if isinstance(request, InventionRequest):
                changes["family"] = review.family
            request = request.again(subject=review.variety, **changes)
        return await self._queue.add(command, [request], model, served.typist)

    async def _look_up_models(self, askers: list[None]) -> list[dict[str, str]]:
        """Asked for each command, so that a model activated by another process is used at once."""
        self._models = await active_models(self._database)
        self._parsers = {m: p for m, p in self._parsers.items() if m in self._models.values()}
        await self._parser(
            self._models[DEFAULT_CORPUS]
        )  # here, so that a rush shares one call for it
        return [self._models] * len(askers)

    async def _parser(self, model: str) -> Parser:
        if not (parser := self._parsers.get(model)):
            parser = self._parsers[model] = Parser(await self._worker.lexicon(model))
        return parser


def _words(command: Command) -> list[str]:
    return fold(command.content[:100]).split() if isinstance(command.content, str) else []


def _rescored(review: Review, kinder: bool, scale: Scale) -> dict[str, object]:
    """By about one mood, since a smaller step would not show."""
    step = max(1, round(0.3 * (scale.high - scale.low)))
    points = (
        min(review.points + step, scale.high) if kinder else max(review.points - step, scale.low)
    )
    if points == review.points:
        raise SommelierError(
            f"At {points} points, that is as {'kind' if kinder else 'harsh'} as I get."
        )
    return {"points": points, "in_stars": scale.is_stars, "sentiment": scale.sentiment(points)}
