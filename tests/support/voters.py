"""Simulated crowds, whose reviews and votes go into a real database."""

import asyncio
import random
import uuid

from bot.chat.messages import Command, Post
from bot.config import Settings
from bot.delivery.jobs import Job
from bot.store.database import open_database
from bot.store.people import open_pseudonyms
from bot.store.queue import Queue
from bot.store.votes import Votes
from generation.artifacts.folder import HOUSE, ModelFolder
from generation.request.results import Review
from generation.request.tasks import make_request
from training.evaluation.synthetic import read_synthetic


def house_reviews(count, seed):
    """Some of the synthetic reviews that come with the house model."""
    house = ModelFolder(HOUSE)
    rows = read_synthetic(house).sample(count, random_state=seed)
    return [
        Review(
            **{"text": row.text, "variety": row.subject, "points": row.score, "tokens": 0},
            family=house.lexicon.subjects[row.subject].family,
            sentiment=house.lexicon.scale.sentiment(row.score),
            engine="gpt2",
        )
        for row in rows.itertuples()
    ]


def crowd_with(likes, voters=3, seen=0.6, dislikes=False, flipped=0.0, seed=0):
    """Each voter reads a share of the reviews. Returns what gives a text its votes."""
    rng = random.Random(seed)

    def votes(text):
        opinions = {
            f"voter{n}": likes(text) != (rng.random() < flipped)
            for n in range(voters)
            if rng.random() < seen
        }
        return {voter: 1 if up else -1 for voter, up in opinions.items() if up or dislikes}

    return votes


async def store_rated(home, reviews, votes_on, platform="discord", workspace="500", **typed):
    async with open_database(Settings().model_copy(update={"home": home})) as database:
        people = await open_pseudonyms(database, home)
        queue, votes = Queue(database, people), Votes(database, people)

        async def store(review, cast):
            post = Post("1", uuid.uuid4().hex)
            command = Command(platform, post.message, workspace, post.channel, "asker", "", {})
            job = Job(make_request(**typed), review.model)
            (delivery,) = await queue.add(command, [[job]], "review")
            (job,) = delivery.jobs
            await queue.record_result(job, review)
            await queue.finish(delivery, "delivered")
            await asyncio.gather(*(votes.press(platform, job.id, *vote) for vote in cast.items()))

        await asyncio.gather(*(store(review, votes_on(review.text)) for review in reviews))
