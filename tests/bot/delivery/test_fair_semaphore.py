import asyncio

from hypothesis import given
from hypothesis import strategies as st

from bot.delivery.fair_semaphore import FairSemaphore


async def served(arrivals, cancelled=()):
    """With the one place taken at first. Returns the order of service, and each promised place."""
    semaphore, order, places, tasks = FairSemaphore(1), [], [], []

    async def wait(number, workspace):
        places.append(semaphore.place(workspace))
        async with semaphore.acquire(workspace):
            order.append(number)
            await asyncio.sleep(0)

    assert semaphore.place("a") == 0
    async with semaphore.acquire("first"):
        tasks = [asyncio.create_task(wait(*arrival)) for arrival in enumerate(arrivals)]
        await asyncio.sleep(0)
        for number in cancelled:
            tasks[number].cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert semaphore.place("a") == 0
    return order, places


async def test_a_busy_workspace_does_not_hold_up_a_quiet_one():
    assert (await served("aaaabbc"))[0] == [0, 4, 6, 1, 5, 2, 3]


async def test_one_that_gives_up_frees_its_turn():
    assert (await served("aab", cancelled=[0, 2]))[0] == [1]


@given(st.text("abc", min_size=1, max_size=12))
def test_the_last_to_come_is_served_in_the_place_that_it_was_told(arrivals):
    order, places = asyncio.run(served(arrivals))
    assert order.index(len(arrivals) - 1) + 1 == places[-1]
