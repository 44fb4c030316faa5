"""The plastic synapses' weights, laid out as receptive fields."""

import brian2
import numpy as np
from scipy import sparse

from spikemaps.errors import InputError
from spikemaps.v1.geometry import Field
from spikemaps.v1.part import Guarded, read_only


class Afferents(Guarded):
    """A view of the synapses from the LGN. To change them, write ``network["afferent"].w``."""

    name = "afferent"
    field: Field

    def __init__(self, synapses: brian2.Synapses, field: Field, channels: int) -> None:
        self._hold(field=field)
        self._synapses, self._shape = synapses, (channels, field.source.side, field.source.side)
        self._places = synapses.source.place[:][synapses.i[:]]

    def matrix(self) -> sparse.coo_array:
        """(units, places in the LGN) a copy of the weights."""
        shape = len(self._synapses.target), np.prod(self._shape)
        weights = read_only(self._synapses.w[:].copy())
        return sparse.coo_array((weights, (self._synapses.j[:], self._places)), shape)

    def weights_to(self, row: int, column: int) -> np.ndarray:
        """(channels, side, side) one cell's weights, laid out on the LGN. Read-only."""
        side = self.field.target.side
        if row not in range(side) or column not in range(side):
            raise InputError(
                f"There is no cell ({row}, {column}). Rows and columns run from 0 to {side - 1}."
            )
        own = self._synapses.j[:] == row * side + column
        weights = np.zeros(self._shape, np.float32)
        weights.flat[self._places[own]] = self._synapses.w[:][own]
        return read_only(weights)
