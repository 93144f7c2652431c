"""Says which write failed, since the operating system's error for a full disk names no file."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from generation.errors import SommelierError

_CAUSES = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)]


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except SommelierError:
        raise
    except Exception as error:  # shutil and safetensors keep only the words of the OSError
        if cause := next((cause for cause in _CAUSES if cause in str(error)), None):
            raise SommelierError(
                f"Cannot write {path}: {cause}. Make room on that disk, and try again."
            ) from None
        raise
