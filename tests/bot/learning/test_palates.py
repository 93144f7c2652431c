"""Palates, from thumbs in a real database to the taste that the worker is sent."""

import asyncio
import json
import random

import pytest

from bot.learning.feedback import gather_in
from bot.learning.palates import Palates
from bot.store import palates as stored
from bot.store.erasure import forget_person
from bot.store.facts import set_fact
from bot.worker.fitter import fit
from bot.worker.fitting import PalateFitting
from generation.artifacts.folder import ModelStore
from generation.errors import SommelierError
from generation.request.feedback import Feedback, Palate
from tests.support.embedded import room_in, settings_for
from tests.support.home import eventually, query
from tests.support.voters import house_reviews, store_rated

HERE = "discord", "T1"
REVIEWS = house_reviews(100, seed=0)


def liking(word, *voters):
    return lambda text: dict.fromkeys(voters or "abc", 1) if word in text.lower() else {}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return folder, ModelStore(folder).house_version


@pytest.fixture
async def room(tmp_path, models):
    """In Discord. `sent` has the requests that reached the worker."""
    async with room_in(tmp_path, platform="discord") as room:
        worker, room.sent, room.home = room.bot.worker, [], tmp_path
        write = worker.write

        async def recorded(model, request):
            room.sent.append(request)
            return await write(model, request)

        async def fit_here(feedback):
            return fit(feedback.model_copy(update={"model": models[1]}), models[0])

        worker.write, worker.fit_palate = recorded, fit_here
        yield room


async def learned(room, place=HERE):
    """The favourite words, once every vote has been read."""
    while await room.bot.palates.fit_next():
        pass
    return await favourites(room, place)


async def favourites(room, place=HERE):
    palate, _ = await stored.palate_of(room.bot.database, place)
    return set(palate.taste.favourites) if palate and palate.taste else set()


async def pour(room, text, times):
    """The tastes that went with them."""
    for _ in range(times):
        await room.say(text, user=f"U{len(room.sent)}")
    return [request.taste for request in room.sent[-times:]]


async def test_each_workspace_leans_its_own_way_and_no_request_keeps_the_palate(room):
    await store_rated(room.home, REVIEWS, liking("cherry"), *HERE)
    await store_rated(room.home, REVIEWS, liking("spice"), "discord", "T2")
    assert await learned(room) == {"cherry"}
    assert "spice" in (other := await favourites(room, ("discord", "T2"))) and "cherry" not in other
    assert "people like “cherry”" in (await room.say("palate"))[0]

    random.seed(0)
    tastes = await pour(room, "merlot", 30)
    assert 1 <= tastes.count(None) <= 7
    assert all(set(taste.favourites) == {"cherry"} for taste in tastes if taste)
    marked = ["palate" in reply.footer for reply in room.shown.values()]
    assert marked == [taste is not None for taste in tastes]
    rows = query(room.home, "SELECT request FROM requests")
    assert not any("taste" in json.loads(row["request"]) for row in rows)
    for asked in ("merlot without cherry", "merlot less fruity", "merlot with fig", "poem merlot"):
        assert await pour(room, asked, 3) == [None] * 3


@pytest.mark.parametrize("busiest", ["zealot", "others"])
async def test_neither_chance_nor_one_voter_makes_a_palate(room, busiest):
    rng, share = random.Random(0), 0.1 if busiest == "zealot" else 0.4

    def votes(text):
        others = {voter: rng.choice([1, -1]) for voter in "ab" if rng.random() < share}
        return others | liking("cherry", "zealot")(text)

    await store_rated(room.home, REVIEWS, votes, *HERE)
    assert await learned(room) == set()
    assert (await room.say("palate"))[0].startswith("No palate yet")


async def test_one_voter_cannot_add_a_liking_to_everyones(room):
    everyone, zealot = liking("spice"), liking("cherry", "a")
    await store_rated(room.home, REVIEWS, lambda text: everyone(text) | zealot(text), *HERE)
    assert "spice" in (words := await learned(room)) and "cherry" not in words


