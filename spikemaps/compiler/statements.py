"""Turn one Brian2 code runner's abstract code into statements over a program's arrays."""

import ast
from typing import Any

import numpy as np
from brian2.codegen.translation import analyse_identifiers, make_statements
from brian2.core.functions import DEFAULT_CONSTANTS
from brian2.core.namespace import DEFAULT_UNITS
from brian2.core.variables import ArrayVariable, Constant
from brian2.equations.unitcheck import check_units_statements

from spikemaps.compiler import cautions, check, expressions
from spikemaps.compiler.bindings import Bindings
from spikemaps.compiler.calls import Calls
from spikemaps.compiler.clocks import is_clock
from spikemaps.compiler.program import Array, Axis, Code, Ref, Statement

_AXES = {
    "_idx": Axis.OWN,
    "_sub_idx": Axis.OWN,
    "_presynaptic_idx": Axis.PRE,
    "_postsynaptic_idx": Axis.POST,
}
_TIMESTAMPS = ("lastspike", "lastupdate")  # double precision even in a single-precision model


class CodeReader:
    """Reads `text` as `runner` would run it. The result is `code`; `locals` maps Brian2's names
    to the program's."""

    def __init__(self, runner: Any, text: str, bindings: Bindings) -> None:
        self._runner, self._group, self._bindings = runner, runner.group, bindings
        self._refs: dict[str, Ref] = {}
        self.locals: dict[str, str] = {}
        self._calls = Calls(runner, bindings, self._refer)
        self._resolve(text)
        if runner.check_units:
            check_units_statements(text, self._variables)
        # Brian2's own optimiser fixes the order of arithmetic, so float64 rounds as it does there.
        scalars, vectors = make_statements(text, self._variables, self._working_dtype())
        once, each = (tuple(map(self._statement, part)) for part in (scalars, vectors))
        self.code = Code(self._refs, (*self._calls.streams, *once), each)
        self._check_code()
        cautions.about_order(runner, vectors, {**self._known, **self._variables}, self._indices)
        cautions.about_aliases(runner, self.code, {v: k for k, v in self.locals.items()})

    def _check_code(self) -> None:
        individual = {name for name, ref in self._refs.items() if not ref.is_common}
        individual |= {statement.target for statement in self.code.vectors}
        if any(expressions.names(statement.value) & individual for statement in self.code.scalars):
            check.refuse(self._runner, "giving a shared value one that differs between elements")
        written = list(self.code.written.values())
        places = {(r.array, r.axis, r.offset, r.index and ast.dump(r.index)) for r in written}
        if len(places) < len(written):
            check.refuse(self._runner, "writing one variable under two names")

    def _resolve(self, text: str) -> None:
        extra = getattr(self._runner, "variables", None)
        self._known = {**self._group.variables, **(extra or {})}
        self._indices = self._group.variables.indices.copy()
        self._indices.update(extra.indices if extra else {})
        _, used, unknown = analyse_identifiers(text, self._known, recursive=True)
        # Brian2 warns of a name with two meanings only if the user wrote it.
        _, *users = analyse_identifiers(self._runner.user_code or text, self._known, recursive=True)
        self._variables = self._group.resolve_all(
            sorted(used | unknown),
            self._bindings.namespace,
            user_identifiers=set().union(*users),
            additional_variables=extra,
        )

    def _working_dtype(self) -> type:
        dtypes = {
            np.dtype(variable.dtype).type
            for variable in self._variables.values()
            if isinstance(variable, ArrayVariable)
            and not variable.scalar
            and variable.name not in _TIMESTAMPS
        }
        return np.float32 if np.float32 in dtypes and np.float64 not in dtypes else np.float64

    def _statement(self, statement: Any) -> Statement:
        target, text = statement.var, _by_cases(statement)
        if statement.inplace:
            text = f"{target} {statement.op[:-1]} ({text})"
        parsed = ast.parse(str(text).strip(), mode="eval").body
        check.check_syntax(self._runner, parsed)
        value = self._translated(parsed, statement.scalar)
        variable = self._variables.get(target)
        if isinstance(variable, ArrayVariable | Constant):
            self._check_write(target, variable)
            return Statement(self._local(target), value, self._guard(target))
        if target not in self.locals:
            dtype = np.dtype(statement.dtype)
            wide = statement.scalar and dtype.kind == "f"
            self.locals[target] = self._bindings.names.new(target, np.float64 if wide else dtype)
        elif target not in self._known:
            dtypes = self._bindings.names.dtypes
            if dtypes[self.locals[target]].kind != "f" == expressions.kind(value, dtypes):
                # Brian2's compiled targets would truncate it, and its NumPy target would not.
                check.refuse(
                    self._runner, f"a real value for {target!r}, which began as an integer"
                )
        return Statement(self.locals[target], value)

    def _check_write(self, name: str, variable: Any) -> None:
        if variable.read_only:
            check.refuse(self._runner, f"writing to the read-only {name!r}")
        if (
            variable.scalar or self._indices[name] == "0"
        ) and self._runner.template != "stateupdate":
            check.refuse(self._runner, f"writing to the shared {name!r} outside run_regularly")

    def _guard(self, target: str) -> str | None:
        """The `not_refractory` that protects an `(unless refractory)` variable from this code."""
        condition = self._variables[target].conditional_write
        if condition is None or condition.name in (self._runner.override_conditional_write or ()):
            return None
        protected = [
            name
            for name, variable in self._variables.items()
            if name == condition.name or getattr(variable, "conditional_write", None) is not None
        ]
        if len({self._indices[name] for name in protected}) > 1:
            # Brian2 has one not_refractory for both, so the outcome depends on how they are named.
            check.refuse(self._runner, "(unless refractory) variables of both neurons together")
        self._variables = {**self._variables, condition.name: condition}
        self._known[condition.name] = condition
        self._indices[condition.name] = self._indices[target]
        return self._local(condition.name)

    def _translated(self, expression: ast.expr, scalar: bool) -> ast.expr:
        def translate(node: ast.expr) -> ast.expr | None:
            match node:
                case ast.Name(name):
                    variable = self._variables.get(name)
                    if isinstance(variable, Constant) and not self._is_external(name):
                        return ast.Constant(np.asarray(variable.get_value()).item())
                    return expressions.name(self._local(name))
                case ast.Call(ast.Name(name), given):
                    arguments = [expressions.rewrite(argument, translate) for argument in given]
                    return self._calls.translate(name, self._variables.get(name), arguments, scalar)
                case ast.BinOp(ast.Call(ast.Name("exp") as exp, [x]), ast.Pow(), p):
                    # Brian2 turns exp(x/18) into exp(x)**(1/18), which costs three times as much.
                    return translate(ast.Call(exp, [ast.BinOp(x, ast.Mult(), p)], []))
            return None

        return expressions.rewrite(expression, translate)

    def _is_external(self, name: str) -> bool:
        return not any(name in table for table in (self._known, DEFAULT_CONSTANTS, DEFAULT_UNITS))

    def _local(self, name: str) -> str:
        if name not in self.locals:
            self.locals[name] = self._bind(name, self._variables[name])
        return self.locals[name]

    def _bind(self, name: str, variable: Any) -> str:
        bindings = self._bindings
        if isinstance(variable, Constant):
            dtype = {"b": bool, "i": np.int64}.get(np.dtype(variable.dtype).kind, np.float64)
            value = bindings.external(self._group, name)
            return self._refer(name, bindings.parameter(name, dtype, value), Axis.SHARED)
        if not isinstance(variable, ArrayVariable) or self._is_external(name):
            check.refuse(self._runner, f"{name!r}, which is not a constant or a variable here")
        if is_clock(variable.owner):
            clock = bindings.clocks.of(variable.owner)
            if variable.name == "dt":
                return self._refer(name, clock.dt, Axis.SHARED)
            return clock.t if variable.name == "t" else clock.tick
        if np.dtype(variable.dtype) not in check.DTYPES:
            check.refuse(self._runner, f"the type {np.dtype(variable.dtype)} of {name!r}")
        array, index = bindings.array(variable), self._indices[name]
        if variable.scalar:
            return self._refer(name, array, Axis.SHARED)
        if index not in _AXES:
            return self._refer(name, array, Axis.LINKED, index=self._link(name, array, index))
        offset = int(self._known[index].get_value()[0]) if index == "_sub_idx" else 0
        return self._refer(name, array, _AXES[index], offset)

    def _link(self, name: str, array: Array, index: str) -> ast.expr:
        """Which element of `array` the linked variable `name` stands for."""
        if index == "0":
            return ast.Constant(0)
        self._variables = {**self._variables, index: self._known[index]}
        picked, size = expressions.name(self._local(index)), array.size or 0
        if self._known[index].read_only:  # Brian2 has checked it
            return picked
        complaint = f"the linked variable {name!r} for element {{}}, but {array.owner!r} has only"
        return self._calls.checked(picked, ast.Constant(size), lambda: size, complaint)

    def _refer(
        self, stem: str, array: Array, axis: Axis, offset: int = 0, index: ast.expr | None = None
    ) -> str:
        local = self._bindings.names.new(stem, array.dtype)
        self._refs[local] = Ref(array, axis, offset, index)
        return local


def _by_cases(statement: Any) -> str:
    """The value of a statement, split on its one Boolean if Brian2 found both cases simpler. That
    takes the exponentials out of an exactly integrated `(unless refractory)` equation."""
    flags = statement.used_boolean_variables or ()
    if len(flags) != 1 or sum(statement.complexities.values()) >= statement.complexity_std:
        return statement.expr
    cases = {case[0][1]: text for case, text in statement.boolean_simplified_expressions.items()}
    return f"({cases[True]}) if {next(iter(flags))} else ({cases[False]})"
