"""A file, and the table that is read from it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._files import formats
from hostile_filter._files.source import ReadOptions, Source
from hostile_filter._files.totals import with_totals_marked
from hostile_filter._inputs.frames import (
    AnySpellings,
    Layout,
    read_frame,
    read_target,
    spellings_of,
)
from hostile_filter._inputs.table import Table, read_batch
from hostile_filter._messages import DataError, NothingToScoreError, Notice, quoted
from hostile_filter._tables.columns import Style
from hostile_filter._tables.names import close_names, find_column, match_columns
from hostile_filter._targets.checks import read_checks
from hostile_filter._targets.kinds import as_reference
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._targets.number_spellings import NumberSpellings
from hostile_filter._targets.spellings import Spellings, count_cells
from hostile_filter._targets.tag_spellings import TagSpellings

ADVICE = "To use one, name it with --categorical or --numeric."


@dataclass(frozen=True)
class Dataset:
    source: Source
    table: Table
    layout: Layout
    spellings: AnySpellings
    notices: list[Notice]
    # The trusted table that this one is read like and scored by.
    reference: "Dataset | None" = None
    # What the verified column gives to rows without a label, by position.
    verified_gaps: dict[int, Any] = field(default_factory=dict)

    @property
    def count(self) -> int:
        """The number of rows, or of the items that they vote on."""
        return self.table.count_in(self.n_observed) + self.source.has_totals

    @property
    def n_observed(self) -> int:
        """The number of rows, without a row of totals."""
        return len(self.source.frame) - self.source.has_totals

    def place_of(self, position: int) -> int:
        """Return the position of the row that stands for this one: its item's first, or itself."""
        items = self.table.labels.items
        if not items or position >= self.n_observed:
            return position
        return int(items.first_rows[items.of_row[position]])

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the file's cells, without those that describe just one of an item's votes."""
        return self.source.cells(rows).drop(columns=self.layout.of_one_vote, errors="ignore")

    def named_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the file's cells. A batch's columns get its reference's names."""
        found = match_columns([column.name for column in self.table.columns], self.source.frame)
        names = {own[0]: name for name, own in found.items() if len(own) == 1}
        return self.cells(rows).rename(columns=names)


def load(path: str, options: ReadOptions, layout: Layout, suggests: bool = False) -> Dataset:
    source = formats.read(path, options)
    try:
        return _dataset(source, layout, suggests)
    except NothingToScoreError as error:
        error.n_rows = len(source.frame)
        raise


def _dataset(source: Source, layout: Layout, suggests: bool = False) -> Dataset:
    layout = layout.with_target(source.target).among(source.frame.columns)
    source = with_totals_marked(_keeping_codes(source, layout))
    frame = source.observed(source.as_written(layout.name_columns))
    named = {*layout.roles(), *layout.label_columns}
    unused = [name for name in source.about_the_label if name not in named]
    layout = replace(layout, ignore=[*layout.ignore, *unused])
    style = Style(source.decimal_comma, layout.exact, source.categorical)
    spellings = spellings_of(frame, layout, style, source.format)
    table = read_frame(frame, layout, spellings, style, suggests)
    text = (
        f"Left out the fields beside the label, which describe the annotation: {quoted(unused, 3)}."
    )
    notices = source.notices + ([Notice("left-out", text)] if unused else [])
    notices += table.notices(ADVICE)
    gaps = _verified_gaps(source, table, layout)
    return Dataset(source, table, layout, spellings, notices, None, gaps)


