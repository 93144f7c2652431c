import json
import subprocess

from tests.support.home import SOMMELIER


def test_a_billion_requests_begin_at_once(home, tmp_path):
    (file := tmp_path / "requests").write_text("merlot markov\n" * 10_000)
    command = [*SOMMELIER, "pour", "--requests", file, "--count", "100000", "--seed", "7", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as pouring:
        try:
            seeds = [json.loads(pouring.stdout.readline())["seed"] for _ in range(1030)]
        finally:
            pouring.kill()
    assert seeds == list(range(7, 1037))
