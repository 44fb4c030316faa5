"""The tables of settings that only the spiking models have, with their cells' equations."""

import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from spikemaps.settings import Settings, merge


class CellSettings(Settings):
    """A neuron model, as Brian2 code. Constants are written into it, with their units."""

    equations: str = Field(description="Brian2 equations, one on each line")
    threshold: str = Field(description="The condition for a spike")
    reset: str = Field(description="The statements that follow a spike")
    start: str = Field(description="Assignments that give the state at rest; all else starts at 0")
    refractory_ms: float = Field(default=0.0, ge=0, description="The refractory period")
    method: str = Field(default="euler", description="The name of one of Brian2's integrators")


# A perfect integrator with reset by subtraction fires at exactly `rate`, if that is positive.
INTEGRATOR = CellSettings(
    equations="dv/dt = clip(rate, -v/dt, 1/dt) : 1",
    threshold="v >= 1",
    reset="v -= 1",
    start="v = 0.5",  # which rounds the counts
)


def _leaky(rest_mv: int, tau_ms: int, excitation_ms: int, refractory_ms: float) -> CellSettings:
    """A leaky integrate-and-fire cell, whose conductances are relative to the leak's."""
    currents = f"{rest_mv}*mV - v - g_e*v - g_i*(v + 80*mV)"
    return CellSettings(
        equations=f"dv/dt = ({currents}) / ({tau_ms}*ms) : volt (unless refractory)\n"
        f"dg_e/dt = -g_e / ({excitation_ms}*ms) : 1\n"
        "dg_i/dt = -g_i / (5*ms) : 1",
        threshold="v > -50*mV",
        reset="v = -60*mV",
        start=f"v = {rest_mv}*mV",
        refractory_ms=refractory_ms,
    )


# Inhibition must outrun excitation. Otherwise all cells under a stimulus fire in volleys, in place
# of a few patches, and columns do not compete.
EXCITATORY = _leaky(-65, tau_ms=20, excitation_ms=10, refractory_ms=4)
INHIBITORY = _leaky(-53, tau_ms=5, excitation_ms=2, refractory_ms=2)
BUILT_IN_CELLS = (INTEGRATOR, EXCITATORY, INHIBITORY)


class _Tables(Settings):
    @field_validator("*", mode="before")
    @classmethod
    def _lay_over_default(cls, given: Any, info: ValidationInfo) -> Any:
        """An inner table that gives only some keys keeps the defaults of the others."""
        default = cls.model_fields[str(info.field_name)].default
        is_table = isinstance(given, Mapping) and isinstance(default, Settings)
        return merge(default.as_dict(), given) if is_table else given


class SpikingSettings(_Tables):
    hertz_per_unit: float = Field(
        default=200.0, gt=0, description="The firing rate that stands for an activity of 1"
    )
    synapse_ms: float = Field(
        default=10.0, gt=0, description="The time constant of the lateral currents"
    )
    step_ms: float = Field(default=1.0, gt=0, description="The time step")
    settle_ms: float = Field(
        default=100.0, ge=0, description="The time from the start of an input until spikes count"
    )
    count_ms: float = Field(
        default=100.0, gt=0, description="The time over which spikes are counted"
    )
    cell: CellSettings = INTEGRATOR

    @model_validator(mode="after")
    def _fits_the_step(self) -> Self:
        _require_whole_steps(self, "settle_ms", "count_ms")
        if self.step_ms > self.synapse_ms:
            raise ValueError(f"step_ms is {self.step_ms}; keep it at or below synapse_ms.")
        return self


class DrivingSettings(Settings):
    radius: float = Field(gt=0, description="How far an inhibitory cell gathers excitation")
    sigma: float = Field(gt=0, description="The width σ of the Gaussian profile of those weights")
    strength: float = Field(ge=0, description="The sum of those weights")


class STDPSettings(_Tables):
    """The values that `examples/evolve_stdp.py` varies are its winner's, to two digits."""

    step_ms: float = Field(default=0.5, gt=0, le=1, description="The time step")
    input_ms: float = Field(
        default=50.0, gt=0, le=1000, description="How long each input is shown during training"
    )
    response_ms: float = Field(
        default=200.0, gt=0, le=1000, description="How long an image is shown to measure a response"
    )
    lgn_hz: float = Field(
        default=80.0, gt=0, description="The firing rate of an LGN cell whose activity is 1"
    )
    a_plus: float = Field(
        default=1.2,
        ge=0,
        description="The potentiation A₊ for pre before post, times a cell's number of inputs",
    )
    a_minus: float = Field(
        default=0.017,
        ge=0,
        description="The depression A₋ for post before pre, scaled in the same way",
    )
    tau_plus_ms: float = Field(default=15.0, ge=1, description="τ₊, the width of potentiation")
    tau_minus_ms: float = Field(default=430.0, ge=1, description="τ₋, the width of depression")
    alpha: float = Field(default=0.11, ge=0, description="α, the rate of homeostatic scaling")
    gamma: float = Field(
        default=4.0, ge=0, description="γ, by which a rate that is far off target slows learning"
    )
    target_hz: float = Field(default=1.1, gt=0, description="The rate that homeostasis aims at")
    window_s: float = Field(
        default=3.0, ge=0.001, description="T, the time over which a cell averages its rate"
    )
    ceiling: float = Field(
        default=10.0,
        gt=0,
        description="The largest afferent weight, as a multiple of the mean at the start",
    )
    driving: DrivingSettings = DrivingSettings(radius=0.15, sigma=0.05, strength=2)
    excitatory_cell: CellSettings = EXCITATORY
    inhibitory_cell: CellSettings = INHIBITORY

    @model_validator(mode="after")
    def _fits_the_step(self) -> Self:
        _require_whole_steps(self, "input_ms", "response_ms")
        if not math.isclose(self.inputs_per_second * self.input_ms, 1000):
            raise ValueError(
                f"input_ms is {self.input_ms}; use a number that divides 1000, since weights change"
                " once a second."
            )
        return self

    @property
    def inputs_per_second(self) -> int:
        return round(1000 / self.input_ms)


def _require_whole_steps(table: SpikingSettings | STDPSettings, *names: str) -> None:
    for name in names:
        steps = getattr(table, name) / table.step_ms
        if not math.isclose(steps, round(steps)):
            raise ValueError(f"{name} is {getattr(table, name)}; use a multiple of step_ms.")
