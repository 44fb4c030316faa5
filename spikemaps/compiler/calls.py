"""Turn the function calls in a model's code into calls of the functions that kernels have."""

import ast
import inspect
import math
from collections.abc import Callable
from typing import Any

import brian2
import numpy as np
from brian2.input.timedarray import _find_K

from spikemaps.compiler import check, expressions, user_functions
from spikemaps.compiler.bindings import Bindings
from spikemaps.compiler.expressions import ELEMENT, SEED, call, formula
from spikemaps.compiler.functions import BRIANS
from spikemaps.compiler.program import Array, Axis, Statement
from spikemaps.compiler.user_functions import NeedsPython
from spikemaps.errors import InputError

# By object, since a user may give another function one of these names.
_BUILT_IN = {brian2.DEFAULT_FUNCTIONS[name]: name for name in BRIANS}
_LONGEST_SCAN = 48  # comparisons that vector instructions make for the price of one search


class Calls:
    """Serves one piece of `runner`'s code. `refer` gives that code a name for an array, and
    `streams` are statements that must run before it."""

    def __init__(
        self, runner: Any, bindings: Bindings, refer: Callable[[str, Array, Axis], str]
    ) -> None:
        self._runner, self._bindings, self._refer = runner, bindings, refer
        self.streams: list[Statement] = []

    def translate(
        self, name: str, function: Any, arguments: list[ast.expr], scalar: bool
    ) -> ast.expr:
        """The call of `function`, in a statement that runs once if `scalar`."""
        self._bindings.external(self._runner.group, name)  # so that another in its place is noticed
        if built_in := _BUILT_IN.get(function):
            return call(
                built_in, *arguments, *(self._key(scalar) if BRIANS[built_in].random else ())
            )
        if type(function) is brian2.TimedArray:
            return self._table_lookup(name, *arguments)
        if type(function) is brian2.BinomialFunction:
            return self._binomial(function, scalar)
        if not isinstance(function, brian2.Function):
            raise InputError(f"{self._runner.name!r} calls {name}(), which is not a function.")
        return self._users_own(name, function, arguments)

    def checked(
        self, index: ast.expr, size: ast.expr, present_size: Callable[[], int], complaint: str
    ) -> ast.expr:
        """`index`, kept below `size`. If it strays, the run ends with the `complaint`."""
        reader = self._runner.name

        def verify(noted: np.ndarray) -> None:
            if not 0 <= (furthest := noted.view(np.int32)[0]) < present_size():
                asked = complaint.format(furthest)
                raise InputError(f"{reader!r} asks {asked} 0 to {present_size() - 1}.")

        return call("checked", index, self._whole(self._bindings.fault("furthest", verify)), size)

    def _key(self, scalar: bool) -> tuple[ast.expr, ast.expr]:
        """The stream and the element for a new place that draws random numbers."""
        bindings = self._bindings
        tick, stream = (
            bindings.clocks.of(self._runner.clock).tick,
            bindings.names.new("stream", np.int64),
        )
        bindings.random_places += 1
        self.streams.append(
            Statement(stream, formula(f"stream({SEED}, {bindings.random_places}, {tick})"))
        )
        return formula(stream), formula("0" if scalar else ELEMENT)

    def _parameter(self, stem: str, dtype: type, source: Callable[[], Any]) -> ast.expr:
        return formula(
            self._refer(stem, self._bindings.parameter(stem, dtype, source), Axis.SHARED)
        )

    def _whole(self, array: Array) -> ast.expr:
        return formula(self._refer(array.name, array, Axis.WHOLE))

    def _table_lookup(self, name: str, time: ast.expr, column: ast.expr | None = None) -> ast.expr:
        """A TimedArray call. Its values and length may differ from run to run."""
        table, parameter = self._bindings.external(self._runner.group, name), self._parameter
        values = self._bindings.in_place(name, np.float64, lambda: table().values.ravel())
        # Brian2 rounds time to a finer grid first, so that a row starts on its own time step.
        fineness = _find_K(self._runner.group.clock.dt_, table().dt)
        row = call(
            "table_row",
            time,
            parameter("grain", np.float64, lambda: table().dt / fineness),
            parameter("fineness", np.int64, lambda: fineness),
            parameter("rows", np.int64, lambda: len(table().values)),
        )
        columns = parameter("columns", np.int64, lambda: table().values[0].size)
        if column is not None:
            complaint = f"the TimedArray {name!r} for column {{}}, but it has only columns"
            column = self.checked(column, columns, lambda: table().values[0].size, complaint)
        return call("table_value", self._whole(values), row, column or ast.Constant(0), columns)

    def _binomial(self, function: Any, scalar: bool) -> ast.expr:
        """As in Brian2, a normal distribution may stand in where the mean is over 5."""
        from scipy.special import bdtr

        given = inspect.getclosurevars(function.implementations["numpy"]._code).nonlocals
        if "loc" in given:
            mean, spread = (
                self._parameter(k, np.float64, given[k].__float__) for k in ("loc", "scale")
            )
            return formula("z * s + m", z=call("randn", *self._key(scalar)), s=spread, m=mean)
        trials, chance = int(given["n"]), float(given["p"])
        if not 0 <= chance <= 1:
            raise InputError(
                f"{self._runner.name!r} has a chance of {chance:g} per step. Lower the rate or dt."
            )
        cumulative = bdtr(np.arange(trials), trials, chance)
        # No draw can tell the tails from 0 and 1. Rounding the length up spares new kernels.
        least = int(np.searchsorted(cumulative, 2.0**-53))
        length = 4 * math.ceil(max(int(np.searchsorted(cumulative, 1 - 2.0**-53)) - least, 1) / 4)
        table = np.append(cumulative[least:], np.ones(length))[:length]
        array = self._bindings.parameter("cumulative", np.float64, lambda: table, length)
        counts = [f"passed(table, {first}, drawn)" for first in range(0, length, 4)]
        count = (
            " + ".join(counts) if length <= _LONGEST_SCAN else f"bisected(table, {length}, drawn)"
        )
        drawn = call("rand", *self._key(scalar))
        return formula(f"{least} + {count}", table=self._whole(array), drawn=drawn)

    def _users_own(self, name: str, function: Any, arguments: list[ast.expr]) -> ast.expr:
        bindings, caller = self._bindings, self._runner.name
        if user_functions.is_placeholder(function):
            check.refuse(self._runner, f"the function {name}(), which has no body in Python")
        kinds = "".join(expressions.kind(argument, bindings.names.dtypes) for argument in arguments)
        try:
            if bindings.has_callbacks and user_functions.reads_numbers(function):
                raise NeedsPython("it reads variables that Python code could change during the run")
            compiled, kind = user_functions.compile_function(function, kinds)
        except NeedsPython as reason:
            raise NeedsPython(f"it calls {name}(), and {reason}") from reason

        def verify(noted: np.ndarray) -> None:
            if noted[0]:
                raise InputError(
                    f"{name}() raised an exception when {caller!r} called it. Run the model with"
                    " Brian2 itself to see which."
                )

        address = self._parameter(name, np.int64, lambda: compiled.address)
        result = call(
            "user_function", address, self._whole(bindings.fault("raised", verify)), *arguments
        )
        return formula({"b": "x != 0", "i": "int(x)", "f": "x"}[kind], x=result)
