from bot.config import Settings
from bot.store.database import open_database
from bot.store.models import ActiveModel, active_models


def home_at(folder):
    folder.mkdir()
    return Settings().model_copy(update={"home": folder})


async def test_a_database_that_a_question_mark_put_outside_its_home_is_brought_in(tmp_path):
    async with open_database(home_at(tmp_path / "plain")) as database:
        await ActiveModel(database, "wine").activate("wine-1", "test")
    (tmp_path / "plain" / "sommelier.db").rename(tmp_path / "why")
    async with open_database(home_at(tmp_path / "why?not")) as database:
        assert await active_models(database) == {"wine": "wine-1"}
    assert not (tmp_path / "why").exists()


async def test_another_file_at_that_place_is_left_alone(tmp_path):
    (tmp_path / "why").write_text("My own notes. " * 20)
    async with open_database(home_at(tmp_path / "why?not")) as database:
        assert await active_models(database) == {}
    assert (tmp_path / "why").read_text() == "My own notes. " * 20