def load_with_reference(
    path: str, reference_path: str, options: ReadOptions, layout: Layout
) -> Dataset:
    try:
        trusted = formats.read(reference_path, options)
        has_proba = layout.columns_with_prefix(trusted.frame.columns, trusted.target)
        own = replace(layout, verified_column=None, proba=layout.proba if has_proba else None)
        # A trusted table need not say who labelled it.
        for option, name in layout.labelling_columns.items():
            if not match_columns([name], trusted.frame)[name]:
                own = replace(own, **{option: None})  # type: ignore[arg-type]
        reference = _dataset(trusted, own)
        if not reference.table.has_features:
            raise DataError("It has no features, so it cannot show what each class looks like.")
    except DataError as error:
        raise DataError(f"Cannot use '{reference_path}' as the reference. {error}") from None
    source = formats.read(path, replace(options, may_lack_target=True))
    source = with_totals_marked(_keeping_codes(source, layout))
    frame = source.observed(source.frame)
    if source.target not in frame and reference.layout.target_type == "tags":
        layout = replace(layout, target=source.target, other_targets=())
    own = (
        layout.with_target(source.target)
        .of_labels()
        .among(frame.columns.union([source.target], sort=False))
    )
    with_target = source.as_written(own.name_columns).assign(**{source.target: source.labels})
    with_target = source.observed(with_target)
    labels = read_target(with_target, own, reference.spellings.read_further)
    labels = as_reference(labels, reference.table.labels)
    proba = layout.with_proba_columns(frame.columns, source.target).probabilities(frame)
    features = source.observed(source.features_like(reference.table))
    table = read_batch(reference.table, features, labels, proba)
    if layout.verified_column is not None:
        verified = frame[find_column(layout.verified_column, frame)]
        table = table.with_verified(verified, verified.index)
    notices = source.notices + table.notices(ADVICE)
    if source.target not in frame:
        text = f"'{path}' has no column '{source.target}', so its rows get only suggestions."
        if near := close_names(source.target, frame.columns):
            text += f" If the labels are in {quoted(near)}, rename that column."
        notices = [Notice("unlabelled", text), *(n for n in notices if n.code != "unlabelled")]
    gaps = _verified_gaps(source, table, layout)
    if isinstance(spellings := reference.spellings, TagSpellings):
        spellings = spellings.of_batch(own.label_cells(with_target))
    return Dataset(source, table, own, spellings, notices, reference, gaps)


def _keeping_codes(source: Source, layout: Layout) -> Source:
    """Mark the columns that the user gave as names or codes, and so not as amounts."""
    wanted = [*layout.name_columns, *layout.id, *layout.categorical]
    if layout.target_type == "classes":
        wanted.append(source.target)
    found = match_columns(wanted, source.frame).values()
    return replace(source, verbatim=[name for names in found for name in names])


def _verified_gaps(source: Source, table: Table, layout: Layout) -> dict[int, Any]:
    if layout.verified_column is None:
        return {}
    cells = source.observed(source.frame)[find_column(layout.verified_column, source.frame)]
    found = read_checks(cells, table.labels, len(cells))
    is_gap = found != UNCHECKED if table.labels.has_classes else pd.notna(found)
    is_gap[table.rows] = False
    return dict(zip(np.flatnonzero(is_gap).tolist(), found[is_gap].tolist(), strict=True))


def cell_writer(dataset: Dataset) -> Callable[[int, Any], Any]:
    """Return what turns a row's position and its new class, number or tags into the file's cell."""
    if isinstance(spellings := dataset.spellings, TagSpellings):
        return spellings.cell
    if isinstance(spellings, NumberSpellings):
        return lambda _, value: spellings.cell(value)
    cells = class_cells(dataset)
    return lambda _, code: cells[code]


def class_cells(dataset: Dataset) -> list[Any]:
    """Return a cell that spells each class, in the file's own type and way where it has one."""
    assert isinstance(dataset.spellings, Spellings)
    cells = count_cells(dataset.source.labels.explode())
    commonest = pd.Series([cell for cell, _ in cells.most_common()], dtype=object)
    codes, spelt = dataset.spellings.read(commonest).codes, list(dataset.spellings.cells)
    for code, cell in zip(codes[::-1], commonest[::-1], strict=True):
        if code >= 0:
            spelt[code] = cell
    # A gap in the column turns whole numbers into floats.
    whole = dataset.spellings.classes.dtype.kind == "i"
    # Votes may name classes that are no item's label.
    spelt = list(compress(spelt, np.isin(dataset.spellings.classes, dataset.table.labels.classes)))
    return [
        cell.strip()
        if isinstance(cell, str)
        else int(cell)
        if whole and isinstance(cell, float)
        else cell
        for cell in spelt
    ]
