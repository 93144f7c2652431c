"""Answers one command in Slack."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from slack_bolt.async_app import AsyncAck

from bot.chat.messages import Attachment, Command, Form, Reply, Unreachable
from bot.chat.slack.api import SlackApi
from bot.chat.slack.blocks import render, render_picture
from bot.chat.slack.installations import Installations
from bot.chat.slack.manifest import remedy
from bot.chat.slack.modals import render_form
from bot.ops.logs import describe

log = logging.getLogger(__name__)

_SECONDS_TO_ASK = 1.5
_SECONDS_FOR_A_FILE = (0.5, 1, 2, 4)  # a response_url can be used five times
_PRIVATE = {"response_type": "ephemeral", "replace_original": False}
_FILE_FOLLOWS = "The file goes to your direct messages with me."


def is_admin_of(user: dict[str, Any], team: str) -> bool:
    """On Enterprise Grid, `team_id` may be absent or another workspace's, and the organisation's
    record of the user lists their workspaces. A guest from outside is admin of none here."""
    in_grid = user.get("enterprise_user") or {}
    roles = ("is_admin", "is_owner", "is_primary_owner")
    is_member = team in (user.get("team_id"), *in_grid.get("teams", ()))
    return is_member and any(record.get(role) for record in (user, in_grid) for role in roles)


@dataclass(frozen=True)
class SlackResponder:
    command: Command
    ack: AsyncAck
    api: SlackApi
    installations: Installations

    async def privately(self, reply: Reply) -> None:
        if reply.form and await self._open(reply.form, reply.body):
            return
        if reply.attachment:
            reply = replace(reply, footer=f"{reply.footer} {_FILE_FOLLOWS}".lstrip())
        message = render(reply.without_form())
        if isinstance(self.command.content, str) and not self.ack.response:
            await self.ack(message | {"response_type": "ephemeral"})
        else:  # only a typed command's first answer can go in its acknowledgement
            await self._respond(message, reply.takes_place and self.command.is_from_private_message)
        if reply.attachment:
            await self._send(reply.attachment)
        if reply.picture:
            try:
                await self._show(reply.picture, reply.title)
            except Exception as error:  # the text has said it all
                log.info("Slack did not take a picture: %s", describe(error))

    async def _open(self, form: Form, remark: str) -> bool:
        """Slack allows it only within three seconds of the command."""
        if self.ack.response:
            return False
        if self.command.answers is not None:  # the form is still open, and was not accepted
            await self.ack(response_action="update", view=render_form(form, self.command, remark))
            return True
        await self.ack()
        view = render_form(form, self.command)
        try:
            await self._call("views_open", trigger_id=self.command.key, view=view)
        except Exception as error:
            log.warning("Slack did not open a form: %s", describe(error))
            return False
        return True

    async def _send(self, attachment: Attachment) -> None:
        """A message that only one person sees cannot hold a file, but their direct messages can."""
        name, content = attachment
        try:
            heading = render(Reply(f"Here is {name}."))
            posted = await self._call("chat_postMessage", channel=self.command.user, **heading)
            await self._call(
                "files_upload_v2", channel=posted["channel"], file=content, filename=name
            )
        except Exception as error:
            log.warning("Slack did not take a file: %s", describe(error))
            await self._respond(render(Reply(f"I could not send {name}. {remedy(error)}")))

    async def _show(self, picture: bytes, description: str) -> None:
        """Uploaded to no channel, so that only the asker sees it. Slack refuses to show a file
        until it has processed it, and does not say when that is."""
        uploaded = await self._call("files_upload_v2", file=picture, filename="chart.png")
        message = render_picture(uploaded["file"]["id"], description) | _PRIVATE
        for pause in _SECONDS_FOR_A_FILE:
            await asyncio.sleep(pause)
            with suppress(Unreachable, ConnectionError):
                return await self.api.respond(self.command.address["response_url"], message)
        raise Unreachable("the file was never ready")

    async def acknowledge(self, first_of_several: Reply | None) -> None:
        await self.ack()

    async def is_moderator(self) -> bool:
        try:
            async with asyncio.timeout(_SECONDS_TO_ASK):
                user = (await self._call("users_info", user=self.command.user))["user"]
        except Exception:
            return False
        return is_admin_of(user, self.command.workspace)

    async def runs_the_bot(self, is_trusted_workspace: bool) -> bool:
        is_home = self.command.workspace == self.installations.home
        return (is_home or is_trusted_workspace) and await self.is_moderator()

    async def remove(self) -> None:
        await self._acknowledged()
        await self.api.respond(self.command.address["response_url"], {"delete_original": True})

    async def _respond(self, message: dict[str, Any], replaces: bool = False) -> None:
        """By direct message from the App Home, which has no reply address, and from a form that
        stayed open until its address had expired."""
        await self._acknowledged()
        if address := self.command.address.get("response_url"):
            try:
                await self.api.respond(address, message | _PRIVATE | {"replace_original": replaces})
                return
            except Unreachable:
                if self.command.answers is None:
                    raise
        await self._call("chat_postMessage", channel=self.command.user, **message)

    async def _acknowledged(self) -> None:
        if not self.ack.response:
            await self.ack()

    async def _call(self, method: str, **arguments: Any) -> Any:
        return await self.installations.call(self.command.workspace, method, **arguments)
