"""Tables of numbers, and MT responses among them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from stimuli.errors import InputError
from stimuli.mt import MTCode
from stimuli.readers.arrays import ARRAY_SUFFIXES, choose_array, read_arrays
from stimuli.readers.delimited import is_numbering, read_delimited
from stimuli.readers.files import reading

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
UNITS_PER_SPEED = MTCode().size
_PUBLISHED_SIZES = (UNITS_PER_SPEED, 5 * UNITS_PER_SPEED)


def read_table(
    path: Path | str, *, variable: str | None = None, allow_missing: bool = False
) -> np.ndarray:
    """Read a table of numbers.

    Parameters
    ----------
    path
        A .csv, .tsv, .txt, .npy, .npz or .mat file. Text may have any usual separator, decimal
        commas, titles, headers, row labels and empty rows or columns.
    variable
        Which array to read, where the file has several.
    allow_missing
        Return NaN for empty cells instead of refusing them.

    Returns
    -------
    ndarray, shape (rows, columns)
        Float64, laid out as in the file.
    """
    with reading(path, TEXT_SUFFIXES + ARRAY_SUFFIXES) as path:
        if path.suffix.lower() in TEXT_SUFFIXES:
            return read_delimited(path, allow_missing)
    return table_in(path, read_arrays(path), variable, allow_missing)


def read_responses(path: Path | str, *, variable: str | None = None) -> np.ndarray:
    """Read MT responses, such as the CSV of Chen, Beyeler & Krichmar (2022).

    The units lie along the side that has the size of an MT code: 1800 or 9000, or failing that
    another multiple of 1800. Where size does not settle it, units are the rows of text and MATLAB
    files, and the columns of NumPy files.

    Parameters
    ----------
    path, variable
        As for `read_table`.

    Returns
    -------
    ndarray, shape (stimuli, units)
        Float64, with the units in the file's order.
    """
    return responses_in(Path(path), read_table(path, variable=variable))


def table_in(
    path: Path,
    arrays: Mapping[str, np.ndarray],
    variable: str | None = None,
    allow_missing: bool = False,
) -> np.ndarray:
    """The table among the `arrays` of `path`."""
    table = choose_array(
        path,
        arrays,
        "a 2-D array of real numbers",
        lambda a: a.ndim == 2 and np.isrealobj(a),
        variable,
    ).astype(float, copy=False)
    if not allow_missing and not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"{path} has {table[row, column]} in row {row + 1}, column {column + 1} (counting"
            " from 1). Make it a finite number."
        )
    return table


def responses_in(path: Path, table: np.ndarray) -> np.ndarray:
    """A table from `path` as (stimuli, units)."""
    if min(table.shape) > 1 and len(table) >= 8 and is_numbering(table[:, 0]):
        table = table[:, 1:]
    by_row, by_column = (
        (side in _PUBLISHED_SIZES, side % UNITS_PER_SPEED == 0) for side in table.shape
    )
    if by_row == by_column:
        return table if path.suffix.lower() in (".npy", ".npz") else table.T
    return table.T if by_row > by_column else table