async def test_what_is_taken_back_is_unlearned_at_once_even_in_mid_fit(room):
    await store_rated(room.home, REVIEWS, liking("cherry", "UANNE", "UBOB", "UCY"), *HERE)
    assert await learned(room) == {"cherry"}
    await room.say("forget-me", "UCY")
    assert await favourites(room) == set()
    assert await learned(room) == {"cherry"}

    await stored.void(room.bot.database, HERE)
    fit_here = room.bot.worker.fit_palate

    async def overtaken(feedback):
        await forget_person(room.bot.database, room.bot.people.of("discord", "UBOB"))
        return await fit_here(feedback)

    room.bot.worker.fit_palate = overtaken
    await room.bot.palates.fit_next()
    assert await favourites(room) == await learned(room) == set()
    assert "votes from 1 more person" in (await room.say("palate"))[0]


async def test_admins_switch_and_reset_it_and_it_goes_with_the_workspace(no_grace, room):
    await store_rated(room.home, REVIEWS, liking("cherry"), *HERE)
    for command in ("palate off", "palate reset", "palate on"):
        assert "for the admins" in (await room.say(command))[0]
    assert await learned(room) == {"cherry"}
    room.is_admin = True
    await room.say("palate off")
    assert await favourites(room) == await learned(room) == set()
    await room.say("palate on")
    assert await learned(room) == {"cherry"}
    await room.say("palate reset")
    assert await learned(room) == set()
    await store_rated(room.home, REVIEWS, liking("spice"), *HERE)
    assert "spice" in (words := await learned(room)) and "cherry" not in words
    await room.bot.workspaces.uninstalled(*HERE)
    assert query(room.home, "SELECT * FROM palates") == []


async def test_slack_needs_the_operators_yes(room):
    room.name, place = "slack", ("slack", "T1")
    await set_fact(room.bot.database, "slack home", "T1")
    for workspace in ("T1", "T2"):
        await store_rated(room.home, REVIEWS, liking("cherry"), "slack", workspace)
    assert await learned(room, place) == set()
    assert "takes a yes" in (await room.say("palate"))[0]
    room.is_admin = True
    await room.say("palate")
    await room.press(room.private[-1], "Use Slack votes")
    assert await learned(room, place) == {"cherry"}
    assert await favourites(room, ("slack", "T2")) == set()

    refused = settings_for(room.home, SOMMELIER_SLACK__TRAIN_ON_VOTES="false")
    restarted = asyncio.create_task(Palates(refused, room.bot.database, room.bot.worker).keep_up())
    await eventually(lambda: not query(room.home, "SELECT * FROM palates WHERE palate NOT NULL"))
    restarted.cancel()


async def test_a_reinstall_on_slack_brings_the_palate_back_without_a_new_vote(room):
    bot, place = room.bot, ("slack", "T1")
    await set_fact(bot.database, "slack home", "T1")
    await bot.retraining.slack.answer(True)
    await store_rated(room.home, REVIEWS, liking("cherry"), *place)
    assert await learned(room, place) == {"cherry"}
    await bot.workspaces.uninstalled(*place)
    await bot.palates.follow_consent()  # as at the next start, before Slack has answered
    assert await learned(room, place) == set()
    await set_fact(bot.database, "slack home", "T1")
    await bot.workspaces.installed("slack", "a new token", ["T1"])
    await bot.palates.follow_consent()
    assert await learned(room, place) == {"cherry"}


async def test_the_fitting_process_is_replaced_after_a_failure(room, models):
    await store_rated(room.home, REVIEWS, liking("cherry"), *HERE)
    reviews = (await gather_in(room.bot.database, HERE, 0)).reviews
    fitting = PalateFitting(models[0])
    try:
        with pytest.raises(SommelierError, match="could not be fitted"):
            await fitting.fit(Feedback(model="gone", reviews=reviews))
        answer = await fitting.fit(Feedback(model=models[1], reviews=reviews))
    finally:
        fitting.close()
    assert set(Palate.model_validate_json(answer).taste.favourites) == {"cherry"}
