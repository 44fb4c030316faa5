"""Write a kernel's source: indented lines, and code with the loads and stores around it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from spikemaps.backends.compiler import expressions
from spikemaps.backends.compiler.program import Array, Axis, Code, Decay, Program, Ref, Statement
from spikemaps.backends.compiler.render import Renderer, type_name

Indices = Mapping[Axis, str]


class Writer:
    """Collects source lines, and notes which arrays they use and which of those they change."""

    def __init__(self, program: Program) -> None:
        self.lines: list[str] = []
        self.used: dict[Array, None] = {}
        self.changed: list[Array] = []
        self._program, self._depth = program, 0
        invariants = program.invariants
        names = {*invariants.refs, *(statement.target for statement in invariants.statements)}
        self.renderer = Renderer(program.names.dtypes, names)
        self.scales = {
            op.array: self.scratch(f"{op.array.name}_scale", np.float64, 2, fill=1)
            for op in program.operations
            if isinstance(op, Decay)
        }

    def line(self, text: str) -> None:
        self.lines.append("    " * self._depth + text)

    @contextmanager
    def block(self, header: str | None) -> Iterator[None]:
        """Indent what follows under `header`, if there is one."""
        if header is None:
            yield
            return
        self.line(f"{header}:")
        self._depth += 1
        before = len(self.lines)
        yield
        if len(self.lines) == before:
            self.line("pass")
        self._depth -= 1

    def use(self, array: Array, changing: bool = False) -> str:
        self.used[array] = None
        if changing:
            self.changed.append(array)
        return array.name

    def scratch(self, stem: str, dtype: Any, size: int | None, fill: Any = 0) -> str:
        """The name of a new array that starts each run as `fill`."""
        name = self._program.names.new(stem)
        return self.use(Array(name, np.dtype(dtype), size, lambda: fill))

    def once(self, code: Code) -> None:
        """The part of `code` that runs before its loop."""
        for name, ref in code.refs.items():
            if ref.axis is Axis.WHOLE:
                self.line(f"{name} = {self.use(ref.array)}")
            elif ref.axis is Axis.SHARED:
                self.load({name: ref}, {Axis.SHARED: "0"})
        self._statements(code.scalars)
        for name, ref in code.written.items():
            if ref.axis is Axis.SHARED:
                self.line(f"{self.use(ref.array, changing=True)}[0] = {name}")

    def load(self, refs: Mapping[str, Ref], indices: Indices) -> None:
        for name, ref in refs.items():
            if ref.axis in indices:
                truth = " != 0" if ref.array.dtype == bool else ""
                self.line(f"{name} = {self._cell(ref, indices)}{self._scaling(ref, 0)}{truth}")

    def each(
        self,
        code: Code,
        indices: Indices,
        present: str | None = None,
        cells: Mapping[Array, str] | None = None,
        loaded: Mapping[str, Ref] | None = None,
    ) -> None:
        """The part of `code` that runs for one element.

        Neurons change only if the expression `present` is true. `cells` overrides where some
        arrays are found, and `loaded` lists the refs that an outer loop has loaded.
        """
        cells = cells or {}
        for name, ref in code.refs.items():
            if ref.array in cells:
                self.line(f"{name} = {cells[ref.array]}")
            elif name not in (loaded or ()):
                self.load({name: ref}, indices)
        self._statements(code.vectors)
        for name, ref in code.written.items():
            if ref.axis in indices:
                self.use(ref.array, changing=True)
                cell = cells.get(ref.array) or self._cell(ref, indices)
                keep = f" if {present} else {cell}" if present and ref.axis is not Axis.OWN else ""
                self.line(f"{cell} = {name}{self._scaling(ref, 1)}{keep}")

    def _cell(self, ref: Ref, indices: Indices) -> str:
        offset = f" + {ref.offset}" if ref.offset else ""
        return f"{self.use(ref.array)}[{indices[ref.axis]}{offset}]"

    def _scaling(self, ref: Ref, which: int) -> str:
        scale = self.scales.get(ref.array)
        return f" * {type_name(ref.array.dtype)}({scale}[{which}])" if scale else ""

    def _statements(self, statements: tuple[Statement, ...]) -> None:
        for statement in statements:
            for draw in range(len(expressions.calls(statement.value, "rand"))):
                self.line("counter += chance.DRAW")
                self.line(f"random{draw} = chance.uniform(counter)")
            self.line(self.renderer.statement(statement))
