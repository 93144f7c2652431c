"""Which votes may train, and what they weigh."""

import csv
import io

import pytest

from bot.config import Access, load_settings
from bot.learning.feedback import gather
from bot.store.database import open_database
from bot.store.facts import set_fact
from bot.workspaces.slack_consent import SlackConsent
from tests.support.home import json_lines, sommelier
from tests.support.voters import store_rated


async def gathered(slack_workspace=None, since=0, **changes):
    settings = load_settings().model_copy(update=changes)
    async with open_database(settings) as database:
        if slack_workspace:
            await set_fact(database, "slack home", slack_workspace)
            await SlackConsent(settings, database).answer(True)
        return await gather(settings, database, since)


def in_turn(*voters):
    turns = iter(voters)
    return lambda _: {voter: 1} if (voter := next(turns, None)) else {}


@pytest.mark.parametrize("abc", [(10, 10, 10), (20, 6, 4), (28, 1, 1)])
async def test_three_people_and_thirty_likes_are_enough_however_uneven(home, tiny_reviews, abc):
    await store_rated(
        home, tiny_reviews[:100], in_turn(*"a" * abc[0], *"b" * abc[1], *"c" * abc[2])
    )
    assert (await gathered()).liked == 30
    assert (await gathered()).shortfall() is None
    assert "20 more reviews" in (await gathered(since=2e9)).shortfall()


@pytest.mark.parametrize(
    ("platform", "needed"), [("discord", "votes from 2 more people"), ("console", None)]
)
async def test_one_voter_is_enough_only_at_the_console(home, tiny_reviews, platform, needed):
    await store_rated(home, tiny_reviews[:50], in_turn(*"a" * 25), platform)
    assert (await gathered()).shortfall() == needed


async def test_nobody_outweighs_the_next_two(home, tiny_reviews):
    crowd = in_turn(*"abc" * 10)
    await store_rated(home, tiny_reviews[:200], lambda text: crowd(text) | {"zealot": -1})
    feedback = await gathered()
    assert feedback.liked == 30
    assert sorted({(round(r.votes, 2), r.votes_of_the_rest) for r in feedback.reviews}) == [
        (-0.1, 0),
        (0.9, 1),
    ]


async def test_a_huge_workspace_is_capped(home, tiny_reviews):
    await store_rated(home, tiny_reviews[:100], lambda _: dict.fromkeys("abcd", 1), workspace="1")
    await store_rated(home, tiny_reviews[100:110], lambda _: {"e": 1}, workspace="2")
    assert {review.weight for review in (await gathered()).reviews} == {0.5, 1}


async def test_typed_text_silent_workspaces_and_others_slack_never_train(home, tiny_reviews):
    up = lambda _: {"a": 1}  # noqa: E731
    await store_rated(home, tiny_reviews[:1], up)
    await store_rated(home, tiny_reviews[1:2], up, "slack", "THOME")
    await store_rated(home, tiny_reviews[2:3], up, "slack", "TOTHER")
    await store_rated(home, tiny_reviews[3:4], up, opening="Typed")
    await store_rated(home, tiny_reviews[4:5], lambda _: {}, workspace="silent")
    texts = [review.text for review in tiny_reviews]
    assert [review.text for review in (await gathered()).reviews] == texts[:1]
    (row,) = json_lines(sommelier("export", "--format", "kto"))
    assert (row["completion"], row["label"], row["prompt"][-1]) == (f" {texts[0]}", True, ":")
    assert {review.text for review in (await gathered("THOME")).reviews} == set(texts[:2])


async def test_kto_tells_unvoted_from_disliked(home, tiny_reviews):
    for review, cast in zip(tiny_reviews, [{"a": -1}, {"a": 1, "b": -1}, {}], strict=False):
        await store_rated(home, [review], lambda _, cast=cast: cast)
    rows = json_lines(sommelier("export", "--format", "kto"))
    found = {(row["label"], row["voted"], row["votes"]) for row in rows}
    assert found == {(False, True, -1), (False, True, 0), (False, False, 0)}


async def test_a_blocked_persons_older_votes_do_not_train(home, tiny_reviews):
    await store_rated(home, tiny_reviews[:30], in_turn(*"abc" * 5, *["troll"] * 15))
    assert (await gathered()).liked == 30
    without = await gathered(access=Access(blocked_users={"troll"}))
    assert (without.liked, without.voters) == (15, 3)
    (home / "bot.toml").write_text("[access]\nblocked_users = ['troll']")
    assert sum(row["up"] for row in json_lines(sommelier("export"))) == 15


async def test_csv_is_safe_in_a_spreadsheet(home, tiny_reviews):
    texts = ["=1+1", " @SUM(A1)", "-2", 'Rosé;=cmd|"x", and\nmore', "Full-bodied, a+b."]
    await store_rated(
        home, [tiny_reviews[0].model_copy(update={"text": t}) for t in texts], lambda _: {}
    )
    rows = list(csv.DictReader(io.StringIO(sommelier("export", "--format", "csv").stdout[1:])))
    safe = ["'=1+1", "' @SUM(A1)", "'-2", 'Rosé;\'=cmd|"x", and\nmore', texts[-1]]
    assert [row["text"] for row in rows] == safe


async def test_an_empty_console_asks_for_likes_and_not_for_people(home):
    assert (await gathered()).shortfall("console") == "a 👍 on 20 more reviews"
