"""Package exports that are imported on first use, so that `--help` waits for no large library."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exporting(package: str, **homes: str) -> Callable[[str], Any]:
    """A `__getattr__` for `package` that finds each name in its home module."""

    def __getattr__(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return __getattr__
