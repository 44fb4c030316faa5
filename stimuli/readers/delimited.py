"""The numbers in a CSV or TSV file, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stimuli.errors import InputError

MAX_BYTES = 1_000_000_000
_DELIMITERS = "\t;|, "  # a tie goes to the earlier one
_LONG_LINE = 200  # characters from which NumPy parses a line faster than Python
_TALL = 100  # lines from which NumPy reads short ones too
_SUMMARY = re.compile(r"(grand )?total|sum|mean|average|median|sd|std|sem", re.IGNORECASE)
_COMMENT = re.compile(r"#(\s|#|$)")
_MISSING = re.compile(r"|NA|N/A|#N/A|#[A-Z/0]+[!?]", re.IGNORECASE)
_FORMATTED = re.compile(r"[-+−]?(\d{1,3}([.,\s']\d{3})+([.,]\d+)?|[\d.,]+\s?%)")
_DECIMAL_COMMA = re.compile(r"(?<!\d)0,\d|\d{4},\d|\d,(\d{1,2}|\d{4,})(?!\d)|,\d+[eE]")


@dataclass(frozen=True)
class _Row:
    line: int
    values: np.ndarray  # NaN for every cell without a number
    words: dict[int, str]  # by column
    blanks: set[int]
    spelling: str  # of the numbers alone

    @property
    def count(self) -> int:
        """How many cells are neither words nor blank."""
        return len(self.values) - len(self.words) - len(self.blanks)

    @property
    def labels(self) -> set[int]:
        """The columns of words, other than formatted numbers such as 1,234.5 and 12%."""
        return {column for column, word in self.words.items() if not _FORMATTED.fullmatch(word)}


def read_delimited(path: Path, allow_missing: bool) -> np.ndarray:
    """The block of numbers (rows, columns), without its titles, labels and empty margins."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path} has {size:,} bytes, and the limit is {MAX_BYTES:,}. Use .npy.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8”.")
    lines = {
        number: line
        for number, line in enumerate(text.split("\n"), start=1)
        if line.strip() and not _COMMENT.match(line)
    }
    delimiter = _delimiter(list(lines.values()))
    bulk_lines, bulk = _take_bulk(lines, delimiter)
    rows = [_parse(line, delimiter, number) for number, line in lines.items()]
    header, rows = _header_and_data(path, [row for row in rows if row.count or row.words])
    columns = _data_columns(header, rows)
    _check_decimal_marks(path, rows)
    for row in rows:
        _check_row(path, row, columns, allow_missing)
    numbers, table = [row.line for row in rows], np.stack([row.values[columns] for row in rows])
    if (inside := (numbers[0] < bulk_lines) & (bulk_lines < numbers[-1])).any():
        order = np.argsort(np.concatenate([numbers, bulk_lines[inside]]), kind="stable")
        table = np.vstack([table, bulk[inside][:, columns]])[order]
    return table


