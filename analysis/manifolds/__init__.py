"""Measures and figures for the map and manifold models."""
