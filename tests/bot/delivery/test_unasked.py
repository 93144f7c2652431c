"""Posts that no command asked for."""

from bot.chat.messages import Reply
from bot.commands import review_post
from bot.commands.pour import job_for
from bot.commands.registry import COMMANDS, Registry
from bot.commands.spec import CommandSpec
from bot.delivery.jobs import Layout, Unasked
from bot.store.intake import queue_unasked
from tests.support.embedded import room_in

NOTICE = Layout("notice", lambda *_: Reply("…"), lambda post, _: Reply(post.content["text"]))
REGISTRY = Registry([*COMMANDS, CommandSpec("notice", None, layouts=[NOTICE])])


async def queued(room, *posts):
    async with room.bot.database.begin() as connection:
        return await queue_unasked(connection, posts)


def notice(key, text="Hello"):
    return Unasked("slack", "T1", "C1", key, NOTICE, content={"text": text})


async def test_each_goes_out_once_across_restarts(tmp_path):
    async with room_in(tmp_path, REGISTRY) as room:
        jobs = [await job_for(room.bot, "merlot")]
        await queued(room, notice("a"), Unasked("slack", "T1", "C1", "b", review_post.LAYOUT, jobs))
    async with room_in(tmp_path, REGISTRY) as room:
        room.bot.dispatcher.send(await queued(room, notice("a"), notice("c", "Again")))
        await room.bot.dispatcher.drain()
        assert sorted(reply.body[:4] for reply in room.shown.values()) == ["Agai", "Hell", "ripe"]
    async with room_in(tmp_path, REGISTRY) as room:
        await room.bot.dispatcher.drain()
        assert not room.shown


async def test_a_channel_that_refuses_one_is_reported(tmp_path):
    lost = []

    async def refuse(to, reply):
        return None

    async def hear(delivery, why):
        lost.append(delivery.channel)

    async with room_in(tmp_path, REGISTRY) as room:
        room.hold_place = refuse
        room.bot.dispatcher.on_lost.append(hear)
        room.bot.dispatcher.send(await queued(room, notice("a")))
        await room.bot.dispatcher.drain()
        assert lost == ["C1"]
        assert not await room.bot.queue.unfinished("slack")
