"""Compile a user's Python function with Numba, where that cannot change what it means."""

import ctypes
import dis
import inspect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import brian2
import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError

from spikemaps.compiler.library import runtime

# Brian2's NumPy target hands a function whole arrays, and a kernel hands it single numbers. Only
# what works element by element means the same on both.
_ELEMENTWISE = {"clip", "interp", "sinc", "where", "round"}
_BUILTINS = {"abs", "bool", "float", "int", "max", "min", "pow", "range", "round"}
_SCALARS = {"b": types.boolean, "i": types.int64, "f": types.float64}
_NUMPY = ModuleType("numpy")  # as Numba has it, but with a clip that takes single numbers
vars(_NUMPY).update(vars(np), clip=runtime.clip)


class NeedsPython(Exception):
    """Code that only Brian2's NumPy target can run. The message says why."""


def body_of(function: Any) -> Any:
    """The Python function that Brian2's NumPy target would call, without its unit checks."""
    given = getattr(function, "implementations", {})
    if "numpy" in list(given):
        code = given["numpy"]._code
        if code is not None and getattr(code, "__name__", "") != "wrapper_function":
            function = code  # and not the wrapper that Brian2 itself puts round the body
    body = getattr(function, "pyfunc", function)
    return getattr(body, "_orig_func", body)


def is_placeholder(function: Any) -> bool:
    """Whether it returns nothing in Python, as those do that are written in C++ or Cython only."""
    body = body_of(function)
    if not isinstance(body, FunctionType):
        return body is None
    steps = [step for step in dis.get_instructions(body) if step.opname != "NOP"]
    return not any(
        (step.opname == "RETURN_CONST" and step.argval is not None)
        or (
            step.opname == "RETURN_VALUE" and (before.opname, before.argval) != ("LOAD_CONST", None)
        )
        for before, step in zip([steps[0], *steps], steps, strict=False)
    )


def captured(function: Any) -> tuple[Any, ...]:
    """What a function takes from around it, and its helpers from around them. Compiling freezes
    all of that."""
    return tuple(
        (np.shape(value), np.asarray(value).tobytes()) if _is_number(value) else _Same(value)
        for value in _reached(body_of(function), set())
    )


def reads_numbers(function: Any) -> bool:
    values = _reached(body_of(function), set())
    return any(_is_number(value) and not isinstance(value, brian2.Unit) for value in values)


@dataclass(frozen=True, eq=False)
class _Same:
    """Equal for one and the same object, whatever that says of itself."""

    value: Any

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, _Same) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def _reached(body: Any, seen: set[Any]) -> Iterator[Any]:
    if isinstance(body, FunctionType) and body not in seen and not _is_library(body):
        seen.add(body)
        for value in _surroundings(body).values():
            yield value
            yield from _reached(body_of(value), seen)


def compile_function(function: brian2.Function, kinds: str) -> tuple[Any, str]:
    """A C function for `intrinsics.call_address`, and the kind of its result.

    `kinds` has "b", "i" or "f" for each argument. Raises `NeedsPython` if Numba will not do.
    """
    if function.auto_vectorise:
        raise NeedsPython("it takes the indices of all elements")
    compiled, kind = _compiled(body_of(function), captured(function), kinds)
    if not _agrees_on_arrays(function, compiled, kinds):
        raise NeedsPython("it gives other results for arrays than for single numbers")
    return compiled, kind


def _agrees_on_arrays(function: brian2.Function, compiled: Any, kinds: str) -> bool:
    """Try both meanings. They differ where NumPy adds Booleans or changes an array in place."""
    rng, count = np.random.default_rng(0), 200
    reals = rng.choice([-1, 1], (len(kinds), count)) * 10 ** rng.uniform(
        -13, 3, (len(kinds), count)
    )
    samples = [
        {"b": row > 0, "i": rng.integers(-3, 9, count), "f": row}[kind]
        for kind, row in zip(kinds, reals, strict=True)
    ]
    arrays = [
        sample * unit if isinstance(unit, brian2.Quantity) else sample.copy()
        for sample, unit in zip(samples, function._arg_units, strict=True)
    ]
    try:
        with np.errstate(all="ignore"):
            whole = np.broadcast_to(np.asarray(body_of(function)(*arrays), float), count)
    except Exception:  # it was written for single numbers, or for other values than these
        return True
    fault = ctypes.c_uint32(0)
    singly = [compiled.ctypes(fault, *(float(x[k]) for x in samples)) for k in range(count)]
    scale = np.abs(whole[np.isfinite(whole)]).max(initial=0)
    return bool(fault.value) or np.allclose(singly, whole, 1e-6, 1e-12 * scale, equal_nan=True)


