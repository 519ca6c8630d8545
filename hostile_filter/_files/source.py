"""What every reader provides, and what every writer is asked for."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice
from hostile_filter._tables.names import match_columns
from hostile_filter._tables.roles import Role
from hostile_filter._targets.tag_spellings import ByColumn


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    target: str
    # Further columns of labels, whose cells must also keep their spelling.
    other_targets: Sequence[Hashable] = ()
    sep: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: bool = True
    exact: bool = False
    n_jobs: int | None = None
    # Whether the file may have no column of labels. `Source.target` then names none.
    may_lack_target: bool = False

    def targets_among(self, names: list[str], target: str) -> list[str]:
        others = match_columns(self.other_targets, names).values()
        return [target, *(str(name) for found in others for name in found)]


@dataclass(frozen=True)
class Selection:
    """The part of a source to write, and the changes to make to it."""

    rows: np.ndarray
    columns: Sequence[str] | None = None
    # New cells for the target column, by row.
    labels: Mapping[int, Any] = field(default_factory=dict)
    # Columns to append, each with one cell for each of `rows`.
    extra: Mapping[str, np.ndarray] = field(default_factory=dict)

    def new_cells(self, target: str) -> dict[str, dict[int, Any]]:
        """Return the new labels by column, and then by row."""
        found: dict[str, dict[int, Any]] = {}
        for row, label in self.labels.items():
            for name, cell in label.items() if isinstance(label, ByColumn) else [(target, label)]:
                found.setdefault(name, {})[row] = cell
        return found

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

    @property
    def labels(self) -> pd.Series:
        if self.target in self.frame:
            return self.frame[self.target]
        return pd.Series(None, self.frame.index, object, self.target)

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        return self.frame.iloc[rows]

    def typed_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the cells for a format that knows numbers from text."""
        return self.cells(rows)

    def index_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the columns that name the rows, and are no part of `frame`."""
        return pd.DataFrame(index=range(len(rows)))

    def as_first_released(self) -> "Source":
        """Return the file with the cells that version 0.1 saw, which its review files digest."""
        return self

    def features_like(self, other: Table) -> pd.DataFrame:
        """Return the features, with the other table's categories spelt as this file has them.

        A code such as 007 must stay text, even where this file's column has nothing but digits.
        """
        frame = self.frame.drop(columns=self.target, errors="ignore")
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
