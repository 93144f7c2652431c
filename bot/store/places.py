"""Names a workspace in a query. An id alone will not do, since two platforms may give out one."""

from sqlalchemy import ColumnElement, Table

from bot.store.schema import metadata

type Place = tuple[str, str]
"""A platform and one of its workspaces."""

WORKSPACE_TABLES = [t for t in metadata.sorted_tables if "workspace" in t.c and not t.foreign_keys]
"""Those that hold a workspace's rows, less those whose rows go with a post. A new one is listed and
erased with its workspace without being named anywhere."""


def columns_of(place: Place) -> dict[str, str]:
    """For a new row, or for `filter_by`."""
    return dict(zip(("platform", "workspace"), place, strict=True))


def is_in(table: Table, place: Place) -> ColumnElement[bool]:
    platform, workspace = place
    return (table.c.platform == platform) & (table.c.workspace == workspace)
