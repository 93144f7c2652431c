"""The active models, each with the parser for its own vocabulary."""

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.store.batching import Batched
from bot.store.models import active_models, corpus_of
from bot.worker.client import WorkerClient
from generation.artifacts.lexicon import Lexicon
from generation.dials.dial import Dial
from generation.dials.store import DialStore
from generation.request.parsing.parser import Parser
from generation.wine.corpus import DEFAULT_CORPUS


class Parsers:
    def __init__(self, database: AsyncEngine, worker: WorkerClient, dials: DialStore) -> None:
        self._database, self._worker, self._dial_store = database, worker, dials
        self._dials: list[Dial] = []
        self._look_up = Batched(self._look_up_for_all)
        self._parsers: dict[str, Parser] = {}
        self._models: dict[str, str] = {}

    async def active_models(self) -> dict[str, str]:
        """By corpus. Asked for each command, so that another process's switch counts at once."""
        return await self._look_up(None)

    async def default_model(self) -> str:
        """The one that serves a request that names no corpus."""
        return (await self.active_models())[DEFAULT_CORPUS]

    async def successor_of(self, model: str) -> str:
        """The one that now serves this one's corpus, which may be itself."""
        corpus = await corpus_of(self._database, model) or DEFAULT_CORPUS
        return (await self.active_models())[corpus]

    async def for_model(self, model: str) -> Parser:
        if not (parser := self._parsers.get(model)):
            parser = self._parsers[model] = Parser(await self._worker.lexicon(model))
            parser.warm_up()
        return parser.with_dials(self._dials)

    @property
    def last_lexicon(self) -> Lexicon | None:
        """The default corpus's, as of the last command."""
        parser = self._parsers.get(self._models.get(DEFAULT_CORPUS, ""))
        return parser.lexicon if parser else None

    @property
    def other_corpora(self) -> list[str]:
        return sorted(self._models.keys() - {DEFAULT_CORPUS})

    async def _look_up_for_all(self, askers: list[None]) -> list[dict[str, str]]:
        self._models = await active_models(self._database)
        self._dials = self._dial_store.dials()
        self._parsers = {m: p for m, p in self._parsers.items() if m in self._models.values()}
        await self.for_model(self._models[DEFAULT_CORPUS])  # here, so that a rush shares one call
        return [self._models] * len(askers)
