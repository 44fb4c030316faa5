"""The connections from one sheet to another, or to itself."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field as Setting

from spikemaps.errors import InputError
from spikemaps.v1.geometry import Field
from spikemaps.v1.kernels import Blocks
from spikemaps.v1.part import Part, read_only
from spikemaps.v1.settings import AfferentSettings
from spikemaps.v1.threads import Threads
from spikemaps.v1.weights import Connections, Weights, gaussian


class ConnectionSettings(AfferentSettings):
    learning_rate: float = Setting(
        ge=0, le=1e7, description="α, shared among a field's connections"
    )
    source: str = Setting(description="The name of the sheet that sends, or lgn")
    target: str = Setting(description="The name of the sheet that receives")
    inhibitory: bool = Setting(description="Subtract the weighted sum instead of adding it")
    plastic: bool = Setting(default=True, description="Whether learning is switched on")
    trace: float = Setting(
        default=0.0, ge=0, lt=1, description="The share of the last trace that each input keeps"
    )


class Projection(Part):
    """Connections that learn by the normalised Hebbian rule, made by `SheetModel.connect`.

    Weights are never negative, and those into one unit sum to 1.

    Attributes
    ----------
    strength, learning_rate, normalisation : float
        γ, α and γ_n, all assignable.
    plastic : bool
        False stops learning, whatever `learning_rate` a schedule gives.
    trace : float
        Above 0, learning pairs the source's activity with a running mean of the target's, of which
        each input keeps this share. Inputs that follow one another then come to drive one unit.
    radius : float
        Assigning a smaller one discards the connections beyond it.
    source, target : str
        The names of the two sheets.
    """

    adjustable = ("strength", "learning_rate", "plastic", "normalisation", "trace", "radius")
    settings: ConnectionSettings
    weights: Weights
    source: str
    target: str
    radius: float
    strength: float
    learning_rate: float
    normalisation: float
    inhibitory: bool
    plastic: bool
    trace: float

    def __init__(
        self,
        name: str,
        settings: ConnectionSettings,
        field: Field,
        channels: int,
        rng: np.random.Generator,
        threads: Threads,
    ) -> None:
        super().__init__(name, settings)
        profile = gaussian(settings.sigma)
        if self.is_lateral and not (settings.learning_rate or settings.random):
            weights = Weights.shared(field, profile, channels, threads).normalise()
        else:
            noise = rng if settings.random else None
            weights = Weights.separate(field, profile, noise, channels, threads)
        self._hold(weights=weights)
        self._trace = np.zeros_like(weights.blocks.totals)

    @property
    def is_lateral(self) -> bool:
        return self.source == self.target

    @property
    def field(self) -> Field:
        return self.weights.field

    @property
    def channels(self) -> int:
        """The sheets that the source stacks: ON and OFF for each eye and lag, or else 1."""
        return self.weights.channels

    def count(self) -> int:
        """Count the connections.

        Returns
        -------
        int
            Their number.
        """
        return self.weights.count()

    def connections(self) -> Connections:
        """List every connection.

        Returns
        -------
        Connections
            Its `source`, `target` and `weight` are read-only arrays. Units are numbered row by row,
            and then channel by channel.
        """
        return Connections(*map(read_only, self.weights.connections()))

    def set_weights(self, weights: ArrayLike) -> None:
        """Give every connection a new weight. Each unit's are rescaled to sum to 1.

        Parameters
        ----------
        weights : (connections,)
            In the order of `connections`, as in ``p.set_weights(p.connections().weight ** 2)``. A
            weight of 0 removes its connection for good.
        """
        self.weights.assign(self._checked(weights, (self.count(),)))

    def weights_to(self, row: int, column: int) -> np.ndarray:
        """One unit's weights, laid out on the source sheet.

        Parameters
        ----------
        row, column
            The unit of the target sheet.

        Returns
        -------
        ndarray, shape (channels, side, side)
            Read-only, and 0 where there is no connection.
        """
        source, _, weight, _ = self.weights.connections(self._unit(row, column))
        weights = np.zeros(self._layout, np.float32)
        weights.flat[source] = weight
        return read_only(weights)

    def set_weights_to(self, row: int, column: int, weights: ArrayLike) -> None:
        """Replace one unit's weights, which are treated as in `set_weights`.

        Parameters
        ----------
        row, column
            The unit of the target sheet.
        weights : (channels, side, side)
            Laid out as by `weights_to`, and 0 where the unit has no connection.
        """
        unit, weights = self._unit(row, column), self._checked(weights, self._layout)
        connected = weights.flat[self.weights.connections(unit).source]
        if stray := np.count_nonzero(weights) - np.count_nonzero(connected):
            raise InputError(
                f"{stray} of the weights lie where unit ({row}, {column}) has no {self.name}"
                " connection. Multiply them by `weights_to(row, column) > 0`."
            )
        self.weights.assign(connected, unit)

    def prune(self, below: float) -> None:
        """Remove weak connections for good.

        Parameters
        ----------
        below
            The least weight that stays.
        """
        self.weights.prune(below)

    def __call__(self, activity: np.ndarray) -> np.ndarray:
        """Tiles of the input to the target, from tiles of the source's activity."""
        drive = (-self.strength if self.inhibitory else self.strength) * self.weights(activity)
        if self.normalisation:
            drive /= 1 + self.normalisation * self._field_mean(activity)
        return drive

    def learn(self, activity: np.ndarray, response: np.ndarray) -> bool:
        """One Hebbian step, if learning is on. Returns what `Weights.learn` does.

        :meta private:
        """
        if self.trace:
            self._trace += (1 - self.trace) * (response - self._trace)
            response = self._trace
        rate = self.plastic * self.learning_rate / self.field.size
        return bool(rate) and self.weights.learn(rate, activity, response)

    def state(self) -> dict[str, np.ndarray]:
        """The arrays that may have changed. Shared weights follow from the settings.

        :meta private:
        """
        blocks = {} if self.weights.is_shared else self.weights.blocks._asdict()
        return blocks | {"trace": self._trace}

    def restore(self, state: Mapping[str, Any], prefix: str) -> None:
        self._trace[:] = state.get(f"{prefix}trace", 0)
        if f"{prefix}entries" in state:
            self.weights.restore(Blocks(*(state[prefix + key] for key in Blocks._fields)))

    def _apply(self, settings: ConnectionSettings, keys: Collection[str]) -> None:
        if settings.radius > self.radius:
            raise InputError(
                f"{self.name}.radius is {self.radius:g} and can only shrink. For connections out to"
                f" {settings.radius:g}, add a projection."
            )
        if settings.radius < self.radius:
            self.weights.shrink(settings.radius)
            vars(self).pop("_field_mean", None)

    @cached_property
    def _field_mean(self) -> Weights:
        mean = Weights.shared(self.field, np.ones_like, self.channels, self.weights.threads)
        return mean.normalise()

    @property
    def _layout(self) -> tuple[int, int, int]:
        return self.channels, self.field.source.side, self.field.source.side

    def _unit(self, row: int, column: int) -> int:
        side = self.field.target.side
        if row not in range(side) or column not in range(side):
            raise InputError(
                f"There is no unit ({row}, {column}). Rows and columns run from 0 to {side - 1}."
            )
        return int(row) * side + int(column)

    def _checked(self, weights: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
        weights = np.asarray(weights, float)
        if weights.shape != shape:
            raise InputError(f"The {self.name} weights have shape {weights.shape}. Give {shape}.")
        if (bad := weights[~(np.isfinite(weights) & (weights >= 0))]).size:
            raise InputError(f"The {self.name} weights hold {bad[0]}. Give finite ones, 0 or more.")
        return weights
