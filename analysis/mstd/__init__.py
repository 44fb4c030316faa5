"""Scores, baselines and the electrophysiologist's tests for models of area MSTd."""