def is_numbering(values: np.ndarray) -> bool:
    """Whether `values` run 0, 1, 2… or 1, 2, 3…"""
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _delimiter(lines: Sequence[str]) -> str:
    """The one that finds the most numbers in a few lines from all over the file."""
    sample = [line[:1000] for line in lines[:: -(len(lines) // 8 + 1)]]

    def numbers_found(delimiter: str) -> int:
        rows = (_parse(line, delimiter) for line in sample)
        return sum(row.count for row in rows if row.count >= len(row.words))

    return max(_DELIMITERS, key=numbers_found)


def _take_bulk(lines: dict[int, str], delimiter: str) -> tuple[np.ndarray, np.ndarray]:
    """Take from `lines` those that repeat the layout of the middle one, and have NumPy read them.

    That line and the ends of each stretch stay, and speak for the rest in every check. Returns the
    numbers of the lines taken, and their values.
    """
    numbers, middle = np.array(list(lines), int), len(lines) // 2
    nothing = numbers[:0], np.empty((0, 0))
    if len(lines) < _TALL or len(example := lines[numbers[middle]]) > _LONG_LINE:
        return nothing
    row = _parse(example, delimiter)
    layout = _layout(row, delimiter)
    if layout is None or not layout.fullmatch(example):
        return nothing
    alike = np.array([*map(bool, map(layout.fullmatch, lines.values()))])
    alike[middle] = False
    taken = numbers[sliding_window_view(np.pad(alike, 2), 5).all(axis=1)]
    if not taken.size:
        return nothing
    texts = [lines.pop(number) for number in taken.tolist()]
    if delimiter != ",":
        texts = [text.replace(",", ".") for text in texts]
    values, filled = np.full((len(taken), len(row.values)), np.nan), np.isfinite(row.values)
    values[:, filled] = np.loadtxt(
        texts,
        delimiter=None if delimiter == " " else delimiter,
        usecols=np.flatnonzero(filled).tolist(),
        comments=None,
        quotechar='"',
        ndmin=2,
    )
    return taken, values


def _layout(row: _Row, delimiter: str) -> re.Pattern[str] | None:
    """A pattern for lines with plain numbers, labels and blanks where `row` has them."""
    mark = next((mark for mark in ".," if mark in row.spelling and mark != delimiter), "")
    if not np.isfinite(row.values).any() or (
        mark == "," and not _DECIMAL_COMMA.search(row.spelling)
    ):
        return None
    fraction, gap = rf"(?:[{mark}]\d*+)?+" if mark else "", re.escape(delimiter)
    number = rf"[-+]?+\d++{fraction}(?:[eE][-+]?+\d\d?+)?+"
    inside = rf'(?u:[^"{gap}\s])' if delimiter == " " else f'[^"{gap}]'  # NumPy splits at any space
    label = rf"(?!(?i:{_SUMMARY.pattern}|nan|inf(inity)?|n/?a)\b)[A-Za-z]{inside}*+"
    kinds = dict.fromkeys(row.blanks, "") | dict.fromkeys(row.words, rf'(?:{label}|"{label}")')
    cells = [kinds.get(k, rf'(?: *+{number}|"{number}")') for k in range(len(row.values))]
    return re.compile(rf" *+{' ++'.join(cells)} *+" if delimiter == " " else gap.join(cells), re.A)


def _parse(line: str, delimiter: str, number: int = 0) -> _Row:
    if delimiter == " ":
        line = line.strip()
    if '"' in line or delimiter == " ":
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        spelling = "\t".join(cell.replace("\t", " ") for cell in cells)
    else:
        spelling = line if delimiter == "\t" else line.replace("\t", " ").replace(delimiter, "\t")
    plain = spelling.replace(",", ".").replace("−", "-")
    if len(plain) > _LONG_LINE:
        with suppress(ValueError):
            values = np.loadtxt([plain], delimiter="\t", comments=None, ndmin=1)
            return _Row(number, values, {}, set(), spelling)

    cells, typed = plain.split("\t"), spelling.split("\t")
    values, words, blanks = np.full(len(cells), np.nan), {}, set()
    for column, cell in enumerate(cells):
        try:
            values[column] = float(cell)
        except ValueError:
            if not cell.strip():
                blanks.add(column)
            elif not _MISSING.fullmatch(cell.strip()):
                words[column], typed[column] = typed[column].strip(), ""
    return _Row(number, values, words, blanks, "\t".join(typed))


def _header_and_data(path: Path, rows: list[_Row]) -> tuple[_Row | None, list[_Row]]:
    """Drop totals, and the titles and footnotes: words with under half a row of numbers."""
    full = max((row.count for row in rows), default=0)
    if not full:
        raise InputError(f"{path} holds no numbers. Expected a table of numbers, as CSV or TSV.")
    data = [index for index, row in enumerate(rows) if not row.labels or 2 * row.count >= full]
    while len(data) > 1 and any(map(_SUMMARY.fullmatch, rows[data[-1]].words.values())):
        data.pop()
    first, last = data[0], data[-1]
    if first < last and _numbers_the_columns(path, rows[first], rows[first + 1]):
        first += 1
    return rows[first - 1] if first else None, rows[first : last + 1]


def _numbers_the_columns(path: Path, row: _Row, below: _Row) -> bool:
    """Whether `row` is a header of column numbers, which pandas writes by default."""
    if not is_numbering(row.values[~np.isnan(row.values)]) or re.search("[.,]", row.spelling):
        return False
    if row.blanks - below.blanks == {0}:
        return True
    if not re.search("[.,]", below.spelling):
        return False
    if 3 <= row.count < 8 and row.values[0] == 0:
        raise InputError(
            f"Line {row.line} of {path} counts 0, 1, 2…, so it could be a header or data. Delete"
            " it if it is a header; otherwise write its 0 as 0.0."
        )
    return row.count >= 8


def _data_columns(header: _Row | None, rows: list[_Row]) -> np.ndarray:
    """All columns but the empty ones and the labels on either side."""
    filled = np.zeros((len(rows), max(len(row.values) for row in rows)), dtype=bool)
    for cells, row in zip(filled, rows, strict=True):
        cells[: len(row.values)] = True
        cells[list(row.blanks)] = False
    columns = np.flatnonzero(filled.any(axis=0))
    if header and len(columns) > 1 and len(header.values) > columns[-1]:
        unnamed = header.blanks.intersection(columns)
        if unnamed == {columns[0]}:  # the index of a data frame
            columns = columns[1:]
    labels = set.intersection(*(row.labels for row in rows))
    for end in (0, -1):
        while len(columns) > 1 and columns[end] in labels:
            columns = np.delete(columns, end)
    return columns


def _check_decimal_marks(path: Path, rows: list[_Row]) -> None:
    with_commas = [row for row in rows if "," in row.spelling]
    if not with_commas:
        return
    mixed = any("." in row.spelling for row in rows)
    if mixed or not any(_DECIMAL_COMMA.search(row.spelling) for row in with_commas):
        row = with_commas[0]
        cell = next(cell for cell in row.spelling.split("\t") if "," in cell)
        raise InputError(
            f"Line {row.line} of {path} has {cell.strip()!r}, where the comma could mark decimals"
            " or thousands. Save the file with decimal points and no thousands separators."
        )


def _check_row(path: Path, row: _Row, columns: np.ndarray, allow_missing: bool) -> None:
    for column, word in row.words.items():
        if columns[0] <= column <= columns[-1]:
            raise InputError(
                f"Line {row.line} of {path} has {word[:40]!r} in column {column + 1}. Make it a"
                " plain number, or delete the line."
            )
    if len(row.values) <= columns[-1]:
        raise InputError(
            f"Line {row.line} of {path} stops after column {len(row.values)}, and others reach"
            f" column {columns[-1] + 1}. Give all lines the same length or, if the file is"
            " truncated, copy it again."
        )
    if not allow_missing and (gaps := columns[~np.isfinite(row.values[columns])]).size:
        raise InputError(
            f"Line {row.line} of {path} has no finite number in column {gaps[0] + 1}. Fill the"
            " cell, or delete the line."
        )
