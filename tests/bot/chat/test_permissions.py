"""The manifest and the invite in the docs ask for all that the adapters use, and nothing more."""

import ast
import inspect
import re
from pathlib import Path

import discord
import yaml
from slack_sdk.web.async_client import AsyncWebClient

import bot
from bot.chat.discord.permissions import INTENTS, INVITED
from bot.chat.slack.manifest import OPTIONAL_SCOPES, SCOPES
from tests.support.slack import SCOPE_FOR

ROOT = Path(bot.__file__).parents[1]
SCOPE_FOR_EVENT = {
    **dict.fromkeys(["app_uninstalled", "tokens_revoked", "app_home_opened"]),
    **dict.fromkeys(["reaction_added", "reaction_removed"], "reactions:read"),
    "member_joined_channel": "channels:read",
}
PERMISSIONS_FOR = {
    "send": ["view_channel", "send_messages", "send_messages_in_threads", "embed_links"],
    "edit": ["view_channel", "embed_links"],
    "add_reaction": ["view_channel", "add_reactions", "read_message_history"],
    "fetch": ["view_channel", "read_message_history"],
    "users": ["view_channel", "read_message_history"],
    "delete": ["view_channel"],  # only ever the bot's own message
    # These go through an interaction's token, or concern no channel.
    **dict.fromkeys(["defer", "send_message", "send_modal", "edit_message"], ()),
    **dict.fromkeys(["delete_original_response", "autocomplete", "create_dm"], ()),
    **dict.fromkeys(["login", "connect", "close", "before_identify_hook"], ()),
    **dict.fromkeys(["application_info", "fetch_guilds"], ()),
    "clear": (),  # our own, on the stored votes
}
INTENT_FOR = {"guild": "guilds", "raw": "reactions", "shard": None, "interaction": None}


def nodes(adapter, kind):
    trees = (ast.parse(path.read_text()) for path in (ROOT / "bot/chat" / adapter).glob("*.py"))
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def is_a_call(member):
    return inspect.iscoroutinefunction(member) or inspect.isasyncgenfunction(member)


def test_slacks_manifest():
    manifest = yaml.safe_load((ROOT / "docs/slack.md").read_text().split("```")[1][len("yaml") :])
    calls = nodes("slack", ast.Call)
    words = {node.value for node in nodes("slack", ast.Constant) if isinstance(node.value, str)}
    words |= {getattr(call.func, "attr", "") for call in calls}
    methods = {word for word in words if is_a_call(vars(AsyncWebClient).get(word))}
    scope_for = {method.replace(".", "_"): scope for method, scope in SCOPE_FOR.items()}
    scope_for["files_upload_v2"] = SCOPE_FOR["files.getUploadURLExternal"]
    events = {call.args[0].value for call in calls if getattr(call.func, "attr", "") == "event"}

    needed = {"commands", *map(scope_for.__getitem__, methods)}
    needed |= set(map(SCOPE_FOR_EVENT.__getitem__, events))
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == needed - {None}
    assert {*SCOPES, *OPTIONAL_SCOPES} == needed - {None}
    assert set(manifest["settings"]["event_subscriptions"]["bot_events"]) == events
    tabs = manifest["features"]["app_home"]
    assert tabs["home_tab_enabled"] and tabs["messages_tab_enabled"]


def test_discords_invite_and_intents():
    kinds = ("Client", "Guild", "Member", "TextChannel", "Thread", "Message", "Reaction")
    kinds += ("Interaction", "InteractionResponse", "Webhook")
    members = (pair for kind in kinds for pair in inspect.getmembers(getattr(discord, kind)))
    of_the_library = {name for name, member in members if is_a_call(member) and name[0] != "_"}
    waited_for = [node.value for node in nodes("discord", ast.Await)]
    waited_for += [node.iter for node in nodes("discord", ast.comprehension | ast.AsyncFor)]
    called = {getattr(call.func, "attr", "") for call in waited_for if isinstance(call, ast.Call)}
    needed = {name for call in called & of_the_library for name in PERMISSIONS_FOR[call]}
    assert {name for name, is_asked in INVITED if is_asked} == {
        name for name, is_needed in discord.Permissions(**dict.fromkeys(needed, True)) if is_needed
    }
    link = re.search(r"&permissions=(\d+)", (ROOT / "docs/discord.md").read_text())
    assert int(link[1]) == INVITED.value

    handlers = [n.name for n in nodes("discord", ast.AsyncFunctionDef) if n.name.startswith("on_")]
    intents = {INTENT_FOR[name.split("_")[1]] for name in handlers} - {None}
    assert all("reaction" in name for name in handlers if name.startswith("on_raw"))
    assert discord.Intents(**dict.fromkeys(intents, True)) == INTENTS
