"""Whom and where a workspace serves, and what its admins may set. Platforms' own admins are not
in these settings, and the rules never keep an admin from them, so nobody can be locked out."""

import re
from collections.abc import Collection
from typing import Literal

from bot.config import Access
from bot.workspaces.workspace import WorkspaceSettings
from generation.engines.registry import review_engines
from generation.errors import SommelierError
from generation.request.tasks import DEFAULT_ENGINE
from generation.text.words import clip, fold, joined

type Listed = Literal["channels", "blocked_users", "admins"]

MOST_LISTED = 100
_MOST_A_MINUTE = 10**6
_UNSET = ("", "default", "off", "none", "reset")
_MENTION = re.compile(r"<([@#])!?(\w+)(?:\|[^>]*)?>")
_IDS = {
    ("slack", "@"): r"[UW][A-Z0-9]{1,20}",
    ("slack", "#"): r"[CGD][A-Z0-9]{1,20}",
    ("discord", "@"): r"[0-9]{1,20}",
    ("discord", "#"): r"[0-9]{1,20}",
}


def allows(rules: Access | WorkspaceSettings, channel: str, parent: str | None) -> bool:
    """A thread goes with its channel."""
    return not rules.channels or channel in rules.channels or parent in rules.channels


def read_ids(typed: str, platform: str, setting: Listed) -> tuple[str, ...]:
    """From mentions or bare ids. A name will not do, since another can take it."""
    mark, noun = ("#", "channel") if setting == "channels" else ("@", "person")
    bare = _MENTION.sub(lambda found: f" {found[2]} " if found[1] == mark else found[0], typed)
    ids = [word for word in bare.replace(",", " ").split() if word != "and"]
    for id in ids:
        if not re.fullmatch(_IDS.get((platform, mark), r"\w{1,20}"), id):
            raise SommelierError(
                f"I can't tell which {noun} {clip(id, 40)} is. Give an id, or say: settings change"
            )
    return tuple(dict.fromkeys(ids))


def read_engine(typed: str) -> str | None:
    for engine in (engines := review_engines()):
        if fold(typed) in (engine.name, *engine.nicknames):
            return None if engine.name == DEFAULT_ENGINE else engine.name
    if fold(typed) not in _UNSET:
        raise SommelierError(f"The engines are {joined(engine.name for engine in engines)}.")
    return None


def read_limit(typed: str, operators: int | None) -> int | None:
    if typed.strip().lower() in _UNSET:
        return None
    found = re.fullmatch(r"([0-9]{1,7})(?: ?(?:a|per|/) ?min(?:ute)?)?", typed.strip().lower())
    most = operators or _MOST_A_MINUTE
    if not (found and 1 <= int(found[1]) <= most):
        raise SommelierError(f"The limit can be from 1 to {most:,}, as whoever runs me allows.")
    return int(found[1])


def check(before: WorkspaceSettings, after: WorkspaceSettings, admin: str, access: Access) -> None:
    """Raises SommelierError if this admin may not make this change."""
    if max(map(len, (after.channels, after.blocked_users, after.admins))) > MOST_LISTED:
        raise SommelierError(f"A list can hold {MOST_LISTED} at most.")
    if admin in _added(before.blocked_users, after.blocked_users):
        raise SommelierError("You can't block yourself.")
    if both := set(after.blocked_users) & set(after.admins):
        raise SommelierError(f"{joined(sorted(both))} can't be both blocked and an admin.")
    if closed := [
        c for c in _added(before.channels, after.channels) if not allows(access, c, None)
    ]:
        raise SommelierError(f"Whoever runs me does not let me pour in {joined(closed)}.")


def changes_in_words(before: WorkspaceSettings, after: WorkspaceSettings) -> list[str]:
    """As the audit log has them."""
    said = []
    for name, adding, removing in (
        ("channels", "added {} to the channels", "took {} off the channels"),
        ("blocked_users", "blocked {}", "unblocked {}"),
        ("admins", "made {} an admin", "took {} off the admins"),
    ):
        old, new = getattr(before, name), getattr(after, name)
        for wording, ids in (adding, _added(old, new)), (removing, _added(new, old)):
            said += [wording.format(joined(ids))] if ids else []
    if before.channels and not after.channels:
        said.append("opened every channel")
    if before.engine != after.engine:
        said.append(f"set the engine to {after.engine or DEFAULT_ENGINE}")
    if before.per_user_per_minute != (limit := after.per_user_per_minute):
        said.append(f"set the limit to {limit} a minute" if limit else "lifted the limit")
    return said


def _added(before: Collection[str], after: Collection[str]) -> list[str]:
    return [id for id in after if id not in before]
