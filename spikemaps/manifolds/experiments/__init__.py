"""One experiment for each model: its settings, its data, and what it has to show."""
