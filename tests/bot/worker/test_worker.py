import pytest
from aiohttp.test_utils import TestServer

from bot.config import load_settings
from bot.worker.client import WorkerClient
from bot.worker.server import worker_app
from generation.errors import SommelierError
from generation.request.tasks import make_request


@pytest.fixture
async def connect(home, monkeypatch):
    monkeypatch.setenv("SOMMELIER_WORKER__TOKEN", "right")
    clients = []
    async with TestServer(worker_app(load_settings()), host="127.0.0.1") as server:
        yield (
            lambda token: (
                clients.append(WorkerClient(str(server.make_url("/")), token, 60)) or clients[-1]
            )
        )
        for client in clients:
            await client.close()


async def test_the_worker_serves_any_version_by_name(connect, tiny_model):
    client = connect("right")
    assert set((await client.lexicon(tiny_model.version)).subjects) == set(
        tiny_model.lexicon.subjects
    )
    for version in (tiny_model.version, await client.house_model()):
        review = await client.write(version, make_request(subject="Merlot", engine="markov"))
        assert (review.model, review.variety) == (version, "Merlot")
    with pytest.raises(SommelierError, match="no model wine-0"):
        await client.write("wine-0", make_request())


async def test_a_file_damaged_under_a_running_worker_is_named(connect, home, tiny_model):
    client, chain = connect("right"), home / "models" / tiny_model.version / "markov.safetensors"
    with pytest.raises(SommelierError, match="has not been trained"):  # the model is now loaded
        await client.write(tiny_model.version, make_request(engine="lstm"))
    chain.write_bytes(chain.read_bytes()[:100])
    with pytest.raises(SommelierError, match=f"{chain} is damaged"):
        await client.write(tiny_model.version, make_request(engine="markov"))
    assert f"{chain} is damaged" in (await client.models())[tiny_model.version]


async def test_a_wrong_token_gets_nothing(connect):
    with pytest.raises(SommelierError, match="refused the token"):
        await connect("wrong").house_model()


def test_a_worker_will_not_start_without_a_token():
    with pytest.raises(SommelierError, match="SOMMELIER_WORKER__TOKEN"):
        worker_app(load_settings())
