"""A CSV file or a DataFrame as a table. No row is dropped."""

from __future__ import annotations

import csv
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairc.errors import FaircError

ENCODING = "utf-8-sig"


@dataclass(frozen=True, slots=True)
class Table:
    """Rows under distinct column names, and what an error message calls them."""

    frame: pd.DataFrame
    source: str
    warnings: tuple[str, ...] = ()

    def written(self, name: str | int) -> pd.Series | None:
        """A column of a text or Excel file as it was written, or None for a typed source."""
        return None

    def line(self, row: int) -> str:
        """Where the row at this position is, for a message."""
        return f"row {row + 1}"


@dataclass(frozen=True, slots=True)
class Hints:
    """`expected` holds names of columns that the caller is looking for."""

    expected: Sequence[str] = ()


NO_HINTS = Hints()


def read_table(
    data: object,
    *,
    names: str | os.PathLike[str] | Sequence[str] | None = None,
    hints: Hints = NO_HINTS,
) -> Table:
    """Read the path of a CSV file with a header line, or take a DataFrame as it is."""
    if isinstance(data, pd.DataFrame):
        table = Table(data, "the data")
        _check_names(data.columns, table.source)
    elif isinstance(data, str | os.PathLike):
        table = Table(_read_csv(Path(data)), os.fspath(data))
    else:
        raise FaircError(
            f"the data must be a DataFrame or the path of a CSV file, not {type(data).__name__}"
        )
    if table.frame.empty:
        raise FaircError(f"{table.source}: the table has no rows")
    return table


def _read_csv(path: Path) -> pd.DataFrame:
    try:
        _check_names([name for name in _check_shape(path, limit=1) if name], str(path))
        try:
            with path.open("rb") as file:
                frame = pd.read_csv(file, encoding=ENCODING, index_col=False, low_memory=False)
        except pd.errors.ParserError as error:
            _check_shape(path)
            raise FaircError(f"{path}: not a CSV file: {' '.join(str(error).split())}") from None
        # pandas pads a short line in silence, which leaves a gap in the last column.
        if frame.iloc[:, -1].isna().any():
            _check_shape(path)
    except OSError as error:
        raise FaircError(f"{path}: cannot read the file: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise FaircError(f"{path}: not UTF-8 text; save the table as CSV in UTF-8") from None
    return frame


def _check_shape(path: Path, limit: int | None = None) -> list[str]:
    """The header, after checking that the rows (the first `limit` of them) are as wide as it."""
    header: list[str] = []
    checked = 0
    with path.open(encoding=ENCODING, newline="") as file:
        reader = csv.reader(file)
        try:
            for cells in reader:
                if len(cells) <= 1 and not "".join(cells).strip():
                    continue
                if any("\0" in cell for cell in cells):
                    raise FaircError(f"{path}: not UTF-8 text; save the table as CSV in UTF-8")
                if not header:
                    header = cells
                    continue
                if len(cells) != len(header):
                    cause = _why_ragged(len(cells), len(header))
                    raise FaircError(f"{path}: line {reader.line_num} {cause}")
                checked += 1
                if checked == limit:
                    break
        except csv.Error as error:
            raise FaircError(f"{path}: line {reader.line_num} is not CSV: {error}") from None
    if not header:
        raise FaircError(f"{path}: the file is empty")
    return header


def _why_ragged(cells: int, names: int) -> str:
    if cells < names:
        return f"has {cells} of the header's {names} cells; is the file cut short?"
    return f"has {cells} cells, but the header has {names}; quote a cell that holds a comma"


def _check_names(names: Iterable[object], source: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise FaircError(f"{source}: {count} columns are called {name!r}; rename all but one")
        if not isinstance(name, str) and not pd.api.types.is_integer(name):
            raise FaircError(f"{source}: the column name {name!r} is neither text nor a position")
