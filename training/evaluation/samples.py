"""Has a model write about all that it knows, for synthetic reviews and for measuring."""

import random
from collections.abc import Sequence

from generation.artifacts.catalogue import SENTIMENTS, Catalogue, Sentiment
from generation.errors import SommelierError
from generation.request.results import Review
from generation.request.tasks import ReviewRequest, Wine
from generation.writer.writer import Writer
from training.core.progress import Progress, tracked


def spread_of_requests(
    catalogue: Catalogue,
    count: int,
    seed: int = 0,
    moods: Sequence[Sentiment] = SENTIMENTS,
    engine: str = "gpt2",
) -> list[ReviewRequest]:
    """The moods in turn, over common and rare subjects."""
    rng = random.Random(seed)
    weights = [subject.rows**0.6 for subject in catalogue.subjects.values()]
    return [
        ReviewRequest(
            wine=Wine(subject=subject),
            sentiment=moods[n % len(moods)],
            engine=engine,
            seed=rng.getrandbits(31),
        )
        for n, subject in enumerate(rng.choices(list(catalogue.subjects), weights, k=count))
    ]


def write_all(
    writer: Writer, requests: Sequence[ReviewRequest], stage: str, progress: Progress
) -> list[Review | None]:
    """None stands for a request whose every draft failed the guards."""
    reviews: list[Review | None] = []
    for future in tracked(writer.pour(requests), len(requests), stage, progress):
        try:
            review = future.result()
        except SommelierError:
            reviews.append(None)
            continue
        if review.notice:
            raise SommelierError("GPT-2 could not be loaded, and no other engine may stand in.")
        reviews.append(review)
    return reviews
