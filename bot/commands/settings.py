"""`settings`: what a workspace's own admins decide, typed or in a form. None of it reaches the
shared model or another workspace."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from bot.chat.messages import Button, Field, Form, Reply
from bot.commands import settings_records
from bot.commands.limits import per_minute
from bot.commands.presentation import engine_title
from bot.commands.spec import (
    Argument,
    ButtonSpec,
    Call,
    CommandSpec,
    Handler,
    Option,
    Permission,
    typed,
)
from bot.workspaces import rules
from bot.workspaces.blocking import sync_blocked
from bot.workspaces.rules import Listed
from bot.workspaces.workspace import WorkspaceSettings
from generation.engines.registry import review_engines
from generation.errors import SommelierError
from generation.request.tasks import DEFAULT_ENGINE
from generation.text.words import clip, joined

_IDS_SHOWN = 25
_SHOWING = ("", "show", "list", "help", "channels", "admins", "blocked")
_ACTIONS = ("change", "export", "log")
_LISTS: dict[Listed, str] = {
    "channels": "Channels",
    "blocked_users": "Blocked",
    "admins": "Further admins",
}
_USAGE = (
    "After settings, say: change · channels add, remove or all · block ID · unblock ID · "
    "admins add ID · admins remove ID · engine NAME · limit NUMBER · export · log"
)
_STALE = "Someone else changed the settings meanwhile. Nothing is saved: here they are as of now."


async def _show(call: Call) -> Reply:
    settings = await call.bot.workspaces.settings(call.place)
    limit = per_minute(call.bot.limits, settings.per_user_per_minute)
    lines = [
        *(f"{title}: {_listed(settings, name)}" for name, title in _LISTS.items()),
        f"Default engine: {engine_title(settings.engine or DEFAULT_ENGINE)}",
        f"Limit for each person: {f'{limit} a minute' if limit else 'none'}",
    ]
    buttons = [(action.title(), typed(f"settings {action}")) for action in _ACTIONS]
    return Reply("\n".join(lines), title="Settings here", footer=_USAGE, buttons=buttons)


def _listed(settings: WorkspaceSettings, name: Listed) -> str:
    ids: tuple[str, ...] = getattr(settings, name)
    more = [f"{len(ids) - _IDS_SHOWN} more"] * (len(ids) > _IDS_SHOWN)
    return joined([*ids[:_IDS_SHOWN], *more]) or ("all" if name == "channels" else "nobody")


def _operators_limit(call: Call) -> int | None:
    return call.bot.limits.per_user_per_minute if call.bot.limits else None


async def _change(
    call: Call, changes: Callable[[WorkspaceSettings], Mapping[str, object]]
) -> Reply:
    bot, done = call.bot, list[str]()

    def checked(before: WorkspaceSettings) -> Mapping[str, object]:
        after = before.model_copy(update=(wanted := changes(before)))
        rules.check(before, after, call.command.user, bot.access)
        done.extend(rules.changes_in_words(before, after))
        return wanted

    settings = await bot.workspaces.revise(call.place, checked)
    for what in done:
        await call.audit_here(what)
    await sync_blocked(bot.database, bot.people, call.place, settings)
    shown = await _show(call)
    said = f"You {clip('; '.join(done), 1000)}." if done else "That changes nothing."
    return replace(shown, body=f"{said}\n\n{shown.body}")


async def _edit_list(name: Listed, is_adding: bool, call: Call) -> Reply:
    command = call.command
    if name == "channels" and call.argument.lower() in ("", "here", "this", "this channel"):
        ids: tuple[str, ...] = (command.parent_channel or command.channel,)
    elif not (ids := rules.read_ids(call.argument, command.platform, name)):
        return await _open_form(call)

    def edited(settings: WorkspaceSettings) -> dict[str, object]:
        listed: tuple[str, ...] = getattr(settings, name)
        if is_adding:
            return {name: tuple(dict.fromkeys([*listed, *ids]))}
        if absent := [id for id in ids if id not in listed]:
            raise SommelierError(
                f"{clip(joined(absent), 200)} is not on that list. "
                f"{_LISTS[name]}: {_listed(settings, name)}."
            )
        return {name: tuple(id for id in listed if id not in ids)}

    return await _change(call, edited)


async def _open_all_channels(call: Call) -> Reply:
    return await _change(call, lambda _: {"channels": ()})


async def _set_engine(call: Call) -> Reply:
    if not call.argument:
        return await _open_form(call)
    return await _change(call, lambda _: {"engine": rules.read_engine(call.argument)})


async def _set_limit(call: Call) -> Reply:
    if not call.argument:
        return await _open_form(call)
    limit = rules.read_limit(call.argument, _operators_limit(call))
    return await _change(call, lambda _: {"per_user_per_minute": limit})


async def _show_or_refuse(call: Call) -> Reply:
    if call.argument.lower().removesuffix(" list") not in _SHOWING:
        raise SommelierError(f"I don't know “{clip(call.argument, 40)}”. {_USAGE}")
    return await _show(call)


async def _open_form(call: Call, remark: str = _USAGE) -> Reply:
    values = _as_answers(await call.bot.workspaces.settings(call.place))
    return Reply(remark, form=_form(call, values, _version(values)))


async def _submit(call: Call) -> Reply:
    answers, platform = call.command.answers or {}, call.command.platform
    if answers.keys() != _as_answers(WorkspaceSettings()).keys():
        return await _open_form(call)

    def entered(settings: WorkspaceSettings) -> dict[str, object]:
        if _version(held := _as_answers(settings)) != call.argument:
            raise SommelierError(_STALE)
        changes: dict[str, object] = {n: rules.read_ids(answers[n], platform, n) for n in _LISTS}
        if answers["limit"] != held["limit"]:  # which the operator's may since have gone below
            limit = rules.read_limit(answers["limit"], _operators_limit(call))
            changes["per_user_per_minute"] = limit
        return changes | {"engine": rules.read_engine(answers["engine"])}

    try:
        return await _change(call, entered)
    except SommelierError as error:
        if str(error) == _STALE:
            return await _open_form(call, _STALE)
        return Reply(str(error), form=_form(call, answers, call.argument))


def _as_answers(settings: WorkspaceSettings) -> dict[str, str]:
    return {name: " ".join(getattr(settings, name)) for name in _LISTS} | {
        "engine": settings.engine or DEFAULT_ENGINE,
        "limit": str(settings.per_user_per_minute or ""),
    }


def _version(values: Mapping[str, str]) -> str:
    """A form carries this, so that one that was left open cannot undo another admin's change."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _form(call: Call, values: Mapping[str, str], version: str) -> Form:
    most = _operators_limit(call)
    fields = [
        Field("channels", _LISTS["channels"], kind="channels", hint="Everywhere, if empty"),
        Field("blocked_users", _LISTS["blocked_users"], kind="people"),
        Field("admins", _LISTS["admins"], kind="people", hint="Of my settings, and only here"),
        Field("engine", "Default engine", choices=[(e.title, e.name) for e in review_engines()]),
        Field("limit", "Notes a minute for each person", hint=f"Up to {most}" if most else ""),
    ]
    filled = [replace(f, value=values[f.name], is_required=bool(f.choices)) for f in fields]
    return Form("Settings here", Button(_SUBMIT.name, version), filled)


