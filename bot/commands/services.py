"""The parts of a running bot that commands and adapters may use."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.commands.limits import Pace
from bot.commands.parsers import Parsers
from bot.commands.retrain_progress import RetrainProgress
from bot.config import Access, Limits
from bot.delivery.dispatch import Dispatcher
from bot.games.host import RoundHost
from bot.learning.palates import Palates
from bot.learning.retraining import Retraining
from bot.store.batching import Batched
from bot.store.duels import Pick, Picked
from bot.store.people import Pseudonyms
from bot.store.queue import Queue
from bot.store.votes import Votes
from bot.worker.client import WorkerClient
from bot.workspaces.directory import Workspaces

if TYPE_CHECKING:
    from bot.commands.registry import Registry


@dataclass(frozen=True, kw_only=True)
class Services:
    registry: Registry
    access: Access
    limits: Limits | None
    """None in the console."""
    database: AsyncEngine
    people: Pseudonyms
    queue: Queue
    votes: Votes
    workspaces: Workspaces
    worker: WorkerClient
    parsers: Parsers
    dispatcher: Dispatcher
    rounds: RoundHost
    picks: Batched[Pick, Picked | None]
    """Records a vote in a duel."""
    palates: Palates
    retraining: Retraining
    retrain_progress: RetrainProgress
    pace: Pace = field(default_factory=Pace)
