"""`deploy/ray.yaml` on a local Ray cluster: both replicas work, a kill loses nothing, and a new
model reaches both. It needs the `ray` extra.

    python -m benchmarks.cluster
"""

import asyncio
import os
import secrets
import signal
import tempfile
from pathlib import Path
from typing import Any

import aiohttp
import ray
import yaml
from huggingface_hub.constants import HF_HOME
from ray import serve

from bot.cli.shared import print_rows
from bot.worker.client import WorkerClient
from bot.worker.cluster import Worker
from generation.artifacts.folder import ModelStore
from generation.request.tasks import ReviewRequest

_SETTINGS = yaml.safe_load((Path(__file__).parents[1] / "deploy" / "ray.yaml").read_bytes())
_URL = "http://{host}:{port}".format(**_SETTINGS["http_options"])
_REQUESTS = 24


async def _replicas(token: str) -> dict[int, dict[str, int]]:
    """What each has taken, by its process. Waits until two answer."""
    found: dict[int, dict[str, int]] = {}
    async with (
        asyncio.timeout(120),
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as web,
    ):
        while len(found) < 2:
            async with web.get(f"{_URL}/health") as response:
                if response.ok:
                    health = await response.json()
                    found[health["process"]] = health["taken"]
            await asyncio.sleep(0.1)
    return found


async def _trial(home: Path, token: str) -> list[dict[str, Any]]:
    worker, table = WorkerClient(_URL, token, 600), []

    async def pour(step: str, model: str, victim: int | None = None) -> dict[int, dict[str, int]]:
        calls = [
            asyncio.create_task(worker.write(model, ReviewRequest())) for _ in range(_REQUESTS)
        ]
        if victim:
            await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
            os.kill(victim, signal.SIGKILL)
        reviews = await asyncio.gather(*calls)
        replicas = await _replicas(token)
        answered = sum(review.model == model and review.engine == "gpt2" for review in reviews)
        taken = ", ".join(str(models.get(model, 0)) for models in replicas.values())
        table.append(
            {"step": step, "asked": _REQUESTS, "answered": answered, "taken by each": taken}
        )
        return replicas

    house = await worker.house_model()
    replicas = await pour("two replicas", house)
    await pour("one is killed", house, victim=next(iter(replicas)))
    # As a retrain ends: a new folder appears on the shared storage, and requests begin to name it.
    model_store = ModelStore(home / "models")
    await pour("a new model", model_store.add(model_store.house.path, "wine").version)
    await worker.close()
    return table


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Without this file in its home, Ray asks three clouds' metadata addresses where it runs,
        # even with its usage statistics off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        token = secrets.token_urlsafe()
        os.environ |= {"HOME": folder, "HF_HOME": HF_HOME, "RAY_USAGE_STATS_ENABLED": "0"}
        os.environ |= {"SOMMELIER_HOME": folder, "SOMMELIER_WORKER__TOKEN": token}
        ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
        try:
            serve.start(http_options=_SETTINGS["http_options"])
            serve.run(
                serve.deployment(Worker, **_SETTINGS["applications"][0]["deployments"][0]).bind()
            )
            print_rows(asyncio.run(_trial(Path(folder), token)), as_json=False)
        finally:
            ray.shutdown()


if __name__ == "__main__":
    main()