_ADMIN = Permission.WORKSPACE_ADMIN
_SUBMIT = ButtonSpec("settings-submit", _submit, _ADMIN)
_IDS = Argument("ids", "Mentions or ids")


def _subcommand(names: str, run: Handler, argument: Argument | None = None) -> CommandSpec:
    """Its own name comes first, and then its aliases, with commas between."""
    name, *aliases = (f"settings {words}" for words in names.split(", "))
    return CommandSpec(name, run, _ADMIN, aliases=aliases, argument=argument)


def _list_command(names: str, listed: Listed, is_adding: bool) -> CommandSpec:
    return _subcommand(names, partial(_edit_list, listed, is_adding), _IDS)


COMMANDS = [
    CommandSpec(
        "settings",
        _show_or_refuse,
        _ADMIN,
        summary="channels, people, engine and limit here",
        phrasings=["setting|config"],
        argument=Argument("action", "What to do"),
        options=[Option("action", "What to do", choices=_ACTIONS)],
        buttons=[_SUBMIT],
    ),
    _subcommand("change, edit", _open_form),
    _subcommand("channels all, channels clear, channels reset", _open_all_channels),
    _list_command("channels add, channel add, add channel", "channels", True),
    _list_command("channels remove, channel remove, remove channel", "channels", False),
    _list_command("block, blocked add", "blocked_users", True),
    _list_command("unblock, blocked remove", "blocked_users", False),
    _list_command("admins add, admin add, add admin", "admins", True),
    _list_command("admins remove, admin remove, remove admin", "admins", False),
    _subcommand("engine, default engine, set engine", _set_engine, Argument("name", "An engine")),
    _subcommand("limit, rate limit, set limit", _set_limit, Argument("number", "A minute")),
    *settings_records.COMMANDS,
]
