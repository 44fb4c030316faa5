"""Write a kernel's source: indented lines, and code with the loads and stores around it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import groupby
from typing import Any

import numpy as np

from spikemaps.compiler.functions import Target
from spikemaps.compiler.plan import Plan
from spikemaps.compiler.program import (
    Array,
    Axis,
    Clock,
    Code,
    Connectivity,
    Decay,
    Log,
    Operation,
    Ref,
    Statement,
)
from spikemaps.compiler.render import Renderer, coefficients, type_name

Indices = Mapping[Axis, str]
NEURON = {Axis.OWN: "n"}
SYNAPSE = {Axis.OWN: "n", Axis.PRE: "i", Axis.POST: "j"}


class Writer:
    """Collects source lines, and notes which arrays they use and which of those they change."""

    def __init__(self, plan: Plan, target: Target, reordering: bool = False) -> None:
        plan = plan.copy()
        self.lines: list[str] = []
        self.used: dict[Array, None] = {}
        self.changed: list[Array] = []
        self.names, self.values, self._depth = plan.program.names, plan.values, 0
        self._clocks = plan.program.clocks
        self.renderer = Renderer(self.names.dtypes, coefficients(plan.program), target, reordering)
        self.scales = {
            op.array: self.scratch(f"{op.array.name}_scale", np.float64, 2, fill=1, private=True)
            for op in plan.program.operations
            if isinstance(op, Decay)
        }

    def line(self, *texts: str) -> None:
        self.lines += ("    " * self._depth + text for text in texts)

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

    def scratch(
        self, stem: str, dtype: Any, size: int | None, fill: Any = 0, private: bool = False
    ) -> str:
        """The name of a new array that starts each run as `fill`."""
        return self.scratch_array(stem, dtype, size, fill, private).name

    def scratch_array(
        self, stem: str, dtype: Any, size: int | None, fill: Any = 0, private: bool = False
    ) -> Array:
        array = Array(self.names.new(stem), np.dtype(dtype), size, private=private)
        self.use(self.values.hold(array, fill))
        return array

    def table(self, stem: str, dtype: Any, source: Callable[[], np.ndarray]) -> str:
        """The name of a new array that `source` gives before each run."""
        return self.use(
            self.values.bind(Array(self.names.new(stem), np.dtype(dtype), None), source)
        )

    def ticks(self, clock: Clock) -> int:
        """The tick at which the run ends, for a kernel that is written for one duration."""
        return int(self.values[clock.ticks][1])

    def start_clocks(self) -> None:
        for clock in self._clocks:
            self.line(f"{clock.tick} = {clock.first} = int64({self.use(clock.ticks)}[0])")
            self.line(f"{clock.t}_dt = {self.use(clock.dt)}[0]")

    def read_clocks(self, by_ticks: bool = False) -> None:
        """Set each clock's time and, by Brian2's rule, whether it is due.

        With `by_ticks`, clocks that nest are compared in whole numbers, for their present dt.
        """
        for clock in self._clocks:
            listed = clock.times and f"{self.use(clock.times)}[{clock.tick}]"
            self.line(f"{clock.t} = {listed or f'{clock.tick} * {clock.t}_dt'}")
        leaders = self._leaders
        now = f"min({', '.join(c.t for c in leaders)})" if len(leaders) > 1 else leaders[0].t
        shortest = next((clock for clock in self._clocks if clock.fastest), leaders[0])
        for clock in (clock for clock in self._clocks if not clock.every_step):
            if by_ticks and shortest.every_step:
                steps = round(self.values[clock.dt] / self.values[shortest.dt])
                self.line(f"{self.is_due(clock)} = {clock.tick} * {steps} <= {shortest.tick}")
            else:
                self.line(f"{self.is_due(clock)} = {clock.t} - {now} < 1e-4 * {shortest.t}_dt")

    @property
    def _leaders(self) -> list[Clock]:
        """Those of which at least one is due in every step."""
        return [clock for clock in self._clocks if clock.every_step] or [*self._clocks]

    def note_end(self, last_tick: Callable[[Clock], str | int]) -> None:
        """Set `finished` once no leading clock has a step left."""
        running = (
            f"({self.is_due(c) or True} & ({c.tick} < {last_tick(c)}))" for c in self._leaders
        )
        self.line(f"finished = not ({' | '.join(running)})")

    def is_due(self, clock: Clock) -> str | None:
        """The name of that condition, unless it always holds."""
        return None if clock.every_step else f"{clock.tick}_due"

    def when_due(self, clock: Clock) -> AbstractContextManager[None]:
        return self.block((due := self.is_due(clock)) and f"if {due}")

    def schedule(
        self,
        operations: Iterable[Operation],
        write: Callable[[Operation], None],
        seldom: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """Each operation when it is due. Those that most steps may skip go inside `seldom`."""
        for clock, stretch in groupby(operations, lambda operation: operation.clock):
            with self.when_due(clock), nullcontext() if clock.every_step else seldom():
                for operation in stretch:
                    self.line(f"# {type(operation).__name__}")
                    write(operation)

    def advance_clocks(self) -> None:
        for clock in self._clocks:
            self.line(f"{clock.tick} += {self.is_due(clock) or 1}")

    def needs_rescaling(self, array: Array) -> str:
        """When a deferred scale must be applied. A `Ledger` bears little growth."""
        return f"not 1e-9 < abs({self.scales[array]}[0]) < 4"

    def element(self, projection: Connectivity | None) -> dict[Axis, str]:
        """The indices for neuron or sparse synapse n."""
        if projection is None:
            return {Axis.OWN: "n"}
        pre, post = self.use(projection.pre), self.use(projection.post)
        return {Axis.OWN: "n", Axis.PRE: f"{pre}[n]", Axis.POST: f"{post}[n]"}

    def append(self, log: Log) -> None:
        for value, column in log.columns.items():
            self.line(f"{self.use(column)}[{log.fill.name}[0]] = {value}")
        self.line(f"{log.fill.name}[0] += 1")

    def once(self, code: Code) -> None:
        """The part of `code` that runs before its loop."""
        for name, ref in code.refs.items():
            if ref.axis is Axis.WHOLE:
                self.line(f"{name} = {self.use(ref.array)}")
            elif ref.is_common:
                self.load({name: ref}, {Axis.SHARED: "0"})
        self._statements(code.scalars)
        # Converted here, because a float64 inside the loop would halve the length of its vectors.
        for array in dict.fromkeys(ref.array for ref in code.refs.values()):
            if scale := self.scales.get(array):
                for which in (0, 1):
                    self.line(f"{scale}_{which}_ = {type_name(array.dtype)}({scale}[{which}])")
        for name, ref in code.written.items():
            if ref.axis is Axis.SHARED:
                self.line(f"{self.use(ref.array, changing=True)}[0] = {name}")

    def load(self, refs: Mapping[str, Ref], indices: Indices) -> None:
        for name, ref in refs.items():
            if ref.axis in indices or ref.axis is Axis.LINKED:
                truth = " != 0" if ref.array.dtype == bool else ""
                self.line(f"{name} = {self._cell(ref, indices)}{self._scaling(ref, 0)}{truth}")

    def store(self, refs: Mapping[str, Ref], indices: Indices) -> None:
        for name, ref in refs.items():
            self.use(ref.array, changing=True)
            self.line(f"{self._cell(ref, indices)} = {name}{self._scaling(ref, 1)}")

    def each(
        self,
        code: Code,
        indices: Indices,
        present: str | None = None,
        cells: Mapping[Array, str] | None = None,
        held: Collection[str] = (),
        loaded: Collection[str] = (),
    ) -> None:
        """The part of `code` that runs for one element.

        Neurons change only if the expression `present` is true. `cells` overrides where some
        arrays are found. The caller loads the refs in `loaded`, and loads and stores those `held`.
        """
        cells = cells or {}
        for name, ref in code.refs.items():
            if ref.array in cells and name not in loaded:
                self.line(f"{name} = {cells[ref.array]}")
            elif name not in (*held, *loaded):
                self.load({name: ref}, indices)
        written = {
            name: ref for name, ref in code.written.items() if ref.axis in (*indices, Axis.LINKED)
        }
        masked = [name for name, ref in written.items() if present and ref.axis is not Axis.OWN]
        for name in masked:
            self.line(f"{name}_was = {name}")
        self._statements(code.vectors)
        for name in masked:
            self.line(f"{name} = {name} if {present} else {name}_was")
        for name, ref in written.items():
            if ref.array in cells:
                self.line(f"{cells[ref.array]} = {name}")
                self.use(ref.array, changing=True)
            elif name not in held:
                self.store({name: ref}, indices)

    def _cell(self, ref: Ref, indices: Indices) -> str:
        if ref.index is not None:
            return f"{self.use(ref.array)}[int64({self.renderer.expression(ref.index)})]"
        offset = f" + {ref.offset}" if ref.offset else ""
        return f"{self.use(ref.array)}[{indices[ref.axis]}{offset}]"

    def _scaling(self, ref: Ref, which: int) -> str:
        scale = self.scales.get(ref.array)
        if scale and which and self.renderer.target == "cuda":  # only a thread that stores divides
            return f" * {type_name(ref.array.dtype)}(1.0 / {scale}[0])"
        return f" * {scale}_{which}_" if scale else ""

    def _statements(self, statements: tuple[Statement, ...]) -> None:
        for text in self.renderer.statements(statements):
            self.line(text)
