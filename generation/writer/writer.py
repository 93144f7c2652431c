"""Serves one model version: admit requests, step the engines, release the best drafts."""

import random
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from typing import Any, overload

from generation.artifacts.folder import ModelFolder
from generation.artifacts.taste import Taste
from generation.dials.turning import as_keywords, unmet
from generation.engines.loaded import LoadedModel
from generation.engines.protocol import Answerer, Draft, Engine, Job, Unavailable
from generation.engines.registry import ENGINES, engine_for
from generation.engines.spec import EngineSpec
from generation.errors import DeviceLost, SommelierError
from generation.guards.abuse import REFUSAL, is_abusive
from generation.options import Options
from generation.request.resolved import ResolvedRequest
from generation.request.results import Result, Review
from generation.request.tasks import NoteRequest, PoemRequest, ProseRequest, Request
from generation.text.headlines import as_title
from generation.wine.naming import with_label
from generation.writer.picking import Picker
from generation.writer.resolve import resolve_with_model

_ROUNDS_FOR_MOOD = 3
_ROUNDS_FOR_FAITHFUL = 2
_READ_AHEAD = 256


@dataclass
class _Pending:
    """A request that has yet to get a good draft."""

    request: ProseRequest | PoemRequest
    resolved: ResolvedRequest
    taste: Taste
    notice: str | None
    seeds: random.Random
    future: Future[Result]
    rounds: int = 0
    started: float = 0.0
    reserve: list[Draft] = field(default_factory=list)


@dataclass
class _Lane:
    """One engine, and the requests that are with it."""

    spec: EngineSpec
    engine: Engine
    waiting: deque[_Pending] = field(default_factory=deque)
    running: dict[Job, _Pending] = field(default_factory=dict)


class Writer:
    """Not thread-safe: one thread calls `submit` and `step`."""

    def __init__(self, model: ModelFolder, options: Options | None = None) -> None:
        self.model = model
        self._loaded = LoadedModel(model, options or Options())
        self._picker, self._taste = Picker(model), Taste.load(model.path)
        self.checked = self._picker.checked
        self._options = asdict(self._loaded.options)
        self._lanes: dict[str, _Lane] = {}
        self._answerers: dict[str, Answerer] = {}

    @property
    def runtime(self) -> str | None:
        return self._loaded.runtime

    @property
    def gpt2_failure(self) -> str | None:
        return self._loaded.gpt2_failure

    @property
    def busy(self) -> bool:
        return any(lane.waiting or lane.running for lane in self._lanes.values())

    def submit(self, request: Request, future: Future[Result]) -> None:
        """`future` gets the result, or the reason that there is none, now or in a later `step`."""
        try:
            if is_abusive(request.typed_text):
                raise SommelierError(REFUSAL)
            spec, notice = self.load(engine_for(request).name)
            if answerer := self._answerers.get(spec.name):
                started = time.perf_counter()
                future.set_result(self._signed(answerer.answer(request), spec, request, started))
                return
            assert isinstance(request, NoteRequest)
            resolved, seeds = resolve_with_model(request, self._loaded), random.Random(request.seed)
            if resolved.only and "only" not in spec.follows:
                raise SommelierError(f"A faithful note needs GPT-2: {spec.title} cannot write one.")
            pending = _Pending(
                request, resolved, request.taste or self._taste, notice, seeds, future
            )
            self._lanes[spec.name].waiting.append(pending)
        except Exception as error:
            _fail(error, future)

    def load(self, name: str) -> tuple[EngineSpec, str | None]:
        """Makes an engine ready. Returns the one that will answer, and why if it is another."""
        spec = ENGINES[name]
        if name not in self._lanes and name not in self._answerers:
            try:
                engine = self._loaded.engine(spec)
            except Unavailable as reason:
                if not spec.stand_in:
                    raise
                stand_in, _ = self.load(spec.stand_in)
                return stand_in, f"{reason}, so {stand_in.title} wrote this one."
            if isinstance(engine, Answerer):
                self._answerers[name] = engine
            else:
                self._lanes[name] = _Lane(spec, engine)
        return spec, None

    def step(self) -> None:
        for name, lane in list(self._lanes.items()):
            while lane.waiting and lane.engine.has_room:
                self._admit(lane, lane.waiting.popleft())
            try:
                for job, drafts in (lane.engine.step() if lane.running else {}).items():
                    self._release(lane, lane.running[job], drafts)
                    del lane.running[job]
            except Exception as error:
                # The engine's state is unknown now, so the next request loads a fresh one.
                del self._lanes[name]
                _fail(error, *(p.future for p in [*lane.running.values(), *lane.waiting]))

    @overload
    def pour(self, requests: Iterable[NoteRequest]) -> Iterator[Future[Review]]: ...
    @overload
    def pour(self, requests: Iterable[Request]) -> Iterator[Future[Result]]: ...
    def pour(self, requests: Iterable[Any]) -> Iterator[Future[Any]]:
        """Writes many side by side, and yields each one, finished, in the order given."""
        futures: deque[Future[Result]] = deque()
        for request in requests:
            futures.append(Future())
            self.submit(request, futures[-1])
            if len(futures) == _READ_AHEAD:
                yield self._wait_for(futures.popleft())
        yield from map(self._wait_for, futures)

    def _wait_for(self, future: Future[Result]) -> Future[Result]:
        while not future.done():
            self.step()
        return future

    def _admit(self, lane: _Lane, pending: _Pending) -> None:
        seed = pending.seeds.getrandbits(63)
        request, resolved = pending.request, pending.resolved
        if "bags" not in lane.spec.follows:
            resolved = as_keywords(resolved, seed)
        job = Job(resolved, seed, pending.taste, request.strength, trace=request.trace)
        pending.started = pending.started or time.perf_counter()
        pending.rounds += 1
        try:
            lane.engine.start(job)
        except Exception as error:
            _fail(error, pending.future)
        else:
            lane.running[job] = pending

    def _release(self, lane: _Lane, pending: _Pending, drafts: list[Draft]) -> None:
        best = self._picker.best(
            [*drafts, *pending.reserve], pending.resolved, pending.taste, lane.spec.taste_weight
        )
        fewest = _ROUNDS_FOR_FAITHFUL if pending.resolved.only else 1
        if best and pending.rounds >= (_ROUNDS_FOR_MOOD if best.off_mood else fewest):
            review = _review(pending, best, lane.spec)
            pending.future.set_result(
                self._signed(review, lane.spec, pending.request, pending.started)
            )
        elif pending.rounds < lane.spec.rounds:
            pending.reserve = [best] if best else []
            lane.waiting.appendleft(pending)
        else:
            reason = "No draft was good enough to pour. Try again, or ask for a little less."
            pending.future.set_exception(SommelierError(reason))

    def _signed(self, result: Result, spec: EngineSpec, request: Any, started: float) -> Result:
        provenance = {
            "engine": spec.name,
            "model": self.model.version,
            "seed": request.seed,
            "options": dict(self._options),
            "seconds": round(time.perf_counter() - started, 4),
        }
        return result.model_copy(update=provenance)


