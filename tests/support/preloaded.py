"""What the fork server imports, once for all the commands that tests run."""

import atexit
import gc
import warnings
from importlib import import_module

gc.disable()
for name in (
    *("aiohttp.web", "aiosqlite", "alembic.command", "filelock", "prompt_toolkit", "rich.table"),
    *("pydantic_settings", "rapidfuzz", "sqlalchemy.ext.asyncio", "typer", "tests.support.forked"),
    *("discord", "slack_bolt.async_app", "sqlalchemy.dialects.postgresql", "prometheus_client"),
    *("pandas", "peft", "sklearn.linear_model", "transformers.models.gpt2.modeling_gpt2"),
):
    import_module(name)
gc.freeze()  # or each fork's first collection would copy all of its memory
gc.enable()
atexit.register(gc.unfreeze)  # or Triton reports a leak
# The only other threads are Arrow's allocator's and OpenBLAS's, which both prepare for a fork.
warnings.filterwarnings("ignore", "This process .* is multi-threaded", module="multiprocessing")
