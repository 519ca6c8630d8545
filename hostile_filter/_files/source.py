"""What every reader provides, and what every writer is asked for."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._data.names import expanded, match_columns
from hostile_filter._data.roles import Role
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, Notice
from hostile_filter._saving import Content
from hostile_filter._targets.protocol import Feature


class ByColumn(dict[Any, Any]):
    """A new label that fills cells in several columns."""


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
    # For nested records: the field that says who voted, the fields that have a role of their own,
    # and what the kind of target supports that the user has stated.
    annotator: str = ""
    named: Sequence[Any] = ()
    supports: frozenset[Feature] = frozenset()

    def targets_among(self, names: list[str], target: str) -> list[str]:
        others = match_columns(expanded([*self.other_targets, self.target], names), names).values()
        return list(dict.fromkeys([target, *(str(name) for found in others for name in found)]))


@dataclass(frozen=True)
class Selection:
    """The part of a source to write, and the changes to make to it."""

    rows: np.ndarray
    columns: Sequence[str] | None = None
    # New cells for the target column, by row.
    labels: Mapping[int, Any] = field(default_factory=dict)
    # Columns to append, each with one cell for each of `rows`.
    extra: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Which of those holds the label that a row's votes come to.
    consensus: str | None = None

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
    # The columns that describe how the label was given, and so are no features.
    about_the_label: Sequence[str] = ()
    # The columns of names or codes, in which 1.10 must not become 1.1 in another format.
    verbatim: Sequence[Hashable] = ()
    # The rows under the header that describe the columns.
    more_headers: Sequence[Sequence[Any]] = ()
    # Whether the last row holds the sums of the others. It is written back, but never scored.
    has_totals: bool = False
    notices: list[Notice] = field(default_factory=list)

    @property
    def labels(self) -> pd.Series:
        if self.target in self.frame:
            return self.frame[self.target]
        return pd.Series(None, self.frame.index, object, self.target)

    def observed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Leave a row of totals out of a frame of all the rows. The others keep their positions."""
        return frame.iloc[:-1] if self.has_totals else frame

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        return self.frame.iloc[rows]

    def as_written(self, names: Sequence[Hashable]) -> pd.DataFrame:
        """Return `frame`, with these columns read so that 01 is not 1, and 1.10 is not 1.1."""
        return self.frame

    def typed_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the cells for a format that knows numbers from text."""
        return self.cells(rows)

    def converted(self, selection: Selection, typed: bool) -> pd.DataFrame:
        """Return the selection for another format."""
        cells = (self.typed_cells if typed else self.cells)(selection.rows).reset_index(drop=True)
        for name, new in selection.new_cells(self.target).items():
            cells[name] = _relabelled(cells[name], selection.rows, new)
        if selection.columns is not None:
            cells = cells[list(selection.columns)]
        cells = cells.assign(**selection.extra)
        return pd.concat([self.index_cells(selection.rows), cells], axis=1)

    def index_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the columns that name the rows, and are no part of `frame`."""
        return pd.DataFrame(index=range(len(rows)))

    def features_like(self, other: Table) -> pd.DataFrame:
        """Return the features, with the other table's categories spelt as this file has them.

        A code such as 007 must stay text, even where this file's column has nothing but digits.
        """
        frame = self.frame.drop(columns=self.target, errors="ignore")
        categories = [
            column.name for column in other.columns if column.role in (Role.CATEGORY, Role.TEXT)
        ]
        found = [
            match for matches in match_columns(categories, frame).values() for match in matches
        ]
        if misread := [name for name in found if frame[name].dtype.kind in "iuf"]:
            frame[misread] = self.cells(np.arange(len(frame)))[misread].set_axis(frame.index)
        return frame

    def faithful(self, selection: Selection) -> Content | None:
        """Return the selection in the file's own format and style, if this reader can."""
        return None


def _relabelled(labels: pd.Series, rows: np.ndarray, by_row: dict[int, Any]) -> pd.Series:
    """A text file's new labels are text, even where its column has become numbers."""
    cells, new = labels.tolist(), list(by_row.values())
    if labels.dtype.kind in "iuf" and isinstance(new[0], str):
        with suppress(ValueError):
            new = pd.to_numeric([str(cell).replace(",", ".") for cell in new]).tolist()
    for at, cell in zip(np.searchsorted(rows, list(by_row)), new, strict=True):
        cells[at] = cell
    return pd.Series(cells, dtype=object)


def mixed_labels(target: str) -> DataError:
    return DataError(
        f"The target '{target}' mixes plain labels with records such as "
        '{"choices": [...]}, as Label Studio writes several choices in its CSV and JSON-MIN. '
        "Export the project as JSON, or write every cell as a list, and add --target-type tags."
    )


def key(cell: object) -> str:
    return " ".join(str(cell).split()).lower()
