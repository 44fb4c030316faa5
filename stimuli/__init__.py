"""Optic flow, the MT code, retinal patterns and file readers, as plain arrays."""
