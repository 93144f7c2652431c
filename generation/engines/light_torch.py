"""Takes a quarter off the time that torch takes to import, in a process that only writes."""

import sys
from importlib import import_module
from types import ModuleType

# Shape rules for tensors that hold no data, which only compiling and loading to train need.
_DEFERRED = "torch._meta_registrations"


class _Deferred(ModuleType):
    """Not importlib's LazyLoader, which torch sets off by asking every module for its file."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules[_DEFERRED] is self:
            del sys.modules[_DEFERRED]
        return getattr(import_module(_DEFERRED), name)


def lighten_torch() -> None:
    """Call before torch is imported. It holds for the whole process, so it is not for a library."""
    sys.modules.setdefault(_DEFERRED, _Deferred(_DEFERRED))
