"""Serves one model version: admit requests, step the engines, guard and pick, release."""

import logging
import random
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field, replace

from generation.artifacts.folder import ModelFolder
from generation.artifacts.taste import Taste
from generation.engines.protocol import Draft, Engine, Job
from generation.engines.registry import ENGINES, LoadedModel
from generation.errors import SommelierError
from generation.guards.abuse import REFUSAL, is_abusive
from generation.guards.checks import Guards
from generation.guards.copies import CopyFilter
from generation.options import Options
from generation.request.tasks import EngineName, Request, ResolvedRequest, Review
from generation.text.headlines import as_title, shortened
from generation.writer.resolve import resolve_with_model

log = logging.getLogger(__name__)

STAND_IN_NOTICE = "GPT-2 could not be loaded, so the Markov sommelier wrote this one."
_ROUNDS_FOR_MOOD = 3
_SECONDS_BEFORE_RELOAD = 600
_READ_AHEAD = 256


@dataclass
class _Ticket:
    request: Request
    resolved: ResolvedRequest
    engine: EngineName
    seeds: random.Random
    future: Future[Review]
    rounds: int = 0
    started: float = 0.0
    reserve: list[Draft] = field(default_factory=list)


@dataclass
class _Station:
    engine: Engine
    waiting: deque[_Ticket] = field(default_factory=deque)
    running: dict[Job, _Ticket] = field(default_factory=dict)


class Writer:
    """Not thread-safe: one thread calls `submit` and `step`."""

    def __init__(self, model: ModelFolder, options: Options | None = None) -> None:
        self.model = model
        self._loaded = LoadedModel(model, options or Options())
        self._guards = Guards(model.lexicon, CopyFilter.load(model.path))
        self._tastes = Taste.load(model.path).by_mood
        self.checked: Counter[bool] = Counter()
        """Drafts put to the guards, by whether they passed."""
        self._stations: dict[EngineName, _Station] = {}
        self._next_gpt2_attempt = 0.0

    @property
    def busy(self) -> bool:
        return any(station.waiting or station.running for station in self._stations.values())

    def submit(self, request: Request, future: Future[Review]) -> None:
        """`future` gets the review, or the reason that there is none, during a later `step`."""
        try:
            if is_abusive(" ".join([request.opening, *request.keywords])):
                raise SommelierError(REFUSAL)
            resolved = resolve_with_model(request, self._loaded)
            engine = self.load(request.answered_by)
        except Exception as error:
            future.set_exception(error)
        else:
            seeds = random.Random(request.seed)
            self._stations[engine].waiting.append(_Ticket(request, resolved, engine, seeds, future))

    def load(self, name: EngineName) -> EngineName:
        """Makes an engine ready. Returns the one that will answer in its name."""
        needs_gpt2 = name in ("gpt2", "poet")
        is_resting = needs_gpt2 and time.monotonic() < self._next_gpt2_attempt
        if name not in self._stations and not is_resting:
            try:
                self._stations[name] = _Station(ENGINES[name].load(self._loaded))
            except Exception as error:  # no network, a damaged download, too little memory
                if not needs_gpt2:
                    raise
                log.warning("The Markov sommelier stands in for GPT-2. %s", error)
                self._next_gpt2_attempt = time.monotonic() + _SECONDS_BEFORE_RELOAD
        if name == "poet" and name not in self._stations:
            raise SommelierError("A poem needs GPT-2, which could not be loaded. Try again later.")
        return name if name in self._stations else self.load("markov")

    def step(self) -> None:
        for name, station in list(self._stations.items()):
            while station.waiting and station.engine.has_room:
                self._admit(station, station.waiting.popleft())
            try:
                for job, drafts in (station.engine.step() if station.running else {}).items():
                    self._release(station, station.running[job], drafts)
                    del station.running[job]
            except Exception as error:
                # The engine's state is unknown now, so the next request loads a fresh one.
                del self._stations[name]
                for ticket in [*station.running.values(), *station.waiting]:
                    ticket.future.set_exception(error)

    def pour(self, requests: Iterable[Request]) -> Iterator[Future[Review]]:
        """Writes many side by side, and yields each one, finished, in the order given."""
        pending: deque[Future[Review]] = deque()
        for request in requests:
            pending.append(Future())
            self.submit(request, pending[-1])
            if len(pending) == _READ_AHEAD:
                yield self._wait_for(pending.popleft())
        yield from map(self._wait_for, pending)

    def _wait_for(self, future: Future[Review]) -> Future[Review]:
        while not future.done():
            self.step()
        return future

    def _admit(self, station: _Station, ticket: _Ticket) -> None:
        job = Job(ticket.resolved, ticket.seeds.getrandbits(63))
        ticket.started = ticket.started or time.perf_counter()
        ticket.rounds += 1
        try:
            station.engine.start(job)
        except Exception as error:
            ticket.future.set_exception(error)
        else:
            station.running[job] = ticket

    def _release(self, station: _Station, ticket: _Ticket, drafts: list[Draft]) -> None:
        if limit := ticket.resolved.longest:
            drafts = [replace(draft, text=shortened(draft.text, limit)) for draft in drafts]
        kind, liking = ENGINES[ticket.engine], self._tastes[ticket.resolved.sentiment].liking
        ranked = sorted(
            [*drafts, *ticket.reserve],
            key=lambda d: (not d.off_mood, d.merit + kind.taste_weight * liking(d.text)),
            reverse=True,
        )
        good = (d for d in ranked if not kind.writes_reviews or self._passes(d, ticket.resolved))
        best = next(good, None)
        if best and not (best.off_mood and ticket.rounds < _ROUNDS_FOR_MOOD):
            ticket.future.set_result(self._review(ticket, best))
        elif ticket.rounds < kind.rounds:
            ticket.reserve = [best] if best else []
            station.waiting.appendleft(ticket)
        else:
            reason = "No draft was good enough to pour. Try again, or ask for a little less."
            ticket.future.set_exception(SommelierError(reason))

    def _passes(self, draft: Draft, resolved: ResolvedRequest) -> bool:
        passes = not any(self._guards.faults(draft.text.replace("\n", " "), resolved))
        self.checked[passes] += 1
        return passes

    def _review(self, ticket: _Ticket, draft: Draft) -> Review:
        score = ticket.resolved.score if draft.score is None else draft.score
        return Review(
            text=as_title(draft.text) if ticket.resolved.longest else draft.text,
            variety=ticket.resolved.subject if draft.subject is None else draft.subject,
            family=ticket.resolved.family if draft.score is None else None,
            sentiment=self.model.lexicon.scale.sentiment(score),
            points=score,
            engine=ticket.engine,
            model=self.model.version,
            seed=ticket.request.seed,
            options=asdict(self._loaded.options),
            tokens=draft.tokens,
            steered_tokens=draft.steered_tokens,
            seconds=round(time.perf_counter() - ticket.started, 4),
            notice=STAND_IN_NOTICE if ticket.engine != ticket.request.answered_by else None,
        )