@cache
def _compiled(body: Any, _captured: tuple[Any, ...], kinds: str) -> tuple[Any, str]:
    arguments = [f"x{number}" for number in range(len(kinds))]
    converted = ", ".join(f"{kind}({x})" for kind, x in zip(kinds, arguments, strict=True))
    # An exception cannot pass through a kernel, so it is noted instead.
    source = f"""def entry({", ".join(["fault", *arguments])}):
        try: return f(compiled({converted}))
        except Exception: fault[0] = 1; return 0.0"""
    try:
        compiled = _translated(body, ())
        compiled.compile(tuple(_SCALARS[kind] for kind in kinds))
        [result] = {signature.return_type for signature in compiled.nopython_signatures}
        if isinstance(result, types.Array) and result.ndim == 0:  # as from np.where
            source, result = source.replace("))\n", ")[()])\n"), result.dtype
        names = {"compiled": compiled, **_SCALARS}
        exec(source, names)
        signature = types.float64(types.CPointer(types.uint32), *[types.float64] * len(kinds))
        entry = numba.cfunc(signature, error_model="numpy")(names["entry"])
    except (NumbaError, TypeError) as error:
        raise NeedsPython("Numba cannot compile it") from error
    return entry, "b" if result == types.boolean else "i" if result in types.integer_domain else "f"


def _translated(body: Any, callers: tuple[Any, ...]) -> Any:
    """A copy for Numba, in which quantities are plain numbers in SI units."""
    if isinstance(body, np.ufunc) or (callable(body) and _is_library(body)):
        name = getattr(body, "__name__", "")
        known: Any = body if getattr(math, name, None) is body else getattr(_NUMPY, name, None)
        if not _is_elementwise(known):
            raise NeedsPython(f"it calls {name}()")
        return numba.njit(lambda *arguments: known(*arguments)) if not callers else known
    if not isinstance(body, FunctionType):
        raise NeedsPython(f"it uses a {type(body).__name__}, and not only numbers and functions")
    if body in callers or body.__defaults__ or body.__kwdefaults__:
        raise NeedsPython(f"{body.__name__}() calls itself or has default arguments")
    for step in dis.get_instructions(body):
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF", "STORE_SUBSCR", "STORE_ATTR"):
            raise NeedsPython("it changes something")
    if any(isinstance(constant, CodeType) for constant in body.__code__.co_consts):
        raise NeedsPython("it defines a function or a comprehension")
    around = _surroundings(body)
    for step in dis.get_instructions(body):
        name = step.argval
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            if not (_is_elementwise(getattr(np, name, None)) or hasattr(math, name)):
                raise NeedsPython(f"it uses .{name}, which is not an elementwise function")
        elif step.opname == "LOAD_GLOBAL" and name not in (*around, *_BUILTINS):
            raise NeedsPython(f"it uses {name}")
    around = {name: _plain(value, (*callers, body)) for name, value in around.items()}
    cells = tuple(CellType(around[name]) for name in body.__code__.co_freevars)
    copy = FunctionType(body.__code__, around, body.__name__, None, cells)
    return numba.njit(copy, error_model="numpy", boundscheck=True)


def _plain(value: Any, callers: tuple[Any, ...]) -> Any:
    if _is_number(value):
        return np.array(value) if np.ndim(value) else np.asarray(value).item()
    if isinstance(value, ModuleType) and value.__name__.partition(".")[0] in (
        "brian2",
        "numpy",
        "math",
    ):
        return math if value is math else _NUMPY
    if isinstance(value, brian2.TimedArray):
        raise NeedsPython("it calls a TimedArray")
    return _translated(body_of(value), callers)


def _surroundings(body: FunctionType) -> dict[str, Any]:
    loaded = {step.argval for step in dis.get_instructions(body) if step.opname == "LOAD_GLOBAL"}
    outer = {name: body.__globals__[name] for name in sorted(loaded & body.__globals__.keys())}
    return outer | dict(inspect.getclosurevars(body).nonlocals)


def _is_library(function: Any) -> bool:
    module = f"{getattr(function, '__module__', '')}."
    return module.startswith(("brian2.core.", "brian2.units.", "math.", "numpy."))


def _is_elementwise(function: Any) -> bool:
    name = getattr(function, "__name__", "")
    return (
        isinstance(function, np.ufunc) or name in _ELEMENTWISE or getattr(math, name, 0) is function
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.ndarray)
