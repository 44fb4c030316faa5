"""Write a plan as one Numba function that advances the whole network."""

from dataclasses import dataclass
from functools import singledispatchmethod

import numpy as np

from spikemaps.compiler import program as ir
from spikemaps.compiler.cpu.ledger import Ledger
from spikemaps.compiler.cpu.loops import each_spike, vector_loop
from spikemaps.compiler.cpu.queue import Queues
from spikemaps.compiler.cpu.synapses import Synapses, splits_by
from spikemaps.compiler.cpu.team import Solo, Team
from spikemaps.compiler.memory import Memory
from spikemaps.compiler.passes.joining import MatrixUpdate, UpdateAndThreshold, as_matrix_update
from spikemaps.compiler.passes.trace_sums import TraceSum
from spikemaps.compiler.plan import Plan
from spikemaps.compiler.program import Axis, neuron_count
from spikemaps.compiler.render import stored_as
from spikemaps.compiler.writer import NEURON, Writer

_HEADER = '''\
import math

import numpy as np
from numba import boolean, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, void

from spikemaps.compiler.library import elementary, intrinsics, notes, queues, relaxed, rng, teamwork
from spikemaps.compiler.library import runtime as rt
from spikemaps.compiler.library.intrinsics import pointer
from spikemaps.compiler.library.pipeline import OPTIONS
from spikemaps.compiler.library.regions import region
from spikemaps.compiler.library.relaxed import add, div, mul, sub
from spikemaps.compiler.library.vectors import one_by_one, rolled
from spikemaps.jit import cached_njit

ARGUMENTS = void(uint8[::1], int64[::1], int64, int64, int64, int64)


@cached_njit(ARGUMENTS, **OPTIONS)
def advance(arena, addresses, seed, thread, threads, steps):
    """Run up to `steps` time steps, pausing early for a full log or queue, or for Python code. With
    no steps, finish all deferred work."""
'''
_SHORTEST_ROW = 4  # the mean number of synapses from which it pays to take them neuron by neuron

STEPS, PAUSE, FINISHED = range(3)  # the cells of a kernel's `progress`


@dataclass(frozen=True)
class Emitted:
    """A kernel's source, and what its caller must know.

    Attributes
    ----------
    addressed
        The arrays that it finds through `addresses`, in order.
    progress
        Holds the steps that the last call took, the callback at which it paused (counted from 1),
        and whether the run is over.
    signals
        What its threads meet on, if it can have up to `parts` of them.
    cycles
        If it is profiled, the time that each operation has taken.
    """

    source: str
    memory: Memory
    addressed: list[ir.Array]
    queues: dict[str, Queues]
    progress: ir.Array
    parts: int
    signals: ir.Array | None
    cycles: ir.Array | None


def emit(plan: Plan, parts: int | None = None, profiled: bool = False) -> Emitted:
    """The kernel for a team that works on `parts`, or with None for a single thread."""
    emitter = _Emitter(plan, parts, profiled)
    out, team = emitter.out, emitter.team
    memory = Memory(plan, out)
    addressed = [*memory.in_place, *(a for a in memory.slots if a.private and (parts or 1) > 1)]
    places = {array: f"arena, {slot.offset}" for array, slot in memory.slots.items()}
    places |= {array: f"addresses[{number}], 0" for number, array in enumerate(addressed)}
    pointers = [
        f"{array.name} = region(pointer({at}, {stored_as(array.dtype)}), {number})"
        for number, (array, at) in enumerate(places.items())
    ]
    source = _HEADER + "".join(f"    {line}\n" for line in pointers + out.lines)
    signals = team.signals if isinstance(team, Team) else None
    queues = emitter.synapses.queues
    return Emitted(
        source, memory, addressed, queues, emitter.progress, parts or 1, signals, emitter.cycles
    )


