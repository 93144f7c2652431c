"""An empty database of either kind. PostgreSQL's is on the server that `.ci/run` starts."""

import os
import uuid

import pytest

KINDS = ["sqlite", "postgresql"]


def new_database(kind, folder):
    name = f"test_{uuid.uuid4().hex}"
    if kind == "sqlite":
        return f"sqlite:///{folder}/{name}.db"
    if not os.environ.get("TEST_POSTGRES"):
        pytest.skip("needs a throwaway server: TEST_POSTGRES=1 pg_virtualenv make test")
    import psycopg

    with psycopg.connect(autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"postgresql:///{name}"
