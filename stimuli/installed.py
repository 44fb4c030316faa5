"""Data files that come with other libraries."""

from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from stimuli.errors import InputError


def installed_file(library: str, name: str, install: str = "") -> Path:
    """Find a library's file without importing it. `install` names what to install, if not it."""
    try:
        return Path(str(distribution(library).locate_file(name)))
    except PackageNotFoundError:
        raise InputError(
            f"{Path(name).name} comes with {library}, which is missing. Run"
            f" `pip install {install or library}`, or name your own data."
        ) from None
