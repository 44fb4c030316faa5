"""A user's function, made fit to travel to workers and to be recognised later."""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from numbers import Number
from types import FunctionType
from typing import Any

import numpy as np

from evolution.search import user_code
from spikemaps.errors import InputError

_PREFERENCES = ("codegen.target", "core.default_float_dtype", "core.network.default_schedule")


class UserFunction:
    """Calls `function` as it would run where it was written, even in a notebook or `__main__`.

    Pickling a function brings along the variables that its Python code names. This adds what Brian2
    would find unseen: the constants that equations name, the default time step and the preferences.
    A worker imports the user's modules from disk, so the data in those travel along too.

    Parameters
    ----------
    role, parameters
        The argument that `function` was given as, and the arguments that it must take.

    Attributes
    ----------
    constants
        The numbers, tables and Brian2 functions around `function` that its strings name.
    """

    def __init__(self, function: Callable[..., Any], role: str, *parameters: str) -> None:
        try:
            inspect.signature(function).bind(*parameters)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{role} is {function!r}: {error}. Give a function {role}({', '.join(parameters)})."
            ) from None
        self._function = function
        parts = list(user_code.parts(function, {}))
        self._users = [part for part in parts if isinstance(part, FunctionType)]
        words = set(re.findall(r"[^\W\d]\w*", " ".join(p for p in parts if isinstance(p, str))))
        self.constants = {
            name: value
            for user in reversed(self._users)
            for name, value in user.__globals__.items()
            if name in words and _is_constant(name, value)
        }
        self._data = user_code.named_data(self._users)
        self._code = [user_code.digest_of(user.__code__) for user in self._users]
        uses_brian = any(isinstance(part, bytes) and b"brian2" in part for part in parts)
        self._brian = _brian_settings() if uses_brian else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for owner, name, value in self._data:
            with suppress(ImportError):  # its functions then came with their own copies
                setattr(import_module(owner) if isinstance(owner, str) else owner, name, value)
        for user, code in zip(self._users, self._code, strict=True):
            if user_code.digest_of(user.__code__) != code:
                raise InputError(
                    f"The function {user.__name__} in {user.__code__.co_filename} has been edited"
                    " since it was imported. Reload that module, or restart Python."
                )
            for name, value in self.constants.items():
                user.__globals__.setdefault(name, value)
        if self._brian:
            import brian2

            brian2.defaultclock.dt, preferences = self._brian
            brian2.prefs.update(preferences)

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    def digest(self) -> str:
        """Changes with the code and data that the function reaches outside installed packages,
        and with the version of Python. Comments and line numbers do not count."""
        return user_code.digest_of([self._function, self.constants])


def _is_constant(name: str, value: Any) -> bool:
    brian2 = sys.modules.get("brian2")
    if brian2 is None or getattr(brian2, name, None) is value:
        return False
    return isinstance(value, Number | brian2.Function) or (
        isinstance(value, np.ndarray) and value.size == 1
    )


def _brian_settings() -> tuple[Any, dict[str, Any]] | None:
    if (brian2 := sys.modules.get("brian2")) is None:
        return None
    return brian2.defaultclock.dt, {key: brian2.prefs[key] for key in _PREFERENCES}
