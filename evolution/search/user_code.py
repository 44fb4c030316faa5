"""Find the code and data that a user's function reaches outside installed packages."""

import dis
import functools
import hashlib
import inspect
import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_OURS = ("analysis", "evolution", "spikemaps", "stimuli")
_INSTALLED = {sysconfig.get_path(place) for place in ("stdlib", "purelib", "platlib")}


def digest_of(value: Any) -> str:
    """Changes with all that `value` leads to. Comments and line numbers do not count."""
    digest = hashlib.sha256()
    for part in parts(value, {}):
        if not isinstance(part, FunctionType):
            digest.update(part if isinstance(part, bytes) else part.encode())
    return digest.hexdigest()[:16]


def parts(value: Any, seen: dict[int, Any]) -> Iterator[str | bytes | FunctionType]:
    """The user's functions that `value` leads to, their strings, and all else as bytes."""
    if isinstance(value, str | bytes):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (np.asarray(value).tobytes(), repr(getattr(value, "dim", "")).encode())
    elif value is None or isinstance(value, Number | Path):
        yield repr(value).encode()
    elif id(value) not in seen:
        seen[id(value)] = value  # alive, so that no other object takes its id
        if isinstance(value, FunctionType) and _is_users(value):
            yield value
        for inner in _contents(value):
            yield from parts(inner, seen)


def _contents(value: Any) -> list[Any]:
    match value:
        case FunctionType() if _is_users(value):
            names = _names(value)
            members = [vars(module).get(n) for module in _modules_named(value) for n in names]
            defaults = [value.__defaults__, value.__kwdefaults__]
            return [value.__code__, *defaults, *_around(value).values(), *members]
        case CodeType():
            return [value.co_code, " ".join(value.co_names).encode(), *value.co_consts]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case type() if _is_users(value):
            return [
                *value.__bases__,
                *(v for n, v in vars(value).items() if n != "__firstlineno__"),
            ]
        case type() | FunctionType():
            return [f"{value.__module__}.{value.__qualname__}".encode()]
        case ModuleType():
            return [value.__name__.encode()]
        case _ if _is_users(type(value)):
            return [type(value), getattr(value, "__dict__", None)]
        case _ if type(value).__name__ == "Equations":
            return [str(value)]
        case Mapping():
            return [*value.items()]
        case list() | tuple():
            return [*value]
        case set() | frozenset():
            return sorted(value, key=repr)
        case _ if hasattr(value, "__wrapped__"):  # such as a cached or compiled function
            return [value.__wrapped__]
    return [value.values] if _is_table(value) else []


def _is_table(value: Any) -> bool:
    """A TimedArray, or one of pandas or xarray."""
    table = getattr(value, "values", None)
    return isinstance(table, np.ndarray) and table.dtype != object


def named_data(functions: Sequence[FunctionType]) -> list[tuple[str | type, str, Any]]:
    """The data that `functions` name in the user's imported modules and classes.

    Each comes with its name, after its class or the name of its module.
    """
    names = sorted({name for function in functions for name in _names(function)})
    around = [value for function in functions for value in _around(function).values()]
    homes = [sys.modules.get(function.__module__) for function in functions]
    modules = {m for f in functions for m in _modules_named(f)}.union(filter(None, homes))
    modules = {m for m in modules if m.__name__ != "__main__" and getattr(m, "__file__", None)}
    members = [vars(module).get(name) for module in modules for name in names]
    classes = {kind for kind in (*around, *members) if isinstance(kind, type) and _is_users(kind)}
    owners: list[ModuleType | type] = [*modules, *classes]
    return [
        (owner if isinstance(owner, type) else owner.__name__, name, vars(owner)[name])
        for owner in owners
        for name in names
        if name in vars(owner) and _is_data(vars(owner)[name], set())
    ]


def _is_data(value: Any, seen: set[int]) -> bool:
    """Whether a copy serves as well as `value`, which it would not for a file or a network."""
    if isinstance(value, Number | str | bytes | Path | np.ndarray | None) or id(value) in seen:
        return True
    seen.add(id(value))
    if isinstance(value, dict):
        inner = [*value, *value.values()]
    elif isinstance(value, list | tuple | set | frozenset):
        inner = [*value]
    elif isinstance(value, SimpleNamespace | Namespace) or _is_users(type(value)):
        return hasattr(value, "__dict__") and _is_data(vars(value), seen)
    else:
        return _is_table(value)
    return all(_is_data(each, seen) for each in inner)


def _around(function: FunctionType) -> dict[str, Any]:
    """The outer variables that a function reads."""
    loaded = (step.argval for step in _steps(function, "LOAD_GLOBAL", "LOAD_NAME"))
    outer = {name: function.__globals__.get(name) for name in loaded}
    return outer | {**inspect.getclosurevars(function).nonlocals}


def _modules_named(function: FunctionType) -> list[ModuleType]:
    """The user's modules that a function reads from outside, or imports itself."""
    imported = [sys.modules.get(step.argval) for step in _steps(function, "IMPORT_NAME")]
    waiting, modules, names = [*_around(function).values(), *imported], [], _names(function)
    while waiting:
        each = waiting.pop(0)
        if isinstance(each, ModuleType) and _is_users(each) and each not in modules:
            modules.append(each)
            waiting += map(vars(each).get, names)  # as in package.module.value
    return modules


def _steps(function: FunctionType, *kinds: str) -> list[dis.Instruction]:
    steps = (step for code in _codes(function.__code__) for step in dis.get_instructions(code))
    return [step for step in steps if step.opname in kinds]


def _names(function: FunctionType) -> list[str]:
    """Of the variables and attributes in its code."""
    return [name for code in _codes(function.__code__) for name in code.co_names]


def _codes(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions within it."""
    yield code
    for part in code.co_consts:
        if isinstance(part, CodeType):
            yield from _codes(part)


def _is_users(thing: FunctionType | type | ModuleType) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or "__main__"
    package = name.partition(".")[0]
    if package in _OURS or package in sys.stdlib_module_names:
        return False
    file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    return "site-packages" not in file.parts and not any(map(file.is_relative_to, _INSTALLED))
