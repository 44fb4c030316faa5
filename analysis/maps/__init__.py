"""Measures and figures for any orientation map, modelled or measured.

A map is an array `preference[row, column]` in radians, with period π. A `mask` is true where the
map is valid; NaN is never valid. Lengths are in pixels.
"""
