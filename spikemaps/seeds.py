"""Random streams that depend on their purpose and place, never on the order of work."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *place: int) -> np.random.Generator:
    """The generator for (seed, purpose, generation, individual, ...)."""
    key = (zlib.crc32(purpose.encode()), *place)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
