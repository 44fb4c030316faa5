"""Arrays that start on a cache line, so that no vector load straddles two."""

import math

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE = 64  # bytes, as in the widest vector


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)
