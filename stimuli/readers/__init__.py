"""Readers of the files that users bring: a module for each kind of data."""
