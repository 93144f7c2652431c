"""Discord's list of commands, made from the registry, and what arrives through it."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any, Literal

import discord
from discord import app_commands

from bot.chat.discord.events import PLATFORM
from bot.chat.discord.modals import read_answers
from bot.chat.discord.permissions import TO_HEAR_REACTIONS
from bot.chat.discord.responder import DiscordResponder
from bot.chat.messages import Address, Button, Command, Pressed
from bot.commands.router import Router
from bot.commands.spec import CommandSpec, Option
from generation.artifacts.catalogue import Sentiment
from generation.text.words import clip


def take_commands(client: discord.Client, router: Router) -> app_commands.CommandTree:
    """Discord cannot give `/sommelier` subcommands beside its free text, so a command that
    declares options gets a name of its own."""
    tree, pour = app_commands.CommandTree(client), router.registry.default
    assert pour.argument

    async def suggest(_: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
        return [app_commands.Choice(name=text, value=text) for text in router.suggest(typed)]

    @tree.command(description=pour.summary)
    @app_commands.describe(wine=pour.argument.description, sentiment="The mood")
    @app_commands.autocomplete(wine=suggest)
    async def sommelier(
        interaction: discord.Interaction,
        wine: str,
        sentiment: Literal["positive", "neutral", "negative"] | None = None,
    ) -> None:
        await _receive(router, interaction, wine, sentiment)

    admin = app_commands.Group(name="sommelier-admin", description="For this bot's admins")
    tree.add_command(admin)
    for spec in router.registry.listed(for_admins=True):
        options = spec.options or ([Option(*spec.argument)] if spec.argument else [])
        admin.add_command(_declared(router, spec, spec.name, options))
    for spec in router.registry.listed(for_admins=False):
        if spec.options is not None:
            tree.add_command(_declared(router, spec, f"sommelier-{spec.name}", spec.options))

    @client.event
    async def on_interaction(interaction: discord.Interaction) -> None:
        if button := Button.read(str(dict(interaction.data or {}).get("custom_id"))):
            await _receive(router, interaction, button)

    return tree


def _declared(
    router: Router, spec: CommandSpec, name: str, options: Sequence[Option]
) -> app_commands.Command[Any, ..., None]:
    async def run(interaction: discord.Interaction, **given: str) -> None:
        filled = {name: text for name, text in given.items() if text}
        words = [o.typed_as.format(filled[o.name]) for o in options if o.name in filled]
        await _receive(router, interaction, " ".join([spec.name, *words]), options=filled)

    # discord.py reads a command's options from its callback's signature.
    parameters = [Parameter("interaction", Parameter.POSITIONAL_OR_KEYWORD)]
    for option in options:
        default = Parameter.empty if option.is_required else ""
        parameters.append(
            Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=str)
        )
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    sentence = spec.summary[0].upper() + spec.summary[1:]
    command: app_commands.Command[Any, ..., None] = app_commands.Command(
        name=name.replace(" ", "-"), description=clip(sentence, 100), callback=run
    )
    app_commands.describe(**{o.name: clip(o.description, 100) for o in options})(command)
    choices = {o.name: [app_commands.Choice(name=c, value=c) for c in o.choices] for o in options}
    app_commands.choices(**choices)(command)
    return command


async def _receive(
    router: Router,
    interaction: discord.Interaction,
    content: str | Button,
    mood: Sentiment | None = None,
    options: Mapping[str, str] | None = None,
) -> None:
    parent, message = getattr(interaction.channel, "parent_id", None), interaction.message
    is_submission = interaction.type is discord.InteractionType.modal_submit
    command = Command(
        platform=PLATFORM,
        key=str(interaction.id),
        workspace=str(interaction.guild_id or interaction.channel_id),  # a DM is its own
        channel=str(interaction.channel_id),
        user=str(interaction.user.id),
        content=content,
        address=_address(interaction),
        parent_channel=parent and str(parent),
        mood=mood,
        pressed=Pressed(str(message.id), is_private=message.flags.ephemeral) if message else None,
        answers=read_answers(dict(interaction.data or {})) if is_submission else None,
        options=options or {},
    )
    await router.receive(command, DiscordResponder(command, interaction))


def _address(interaction: discord.Interaction) -> Address:
    may = interaction.app_permissions
    is_a_guest = interaction.is_user_integration() and not interaction.is_guild_integration()
    return {
        "application": str(interaction.application_id),
        "token": interaction.token,
        "asker": interaction.user.display_name,
        "deaf": is_a_guest
        or bool(interaction.guild_id and may.value and not may >= TO_HEAR_REACTIONS),
    }
