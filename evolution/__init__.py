"""The evolutionary search for STDP-H parameters, and the commands built on it."""
