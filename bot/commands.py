"""What each command and button does, for every platform: a private reply, or orders."""

import re

from sqlalchemy.ext.asyncio import AsyncEngine

from bot import replies
from bot.messages import Button, Command, Direction, Order, Reply
from bot.parsing.completion import completions
from bot.parsing.parser import Parser
from bot.store.batching import Batched
from bot.store.database import Pseudonyms
from bot.store.erasure import forget_person
from bot.store.models import ActiveModel
from bot.store.queue import Queue
from bot.store.standings import favourites, tallies_of
from bot.store.votes import Votes
from bot.worker.client import WorkerClient
from generation.errors import SommelierError
from generation.menu import Scale
from generation.request import Request, Review, with_subject
from generation.text import fold

Outcome = Reply | list[Order]

WORDS = ("flight", "top", "stats", "help", "forget-me")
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
        active: ActiveModel,
        worker: WorkerClient,
    ) -> None:
        self._database, self._people, self._queue, self._votes = database, people, queue, votes
        self._active, self._worker = active, worker
        self._active_parser = Batched(self._look_up_parser)
        self._parsers: dict[str, Parser] = {}

    async def open(self) -> str:
        """Waits for the worker. Returns the active model."""
        await self._active.offer_house(await self._worker.house_model())
        return (await self._active_parser(None))[0]

    def suggest(self, typed: str) -> list[str]:
        """From memory, since there is no time to ask anyone."""
        return [
            text for p in self._parsers.values() for text in completions(typed, p.lexicon, WORDS)
        ]

    @staticmethod
    def is_a_right(command: Command) -> bool:
        """Anyone, anywhere, may ask to be forgotten."""
        return _words(command) in (["forget", "me"], ["forgetme"])

    async def run(self, command: Command) -> Outcome:
        """Raises SommelierError with a reply for the asker."""
        if self.is_a_right(command):
            await self._votes.settled()
            await forget_person(self._database, self._people.of(command.platform, command.user))
            return replies.FORGOTTEN
        model, parser = await self._active_parser(None)
        if isinstance(command.content, Button):
            return await self._press(command, command.content, model, parser.lexicon.scale)
        here = command.platform, command.workspace
        match _words(command):
            case ["help", "tasters" | "taster"] | ["tasters"]:
                return replies.tasters(parser.lexicon)
            case ["help", *_]:
                return replies.HELP
            case ["top"]:
                return replies.top(await favourites(self._database, *here, command.channel))
            case ["stats"]:
                return replies.stats(await tallies_of(self._database, here))
        if flight := _FLIGHT.match(command.content):
            request = with_subject(parser.parse(command.content[flight.end() :]), parser.lexicon)
            return await self._queue.add(command, [request.again() for _ in range(_TAKES)], model)
        return await self._queue.add(command, [parser.parse(command.content)], model)

    async def _press(self, command: Command, button: Button, model: str, scale: Scale) -> Outcome:
        if not (served := await self._queue.served(button.order, command)):
            raise SommelierError("I no longer have that review. Ask for a new one.")
        if direction := _VOTES.get(button.action):
            await self._votes.press(command.platform, button.order, command.user, direction)
            return replies.noted(direction)
        request = served.request.again(subject=served.review.variety)
        if button.action != "another":
            request = _rescored(request, served.review, button.action == "kinder", scale)
        return await self._queue.add(command, [request], model, served.typist)

    async def _look_up_parser(self, askers: list[None]) -> list[tuple[str, Parser]]:
        """Asked for each command, so that a model activated by another process is used at once."""
        model = await self._active.current()
        if model not in self._parsers:
            self._parsers = {model: Parser(await self._worker.lexicon(model))}
        return [(model, self._parsers[model])] * len(askers)


def with_mood(text: str, mood: str | None) -> str:
    """For a platform that asks for the mood apart. It goes before the rest of a request, where an
    opening with no closing quote cannot swallow it."""
    if not mood or (
        (words := fold(text).split()) and words[0] in ("help", "top", "stats", "forget")
    ):
        return text
    start = flight.end() if (flight := _FLIGHT.match(text)) else 0
    return f"{text[:start]} {mood} {text[start:]}"


def _words(command: Command) -> list[str]:
    return fold(command.content[:100]).split() if isinstance(command.content, str) else []


def _rescored(request: Request, review: Review, kinder: bool, scale: Scale) -> Request:
    """By about one mood, since a smaller step would not show."""
    step = max(1, round(0.3 * (scale.high - scale.low)))
    points = (
        min(review.points + step, scale.high) if kinder else max(review.points - step, scale.low)
    )
    if points == review.points:
        raise SommelierError(
            f"At {points} points, that is as {'kind' if kinder else 'harsh'} as I get."
        )
    return request.again(points=points, sentiment=scale.sentiment(points))
