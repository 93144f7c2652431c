"""The worker that `sommelier run` starts: serves an inherited socket until its parent goes."""

import os
import socket
import sys
import threading

from aiohttp import web

from bot.config import Settings
from bot.ops.logs import configure_logging
from bot.worker.server import worker_app


def exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    settings = Settings(_env_file=None)
    configure_logging(settings.monitoring.json_logs)
    listener = socket.socket(fileno=int(sys.argv[1]))
    web.run_app(
        worker_app(settings),
        sock=listener,
        backlog=1024,
        print=None,
        access_log=None,
    )


if __name__ == "__main__":
    main()
