"""What every reader provides, and what every writer is asked for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice
from hostile_filter._tables.names import find_column, match_columns, refuse_duplicate_names
from hostile_filter._tables.roles import Role
from hostile_filter._tables.table import Table

# The header must lie within this many rows of the top.
HEAD_ROWS = 200


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    target: str
    sep: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: bool = True


@dataclass(frozen=True)
class Selection:
    """The part of a source to write, and the changes to make to it."""

    rows: np.ndarray
    columns: Sequence[str] | None = None
    # New cells for the target column, by row.
    labels: Mapping[int, Any] = field(default_factory=dict)
    # A column to append: its name, and one number for each of `rows`.
    extra: tuple[str, np.ndarray] | None = None

    @property
    def only_rows(self) -> bool:
        return self.columns is None and not self.labels and not self.extra


@dataclass(kw_only=True)
class Source:
    """A file's table. `frame` is typed for analysis; `cells` are as the file has them."""

    frame: pd.DataFrame
    target: str
    format: str
    decimal_comma: bool = False
    categorical: Sequence[str] = ()
    notices: list[Notice] = field(default_factory=list)

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        return self.frame.iloc[rows]

    def typed_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the cells for a format that knows numbers from text."""
        return self.cells(rows)

    def features_like(self, other: Table) -> pd.DataFrame:
        """Return the features, with the other table's categories spelt as this file has them.

        A code such as 007 must stay text, even where this file's column has nothing but digits.
        """
        frame = self.frame.drop(columns=self.target)
        categories = [
            column.name for column in other.columns if column.role in (Role.CATEGORY, Role.TEXT)
        ]
        found = [own for each in match_columns(categories, frame).values() for own in each]
        if misread := [name for name in found if frame[name].dtype.kind in "iuf"]:
            frame[misread] = self.cells(np.arange(len(frame)))[misread].set_axis(frame.index)
        return frame

    def faithful(self, selection: Selection) -> bytes | None:
        """Return the selection in the file's own format and style, if this reader can."""
        return None


def key(cell: object) -> str:
    return " ".join(str(cell).split()).lower()


def find_header(rows: Sequence[Sequence[object]], target: str) -> int | None:
    """Return the first row that holds the target's name, unless that is only a short title."""
    holding = [at for at, row in enumerate(rows) if key(target) in map(key, row)]
    widest = max((_filled(rows[at]) for at in holding), default=0)
    return next((at for at in holding if 2 * _filled(rows[at]) > widest), None)


def first_full_row(rows: Sequence[Sequence[object]]) -> int:
    """Return the first row that is more than a title, for when the target's name is no guide."""
    widths = Counter(width for row in rows if (width := _filled(row)))
    if not widths:
        raise DataError("The file is empty: it has no rows.")
    usual = widths.most_common(1)[0][0]
    return next(at for at, row in enumerate(rows) if 2 * _filled(row) > usual)


def name_columns(cells: Sequence[object], options: ReadOptions) -> tuple[list[str], str]:
    """Return the column names from the first full row, and the target among them."""
    if options.header:
        names = [str(cell).strip() or f"Unnamed: {at}" for at, cell in enumerate(cells)]
    else:
        names = [str(at + 1) for at in range(len(cells))]
    refuse_duplicate_names(names)
    if key(options.target) == "last" and "last" not in map(key, names):
        return names, names[-1]
    try:
        return names, str(find_column(options.target, names))
    except DataError as error:
        if options.header and any(name.replace(".", "", 1).isdigit() for name in names):
            raise DataError(f"{error} If the file has no header, add --no-header.") from None
        raise


def _filled(row: Sequence[object]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)