class _Emitter:
    def __init__(self, plan: Plan, parts: int | None, profiled: bool) -> None:
        self._plan, self._program = plan, plan.program
        # How LLVM reorders float32 arithmetic could depend on the number of parts.
        self.out = out = Writer(plan, "cpu", reordering=parts is None)
        self.team = Solo(out) if parts is None else Team(out, plan.program, parts)
        self.synapses = Synapses(out, plan, self.team)
        operations = plan.program.operations
        self._ledgers = [
            Ledger(out, plan.program, op) for op in operations if isinstance(op, TraceSum)
        ]
        self.progress = out.scratch_array("progress", np.int64, 3, private=True)
        self.cycles = (
            out.scratch_array("cycles", np.int64, len(operations), private=True)
            if profiled
            else None
        )
        self._write()

    def _write(self) -> None:
        out, clocks, progress = self.out, self._program.clocks, self.progress.name
        out.line("mode = intrinsics.flush_denormals(-1)")
        out.once(self._program.invariants)
        out.start_clocks()
        out.line("step, crowded = 0, False")
        out.line(f"pause, finished = {progress}[{PAUSE}], {progress}[{FINISHED}] != 0")
        with out.block("while step < steps"):
            self._step()
        with out.block("if steps == 0"):
            self._finish()
        for clock in clocks:
            out.line(f"{clock.ticks.name}[0] = {clock.tick}")
        for cell, value in {STEPS: "step", PAUSE: "pause", FINISHED: "finished"}.items():
            out.line(f"{progress}[{cell}] = {value}")
        out.line("intrinsics.flush_denormals(mode)")

    def _step(self) -> None:
        out, program = self.out, self._program
        out.read_clocks()
        out.note_end(lambda clock: f"{clock.ticks.name}[1]")
        with out.block("if finished"):
            out.line("break")
        self._schedule()
        for ledger in self._ledgers:
            with out.block(f"if {ledger.is_due}"):
                ledger.settle()
        out.advance_clocks()
        out.line("step += 1")
        for log in (op.log for op in program.operations if hasattr(op, "log")):
            limit = log.capacity - self.team.steps_to_stop * log.burst
            out.line(f"crowded |= (thread == 0) and {out.use(log.fill)}[0] > {limit}")
        with out.block(f"if {self.team.end_step()}"):
            out.line("break")

    def _schedule(self) -> None:
        """The kernel returns at each callback, and its next call skips what came before."""
        out, waiting, callbacks = self.out, list[ir.Operation](), 0
        for operation in self._program.operations:
            if not isinstance(operation, ir.Callback):
                waiting.append(operation)
                continue
            callbacks += 1
            with out.block(f"if pause < {callbacks}"):
                out.schedule(waiting, self._timed, self.team.seldom)
                with out.when_due(operation.clock):
                    out.line(f"pause = {callbacks}")
                    out.line("break")
            waiting = []
        out.schedule(waiting, self._timed, self.team.seldom)
        out.line("pause = 0")

    def _finish(self) -> None:
        self.synapses.merge()
        for ledger in self._ledgers:
            ledger.settle()
        for array, scale in self.out.scales.items():
            self.out.line(
                f"rt.rescale({self.out.use(array, changing=True)}, 0, {array.size}, {scale})"
            )

    def _timed(self, operation: ir.Operation) -> None:
        if self.cycles is None:
            return self._operation(operation)
        number = next(k for k, other in enumerate(self._program.operations) if other is operation)
        self.out.line(f"{self.cycles.name}[{number}] -= intrinsics.cycles()")
        self._operation(operation)
        return self.out.line(f"{self.cycles.name}[{number}] += intrinsics.cycles()")

    @singledispatchmethod
    def _operation(self, operation: ir.Operation) -> None:
        raise NotImplementedError(type(operation))

    @_operation.register
    def _state_update(self, update: ir.StateUpdate) -> None:
        out, code, projection = self.out, update.code, update.projection
        if matrix := as_matrix_update(self._plan, update):
            return self._matrix_update(matrix)
        self.synapses.merge(code)
        if update.only_if:  # it is a pass's own, so all threads may take part and decide alike
            with self.team.working(ir.Code(code.refs, code.scalars).only(()), 0, {Axis.OWN: 0}):
                out.once(code)
            with out.block(f"if {update.only_if}"), self.team.seldom():
                return self._sweep(update, once=False)
        for side in (
            (Axis.POST, Axis.PRE) if projection and not code.is_independent(Axis.OWN) else ()
        ):
            assert projection
            long = projection.size >= _SHORTEST_ROW * len(projection.neurons(side))
            if long and code.is_independent(Axis.OWN, side):
                return self.synapses.by_rows(update, side)
        return self._sweep(update)

    def _sweep(self, update: ir.StateUpdate, once: bool = True) -> None:
        out, code = self.out, update.code
        # A subgroup is split as its whole group is, so that no barrier need come between them.
        first = next((ref for ref in code.written.values() if ref.axis is Axis.OWN), None)
        size, origin = (first.array.size or 0, first.offset) if first else (update.size, 0)
        with self.team.working(code, size, {Axis.OWN: size}, origin) as share:
            if once:
                out.once(code)
            if code.vectors:
                ends = share.within(range(origin, origin + update.size))
                with out.block(vector_loop("n", *(f"{end} - {origin}" for end in ends))):
                    out.each(code, out.element(update.projection))

    @_operation.register
    def _matrix_update(self, update: MatrixUpdate) -> None:
        out, code, projection = self.out, update.code, update.projection
        self.synapses.merge(code)
        ledgers = [ledger for ledger in self._ledgers if code.touches(ledger.matrix)]
        for ledger in ledgers:
            ledger.settle_notes()
        side = Axis.PRE if code.is_independent(Axis.OWN, Axis.PRE) else Axis.POST
        with self.team.working(
            code, projection.group_size(side), splits_by(projection, side)
        ) as share:
            for part in update.parts:
                out.once(part)
            sources = projection.sources
            rows = share.within(sources) if side is Axis.PRE else (sources.start, sources.stop)
            with out.block("for i in range({}, {})".format(*rows)):
                for ledger in ledgers:
                    ledger.settle_row()
                for part in update.parts:
                    self.synapses.dense_row(
                        part, projection, Axis.PRE, None if side is Axis.PRE else share
                    )

    @_operation.register
    def _decay(self, decay: ir.Decay) -> None:
        out, scale, size = self.out, self.out.scales[decay.array], decay.array.size or 0
        out.line(f"{scale}[0] *= {decay.factor}")
        out.line(f"{scale}[1] = 1.0 / {scale}[0]")
        with (
            out.block(f"if {out.needs_rescaling(decay.array)}"),
            self.team.seldom(),
            self.team.working(ir.Code(), size, {Axis.OWN: size}) as share,
        ):
            for ledger in self._ledgers:
                if ledger.trace is decay.array:
                    ledger.note_rescaling()
            out.line(f"rt.rescale({out.use(decay.array)}, {share.first}, {share.last}, {scale})")

    @_operation.register
    def _threshold(self, threshold: ir.Threshold) -> None:
        out, code, size = self.out, threshold.code, neuron_count(threshold.spikes)
        parts = threshold.parts if isinstance(threshold, UpdateAndThreshold) else (code,)
        flags = out.scratch("fired", bool, -(-size // 64) * 64)
        with self.team.working(code, size, {Axis.OWN: size}) as share:
            for part in parts:
                out.once(part)
            with out.block(vector_loop("n", share.first, share.last)):
                for part in parts:
                    out.each(part, NEURON)
                out.line(f"{flags}[n] = {code.statements[-1].target}")
        self.team.list_spikes(flags, share, threshold.spikes)

    @_operation.register
    def _replay(self, replay: ir.Replay) -> None:
        out, train = (
            self.out,
            (replay.ticks, replay.neurons, replay.count, replay.cursor, replay.repeat),
        )
        spikes, size = out.use(replay.spikes, changing=True), neuron_count(replay.spikes)
        arrays = ", ".join(map(out.use, train))
        out.line(f"rt.replay_spikes({arrays}, {replay.clock.tick}, {spikes}, {size})")

    @_operation.register
    def _reset(self, reset: ir.Reset) -> None:
        out, size = self.out, neuron_count(reset.spikes)
        ledgers = [ledger for ledger in self._ledgers if ledger.trace in reset.writes]
        with self.team.working(reset.code, size, {Axis.OWN: size}) as share:
            out.once(reset.code)
            with each_spike(out, reset.spikes, "n", (share.first, share.last)):
                for ledger in ledgers:
                    ledger.remember("n")
                out.each(reset.code, NEURON)
                for ledger in ledgers:
                    ledger.note_change("n")

    @_operation.register
    def _trace_sum(self, operation: TraceSum) -> None:
        self.out.once(operation.code)
        with each_spike(self.out, operation.spikes, "j", operation.projection.targets):
            next(one for one in self._ledgers if one.operation is operation).note_spike()

    @_operation.register
    def _pathway(self, pathway: ir.Pathway) -> None:
        self.synapses.pathway(pathway)

    @_operation.register
    def _record_spikes(self, record: ir.RecordSpikes) -> None:
        out = self.out
        with self.team.working(record.code, 0):
            out.once(record.code)
            with each_spike(out, record.spikes, "n", record.neurons):
                out.each(record.code, NEURON)
                out.line(
                    f"{out.use(record.counts, changing=True)}[n - {record.neurons.start}] += 1"
                )
                out.append(record.log)

    @_operation.register
    def _record_rate(self, record: ir.RecordRate) -> None:
        out = self.out
        with self.team.working(record.code, 0):
            out.line(f"{record.rate} = 0.0")
            with each_spike(out, record.spikes, "n", record.neurons):
                out.line(f"{record.rate} += 1.0")
            out.line(f"{record.rate} = {record.rate} / {record.clock.t}_dt / {len(record.neurons)}")
            out.append(record.log)

    @_operation.register
    def _record_state(self, record: ir.RecordState) -> None:
        out, log = self.out, record.log
        with self.team.working(record.code, 0):
            if not record.indices.size:  # Brian2 still records the times
                out.append(ir.Log({record.clock.t: log.columns[record.clock.t]}, log.fill, 0, 0))
                return
            out.once(record.code)
            with out.block(f"for entry in range({record.indices.size})"):
                out.line(f"n = int64({out.use(record.indices)}[entry])")
                out.each(record.code, out.element(record.projection))
                out.append(log)
