"""Answers one command in Discord."""

import logging
from dataclasses import dataclass, replace

import discord

from bot.chat.discord.embeds import render
from bot.chat.discord.modals import render_form
from bot.chat.messages import Command, Post, Reply
from bot.ops.logs import describe

log = logging.getLogger(__name__)


def post(channel: int | None, message: int) -> Post:
    return Post(str(channel), str(message))


@dataclass(frozen=True)
class DiscordResponder:
    command: Command
    interaction: discord.Interaction

    async def privately(self, reply: Reply) -> None:
        response, limit = self.interaction.response, self.interaction.filesize_limit
        is_submission = self.interaction.type is discord.InteractionType.modal_submit
        # A modal can only be a first answer, and never the answer to another.
        if reply.form and not (response.is_done() or is_submission):
            try:
                await response.send_modal(render_form(reply.form))
                return
            except discord.HTTPException as error:
                log.warning("Discord did not open a form: %s", describe(error))
        if reply.attachment and len(reply.attachment.content) > limit:
            too_large = f"Discord takes files of up to {limit // 2**20} MB here, and it is larger."
            body = f"I could not send {reply.attachment.name}. {too_large}"
            reply = replace(reply, body=body, attachment=None)
        if reply.takes_place and self.command.is_from_private_message and not response.is_done():
            await response.edit_message(**render(reply))
            return
        send = self.interaction.followup.send if response.is_done() else response.send_message
        await send(**render(reply.without_form()), ephemeral=True)

    async def acknowledge(self, first_of_several: Reply | None) -> Post | None:
        if first_of_several:  # a follow-up to "thinking…" would replace it
            answer = await self.interaction.response.send_message(**render(first_of_several))
            message = answer.message_id
        else:
            deferred = await self.interaction.response.defer(thinking=True)
            message = deferred.message_id if deferred else None
        return post(self.interaction.channel_id, message) if message else None

    async def is_moderator(self) -> bool:
        may = self.interaction.permissions
        return may.administrator or may.manage_guild or may.manage_messages

    async def runs_the_bot(self, is_trusted_workspace: bool) -> bool:
        application, may = self.interaction.client.application, self.interaction.permissions
        assert application
        team = application.team
        owners = {team.owner_id if team else application.owner.id}
        owners |= {m.id for m in (team.members if team else ()) if m.role.name == "admin"}
        manages = is_trusted_workspace and (may.administrator or may.manage_guild)
        return manages or self.interaction.user.id in owners

    async def remove(self) -> None:
        if self.interaction.response.is_done() and self.interaction.message:
            await self.interaction.message.delete()  # the original response is now another message
        else:
            await self.interaction.response.defer()
            await self.interaction.delete_original_response()
