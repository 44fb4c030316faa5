"""Write a plan as the body of a kernel in which some threads of a block advance one network."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import singledispatchmethod

import numpy as np

from spikemaps.compiler import program as ir
from spikemaps.compiler.barriers import Access, Barriers, accesses, first_race
from spikemaps.compiler.cuda import synapses
from spikemaps.compiler.cuda.library import refuse
from spikemaps.compiler.cuda.pipeline import Items, Load, pipelined
from spikemaps.compiler.cuda.records import Records
from spikemaps.compiler.cuda.spikes import History, Listing, Mask
from spikemaps.compiler.cuda.threads import Block, Teams, ThreadRange, group_written_by
from spikemaps.compiler.plan import Dense, Plan
from spikemaps.compiler.program import Axis, neuron_count
from spikemaps.compiler.writer import NEURON, SYNAPSE, Writer


class Emitter:
    """Writes a run from time 0 to `out`. It pauses after a step if `cycles` have passed or a log is
    nearly full, and the next launch goes on from there. Where it pauses changes no result.

    Every thread runs the scalar part of all code, on its own copy of each array in `copied`.

    Attributes
    ----------
    busy
        The arrays that every step uses.
    """

    def __init__(self, plan: Plan, block: Block) -> None:
        program = plan.program
        self.out = out = Writer(plan, "cuda")
        self.records = Records(out)
        self._program, self._layouts = program, plan.layouts
        refs = [(op, ref) for op in program.operations for ref in op.code.refs.values()]
        self.copied = {ref.array for _, ref in refs if ref.axis is Axis.SHARED}
        self.copied |= {array for array in out.used if array.name in out.scales.values()}
        out.changed += (array for array in out.used if array in self.copied)
        self.busy = {ref.array for operation, ref in refs if operation.clock.fastest}
        self._teams = Teams(program, block)
        self._barriers = Barriers(out, "cuda.syncthreads()", self.copied)
        self._threads = block.threads
        self._spikes: dict[ir.Array, Mask | Listing] = {}
        self._carried = {clock.tick: 0 for clock in program.clocks}
        for operation in program.operations:
            match operation:
                case ir.Threshold(spikes=spikes):
                    self._spikes[spikes] = mask = Mask(out, spikes)
                    self.busy.add(mask.flags)
                case ir.Replay(clock=clock, spikes=spikes):
                    self._spikes[spikes] = listing = Listing(out, operation, out.ticks(clock))
                    self._carried |= listing.carried
        self._transposed = {
            array: out.scratch_array(f"{array.name}_transposed", array.dtype, projection.area)
            for projection, layout in plan.layouts.items()
            if isinstance(layout, Dense)
            for array in layout.transposed
        }
        self._write()

    @property
    def masks(self) -> list[Mask]:
        return [spikes for spikes in self._spikes.values() if isinstance(spikes, Mask)]

    def _write(self) -> None:
        out, barriers, counters = self.out, self._barriers, self._carried
        carried = out.scratch("carried", np.int64, len(counters), [*counters.values()])
        out.line(*(f"{name} = {carried}[{k}]" for k, name in enumerate(counters)))
        barriers.wait("shared memory must be filled before it is read")
        out.once(self._program.invariants)
        out.line(*(f"{c.t}_dt = {out.use(c.dt)}[0]" for c in self._program.clocks))
        operations = [*filter(self._matters, self._program.operations)]
        self.records.begin(operations)
        out.line("began, pausing = rt.clock(), False")
        with out.block("while True"):
            self._step(operations)
        with out.block("if finished"):
            for array in self._transposed:
                self._merge(array)
            for array in out.scales:
                self._rescale(array)
        barriers.wait("shared memory must be final before it is copied out")
        with self._teams.single.only(out):
            out.line(*(f"{carried}[{k}] = {name}" for k, name in enumerate(counters)))
            status = ["finished", *(log.fill for log in self.records.logs)]
            out.line(*(f"status[{k}] = {name}" for k, name in enumerate(status)))

    def _step(self, operations: list[ir.Operation]) -> None:
        out = self.out
        out.read_clocks(by_ticks=True)  # most cards are 64 times as slow in float64
        out.note_end(out.ticks)
        with out.block("if finished or pausing"):
            out.line("break")
        out.schedule(operations, self._operation, self._barriers.apart)
        out.advance_clocks()
        reasons = ["rt.clock() - began > cycles", *(log.is_crowded for log in self.records.logs)]
        out.line(f"vote = int32({' or '.join(reasons)})")
        out.line("pausing = cuda.syncthreads_or(vote) != 0  # it also ends the step")
        self._barriers.forget()

    def _matters(self, operation: ir.Operation) -> bool:
        """Without a threshold in the network a group has no spikes, and nothing follows."""
        return not isinstance(operation, ir.Response) or operation.spikes in self._spikes

    @singledispatchmethod
    def _operation(self, operation: ir.Operation) -> None:
        refuse(operation.owner, "code that runs in Python")

    def _lanes(self, lanes: ThreadRange, wanted: list[Access]) -> ThreadRange:
        """Who runs the code that has these accesses and comes next: `lanes`, or a single thread if
        they could meet on a cell, since the order of the neurons or synapses then matters."""
        wanted = self._barriers.common(wanted)
        if first_race(wanted, wanted):
            lanes = self._teams.single
            wanted = [replace(access, split=lanes) for access in wanted]
        self._barriers.before(wanted)
        return lanes

    @_operation.register
    def _state_update(self, update: ir.StateUpdate) -> None:
        code = update.code
        for array in filter(code.touches, self._transposed):
            self._merge(array)
        self._once(code)
        if code.vectors and update.projection:
            self._update_synapses(update, update.projection)
        elif code.vectors:
            lanes = self._teams.of(group_written_by(code, Axis.OWN))
            with (
                self.out.block(update.only_if and f"if {update.only_if}"),
                self._barriers.apart() if update.only_if else nullcontext(),
            ):
                lanes = self._lanes(lanes, accesses(code, {Axis.OWN: (lanes, 0)}))
                with lanes.each(self.out, update.size):
                    self.out.each(code, NEURON)

    def _update_synapses(self, update: ir.StateUpdate, projection: ir.Connectivity) -> None:
        out, code, layout = self.out, update.code, self._layouts[projection]
        side = Axis.PRE if group_written_by(code, Axis.PRE) else Axis.POST
        if code.is_independent(Axis.OWN):
            self._barriers.before(accesses(code, {Axis.OWN: (self._teams.everyone, 0)}))
            items = synapses.every_synapse(out, projection, layout, self._threads)
            self._each_synapse(update, items, {})
            return
        # A neuron's thread takes all of its synapses, so that a sum needs no atomic operation.
        lanes = self._teams.of(group_written_by(code, side))
        splits = {Axis.OWN: _unique(), side: (lanes, projection.neurons(side).start)}
        lanes = self._lanes(lanes, accesses(code, splits))
        with lanes.only(out):
            self._each_synapse(update, synapses.by_neuron(out, projection, layout, lanes, side), {})

    @_operation.register
    def _decay(self, decay: ir.Decay) -> None:
        # Every thread keeps the scale for itself, and they all compute the same number.
        out, scale = self.out, self.out.scales[decay.array]
        out.line(f"{scale}[0] *= {decay.factor}")
        with out.block(f"if {out.needs_rescaling(decay.array)}"), self._barriers.apart():
            self._rescale(decay.array)

    @_operation.register
    def _threshold(self, threshold: ir.Threshold) -> None:
        code, mask = threshold.code, self._spikes[threshold.spikes]
        assert isinstance(mask, Mask)
        lanes = self._teams.of(threshold.spikes.owner)
        # Threads share the words of the mask, but flip their bits atomically.
        flipping = Access(mask.bits, "atomic", writes=True)
        flags = Access(mask.flags, (lanes, 0), writes=True)
        self._barriers.before([*accesses(code, {Axis.OWN: (lanes, 0)}), flipping, flags])
        self._once(threshold.code)
        with lanes.each(self.out, neuron_count(threshold.spikes)):
            self.out.each(threshold.code, NEURON)
            mask.set(code.statements[-1].target)

    @_operation.register
    def _replay(self, replay: ir.Replay) -> None:
        listing = self._spikes[replay.spikes]
        assert isinstance(listing, Listing)
        listing.advance()

    @_operation.register
    def _reset(self, reset: ir.Reset) -> None:
        out, spikes = self.out, self._spikes[reset.spikes]
        self._once(reset.code)
        if isinstance(spikes, Listing):  # a thread to a spike
            lanes = self._lanes(self._teams.spare(1), accesses(reset.code, {Axis.OWN: _unique()}))
            with lanes.only(out), spikes.each("n", "lane", lanes.width):
                out.each(reset.code, NEURON)
            return
        lanes = self._teams.of(reset.spikes.owner)  # the thread that tested a neuron resets it
        flags = Access(spikes.flags, (lanes, 0))
        lanes = self._lanes(lanes, [*accesses(reset.code, {Axis.OWN: (lanes, 0)}), flags])
        with (
            lanes.each(out, neuron_count(reset.spikes)),
            out.block(f"if {spikes.flags.name}[n] != 0"),
        ):
            out.each(reset.code, NEURON)

    @_operation.register
    def _pathway(self, pathway: ir.Pathway) -> None:
        out, code, projection = self.out, pathway.code, pathway.projection
        layout, far = self._layouts[projection], ir.opposite(pathway.side)
        spikes: Mask | Listing | History = self._spikes[pathway.spikes]
        if pathway.delays:
            spikes = self._delay(pathway)
        self._once(code)
        # If the code changes the neuron at the far end, that neuron's thread takes the synapse.
        group, others = group_written_by(code, far), projection.neurons(far)
        lanes = self._teams.of(group) if group else self._teams.spare(len(others))
        splits = {Axis.OWN: _unique()} | ({far: (lanes, others.start)} if group else {})
        deferred = self._transposed if pathway.side is Axis.POST else {}
        touched = [replace(a, array=deferred.get(a.array, a.array)) for a in accesses(code, splits)]
        lanes = self._lanes(lanes, touched + spikes.reading)
        items = synapses.reached(out, pathway, layout, lanes, bool(group), spikes)
        cells = {
            array: _transposed_cell(deferred[array], projection)
            for array in filter(code.touches, deferred)
        }
        present, changes_neurons = None, not code.is_independent(Axis.OWN)
        if changes_neurons and isinstance(layout, Dense) and layout.cells is not None:
            mask = layout.present(projection.area)
            present = out.scratch(f"{projection.name}_present", bool, None, mask)
        with (
            lanes.only(out),
            nullcontext() if isinstance(spikes, Listing) else spikes.each("spiker"),
        ):
            self._each_synapse(pathway, items, cells, present)

    def _delay(self, pathway: ir.Pathway) -> History:
        history, spikes = History(self.out, pathway), self._spikes[pathway.spikes]
        self.busy.add(history.ring)
        noting = Access(history.ring, self._teams.single, writes=True)
        self._barriers.before([noting, *spikes.reading])
        with self._teams.single.only(self.out):
            history.note(spikes)
        return history

    @_operation.register
    def _record_spikes(self, record: ir.RecordSpikes) -> None:
        spikes, single = self._spikes[record.spikes], self._teams.single
        self._once(record.code)
        counting = Access(record.counts, single, writes=True)
        self._barriers.before([*accesses(record.code, {}), *spikes.reading, counting])
        with single.only(self.out):  # one thread keeps the records in order
            self.records.note_spikes(record, spikes)

    @_operation.register
    def _record_rate(self, record: ir.RecordRate) -> None:
        spikes = self._spikes[record.spikes]
        self._barriers.before(spikes.reading)
        with self._teams.single.only(self.out):
            self.records.note_rate(record, spikes)

    @_operation.register
    def _record_state(self, record: ir.RecordState) -> None:
        self._once(record.code)
        self._barriers.before(accesses(record.code, {}))  # each cell of the record is written once
        self.records.note_state(record, self._teams.spare(record.indices.size or 0))

    def _each_synapse(
        self,
        operation: ir.Operation,
        items: Items,
        cells: Mapping[ir.Array, str],
        present: str | None = None,
    ) -> None:
        out = self.out
        refs = operation.code.refs
        # A synapse may change what another finds by a link, so that must not be loaded ahead.
        aliased = {ref.array for ref in refs.values() if ref.axis is not Axis.OWN}
        own = {name: ref for name, ref in refs.items() if ref.array not in aliased}
        loads = [
            Load(name, ref.array.dtype, cells.get(ref.array) or f"{out.use(ref.array)}[n]")
            for name, ref in own.items()
        ]
        if present:
            loads.append(Load("present", np.dtype(bool), f"{present}[n]"))
        with pipelined(out, items, loads), out.block(present and "if present"):
            out.each(operation.code, SYNAPSE, cells=cells, loaded=own)

    def _merge(self, array: ir.Array) -> None:
        """Move the sums that postsynaptic spikes have left in the transpose of `array` into it."""
        out, transposed, projection = self.out, self._transposed[array], array.projection
        assert projection is not None
        tiles = _unique()
        self._barriers.before(Access(a, tiles, writes=True) for a in (array, transposed))
        here, there = (
            f"{out.use(array, changing=True)}[n]",
            _transposed_cell(transposed, projection),
        )
        loads = [
            Load(f"{array.name}_{k}", array.dtype, cell) for k, cell in enumerate((here, there))
        ]
        with pipelined(out, synapses.in_tiles(projection, self._threads), loads):
            out.line(f"{here} = {loads[0].name} + {loads[1].name}")
            out.line(f"{there} = 0")

    def _rescale(self, array: ir.Array) -> None:
        out, scale, lanes = self.out, self.out.scales[array], self._teams.everyone
        self._barriers.before([Access(array, _unique(), writes=True)])
        with lanes.each(out, array.size or 0):
            out.line(f"{out.use(array, changing=True)}[n] *= {scale}[0]")
        out.line(f"{scale}[0] = 1.0")

    def _once(self, code: ir.Code) -> None:
        self._barriers.before(Access(r.array, None) for r in code.refs.values() if r.is_common)
        self.out.once(code)


def _unique() -> object:
    """A split that no other operation follows."""
    return object()


def _transposed_cell(transposed: ir.Array, projection: ir.Connectivity) -> str:
    sources, targets = projection.sources, projection.targets
    return f"{transposed.name}[(j - {targets.start}) * {len(sources)} + i - {sources.start}]"
