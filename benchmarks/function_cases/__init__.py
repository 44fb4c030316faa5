"""The cases of `functions.py`.

Given a scale of 1 or 10, a case prepares its input in the current folder, and returns the call to
time. A second call, if any, is a peer: a library's plain way to do the same.
"""

import brian2

from . import analyses, estimators, readers, searches, sheets, simulations  # noqa: F401
from .registry import CASES

__all__ = ["CASES"]

brian2.prefs.codegen.target = "numpy"
