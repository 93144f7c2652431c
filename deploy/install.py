"""`make install`: fills .venv from the lock, with the CPU build of torch where no card needs more.

It runs before anything is installed, and an old Python must get as far as the first check.
"""

import argparse
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

VENV = Path(".venv")
PYTHON, UV, STAMP = ".venv/bin/python", ".venv/bin/uv", VENV / "installed"
LOCK, BOT_ONLY = "requirements.lock", "deploy/bot-only.txt"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--this-python", action="store_true", help="replace another one's .venv")
    parser.add_argument("--bot-only", action="store_true", help="leave torch and the models out")
    arguments = parser.parse_args()

    has = _python_of_venv()
    is_usable = has == sys.version_info[:2] or (has >= (3, 14) and not arguments.this_python)
    inputs = [LOCK, "pyproject.toml", *[BOT_ONLY] * arguments.bot_only]
    digest = hashlib.sha256(b"".join(Path(name).read_bytes() for name in inputs)).hexdigest()
    if is_usable and STAMP.exists() and STAMP.read_text() == digest:
        return
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64") and not arguments.bot_only:
        sys.exit("torch has no build for Intel Macs. With a worker elsewhere: make install-bot")
    if has < (3, 14) or not is_usable:
        if sys.version_info < (3, 14):  # noqa: UP036
            sys.exit("Sommelier needs Python 3.14 or later. Try: make run PYTHON=python3.15")
        venv.create(VENV, clear=True, symlinks=True, with_pip=True)
    _fill(arguments.bot_only)
    STAMP.write_text(digest)


def _python_of_venv() -> "tuple[int, ...]":  # noqa: UP037
    settings = (VENV / "pyvenv.cfg").read_text() if Path(PYTHON).exists() else ""
    found = re.search(r"(?m)^version\w* = (\d+)\.(\d+)", settings)
    return tuple(map(int, found.groups())) if found else ()


def _fill(bot_only: bool) -> None:
    pip = [PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet", "install"]
    subprocess.run([*pip, "--constraint", LOCK, "uv"], check=True)
    install = [UV, "pip", "install", "--python", PYTHON, "--system-certs", "--constraint", LOCK]
    # uv leaves bytecode to the first import, which may have nowhere to keep it.
    compiling = [] if "UV_COMPILE_BYTECODE" in os.environ else ["--compile-bytecode"]
    wheels = [*install, "--only-binary", ":all:", *compiling]
    if not bot_only and sys.platform == "linux" and not shutil.which("nvidia-smi"):
        print("No NVIDIA card here, so looking for the small CPU build of torch.", flush=True)
        small = [*wheels, "--torch-backend", "cpu", "torch"]
        once = {**os.environ, "UV_HTTP_RETRIES": "0"}
        if subprocess.run(small, env=once, capture_output=True).returncode:
            print("It cannot be reached, so installing the default build.", flush=True)
    subprocess.run([*wheels, "--requirement", BOT_ONLY if bot_only else LOCK], check=True)
    subprocess.run([*install, "--quiet", "--no-deps", "--editable", "."], check=True)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError:
        sys.exit("The install failed, for the reason above. Run it again to carry on.")
