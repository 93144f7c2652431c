"""Simulated crowds, whose reviews and votes go into a real database."""

import asyncio
import random
import uuid

from bot.chat.messages import Command, Post
from bot.config import Settings
from bot.store.database import open_database
from bot.store.people import Pseudonyms
from bot.store.queue import Queue
from bot.store.votes import Votes
from generation.request.tasks import make_request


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
        people = Pseudonyms(home)
        queue, votes = Queue(database, people, None), Votes(database, people)

        async def store(review, cast):
            post = Post("1", uuid.uuid4().hex)
            command = Command(platform, post.message, workspace, post.channel, "asker", "", {})
            (order,) = await queue.add(command, [make_request(**typed)], review.model)
            await queue.record_review(order, review)
            await queue.finish(order.id, "delivered")
            await asyncio.gather(*(votes.press(platform, order.id, *vote) for vote in cast.items()))

        await asyncio.gather(*(store(review, votes_on(review.text)) for review in reviews))