def _fail(error: Exception, *futures: Future[Result]) -> None:
    """Raises DeviceLost instead where no later request could succeed either."""
    if "generation.engines.devices" in sys.modules:  # or else no GPU is in use
        from generation.engines.devices import is_fatal

        if is_fatal(error):
            raise DeviceLost(f"The GPU has failed: {str(error).splitlines()[0]}.") from error
    for future in futures:
        future.set_exception(error)


def _review(pending: _Pending, draft: Draft, spec: EngineSpec) -> Review:
    request, resolved, set_aside = pending.request, pending.resolved, []
    if request.author and "author" not in spec.follows:
        resolved = resolved.model_copy(update={"author": None})
        set_aside.append(f"{request.author}'s style, which {spec.title} does not have")
    if request.wine.origin and "origin" not in spec.follows:
        set_aside.append(f"the place, which {spec.title} does not go by")
    for setting in unmet(resolved.dials, draft.text[len(resolved.opening) :]):
        set_aside.append(f"{setting}, which this note does not manage")
    if resolved.only:
        set_aside += [f"{setting}, since the note keeps to a list" for setting in request.dials]
    elif not request.strength:
        set_aside += [f"{setting}, since the strength is 0" for setting in request.dials]
    if request.trace and not draft.trace:
        set_aside.append(f"the trace, which {spec.title} does not leave")
    return Review(
        text=as_title(draft.text) if resolved.longest else _labelled(draft.text, request, resolved),
        variety=resolved.subject,
        family=resolved.family,
        sentiment=resolved.sentiment,
        points=resolved.score,
        resolved=resolved,
        tokens=draft.tokens,
        steered_tokens=draft.steered_tokens,
        notice=pending.notice,
        trace=draft.trace,
        set_aside=tuple(set_aside),
    )


def _labelled(text: str, request: NoteRequest, resolved: ResolvedRequest) -> str:
    """Invented blame is never pinned on a real producer, since a note gets quoted alone."""
    label = " ".join(str(part) for part in (request.wine.vintage, request.producer) if part)
    if not label or resolved.form or resolved.sentiment == "negative":
        return text
    named = with_label(text, label, resolved.subject, len(resolved.opening))
    return named if resolved.limit.holds(named) else text
