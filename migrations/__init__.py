"""Alembic revisions, applied at start-up."""

from pathlib import Path


def latest_revision() -> str:
    """Each file's name begins with its revision, so Alembic need not be imported to tell."""
    return max(path.name[:4] for path in Path(__file__).parent.glob("versions/[0-9]*.py"))
