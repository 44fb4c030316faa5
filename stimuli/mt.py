"""Area MT as a bank of units tuned to the direction and speed of flow at one pixel each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stimuli.errors import InputError
from stimuli.flow import SIDE

DIRECTIONS = np.arange(0, 360, 45)  # degrees anticlockwise from rightward
_PREFERRED = np.stack([np.cos(np.radians(DIRECTIONS)), -np.sin(np.radians(DIRECTIONS))], axis=1)
_BLOCK = 64  # fields encoded at once, so that the temporary arrays stay in the cache


@dataclass(frozen=True)
class MTCode:
    """Von Mises tuning to direction θ, times log-Gaussian tuning to speed ρ::

        exp(κ·(cos(θ - θp) - 1)) · exp(-ln²((ρ + s0) / (ρp + s0)) / 2σ²)

    Units are ordered as in the CSV files of Chen, Beyeler & Krichmar (2022):
    ``index = x + 15·y + 225·(direction + 8·speed)``, with x counted from the left, y from the
    bottom, and directions anticlockwise from rightward.

    Attributes
    ----------
    speeds
        Preferred speeds ρp in °/s. With none, the code is of direction alone.
    concentration, speed_width, speed_offset
        κ; σ; and s0 in °/s.
    speed_gain
        Multiplies the speed of the flow before it is compared with `speeds`.
    """

    speeds: tuple[float, ...] = (8.0,)
    concentration: float = 3.0
    speed_width: float = 1.16
    speed_offset: float = 0.33
    speed_gain: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not np.all(np.isfinite(value) & np.greater(value, 0)):
                raise InputError(f"The MT code's {name} is {value}. Use finite values above 0.")

    @property
    def size(self) -> int:
        """The number of units."""
        return max(len(self.speeds), 1) * len(DIRECTIONS) * SIDE**2

    @property
    def pixels(self) -> np.ndarray:
        """(units, 2): the column and the row of the flow array that each unit looks at."""
        y, x = np.divmod(np.arange(self.size) % SIDE**2, SIDE)
        return np.stack([x, SIDE - 1 - y], axis=1)

    def encode(self, flow: ArrayLike) -> np.ndarray:
        """Activations (..., units), float32 from 0 to 1, for flow (..., 15, 15, 2) in °/s.

        Units are silent where the flow has no direction: where it is unknown (NaN) or zero.
        """
        flow = np.asarray(flow, dtype=np.float32)
        if flow.shape[-3:] != (SIDE, SIDE, 2):
            raise InputError(
                f"The flow has shape {flow.shape}. Give an array of shape "
                f"(stimuli, {SIDE}, {SIDE}, 2), in °/s."
            )
        fields = flow.reshape(-1, SIDE, SIDE, 2)
        activations = np.empty((len(fields), self.size), np.float32)
        for first in range(0, len(fields), _BLOCK):
            activations[first : first + _BLOCK] = self._encode(fields[first : first + _BLOCK])
        return activations.reshape(*flow.shape[:-3], self.size)

    def _encode(self, fields: np.ndarray) -> np.ndarray:
        velocity = fields[:, ::-1].reshape(-1, SIDE**2, 2).swapaxes(1, 2)
        speed = np.hypot(velocity[:, :1], velocity[:, 1:])
        moving = np.isfinite(speed) & (speed > 0)
        speed = np.where(moving, speed, np.float32(1))
        heading = np.where(moving, velocity, np.float32(0)) / speed

        # einsum, unlike a BLAS product, rounds alike whatever the batch size or thread count.
        cosine = np.einsum("dc,scp->sdp", _PREFERRED.astype(np.float32), heading, order="C")
        by_direction = np.exp(np.float32(self.concentration) * (np.minimum(cosine, 1) - 1))
        by_speed = self._speed_tuning(speed) * moving
        return (by_speed[:, :, None] * by_direction[:, None]).reshape(len(fields), self.size)

    def decode(self, activations: ArrayLike) -> np.ndarray:
        """The population vector (..., 15, 15, 2) of activations or weights (..., units).

        It is for drawing: it points along the flow, but its length is strength, not speed.
        """
        activations = np.asarray(activations)
        if activations.shape[-1:] != (self.size,):
            raise InputError(
                f"The activations have shape {activations.shape}. "
                f"Their last axis must hold this MT code's {self.size} units."
            )
        bank = (max(len(self.speeds), 1), len(DIRECTIONS), SIDE, SIDE)
        by_direction = activations.reshape(*activations.shape[:-1], *bank).sum(axis=-4)
        return np.einsum("...dyx,dc->...yxc", by_direction[..., ::-1, :], _PREFERRED)

    def _speed_tuning(self, speed: np.ndarray) -> np.ndarray:
        """(stimuli, preferred speeds, pixels) for speed (stimuli, 1, pixels)."""
        if not self.speeds:
            return np.ones_like(speed)
        preferred = np.array(self.speeds, dtype=np.float32)[:, None]
        ratio = (self.speed_gain * speed + self.speed_offset) / (preferred + self.speed_offset)
        return np.exp(-(np.log(ratio) ** 2) / (2 * self.speed_width**2), dtype=np.float32)
