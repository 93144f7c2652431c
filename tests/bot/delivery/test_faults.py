import psutil
import pytest

from tests.support.crowd import Crowd
from tests.support.discord import FakeDiscord
from tests.support.faults import FAULTS
from tests.support.slack import FakeSlack


@pytest.mark.parametrize("fault", FAULTS)
async def test_nothing_is_lost_or_doubled(home, fault):
    if fault == "full disk" and not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("only Linux can limit another process's files")
    async with FakeSlack() as slack, FakeDiscord() as discord:
        crowd = Crowd(home, slack, discord)
        count = await FAULTS[fault](crowd, 3 if fault == "kill -9" else 1)
    print((home / "log").read_text())
    assert count["answered"] >= 8
    assert count["failed"] == ("crashes" in fault)
    assert not any(count[n] for n in ("unfinished", "unanswered", "posted twice", "wrong totals"))
