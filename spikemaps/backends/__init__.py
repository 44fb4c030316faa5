"""The ways to run a Brian2 network."""
