"""The list of cases, and what several of them need."""

import tempfile
from functools import partial

import numpy as np

from stimuli import MTCode, locomotion_flow

CASES = {}
rng = np.random.default_rng(7)


def case(name, *arguments):
    """Register a function under `name`, to be called with `arguments` and then the scale."""

    def register(function):
        CASES[name] = partial(function, *arguments)
        return function

    return register


def new_folder():
    """A run that found its own folder would have nothing left to do."""
    return tempfile.mkdtemp(dir=".")


def activations(count):
    return MTCode().encode(rng.choice(locomotion_flow(), count))
