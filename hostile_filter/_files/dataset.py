"""A file, and the table that is read from it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._files import formats
from hostile_filter._files.source import ReadOptions, Source
from hostile_filter._inputs.frames import Layout, fit_spellings, read_frame
from hostile_filter._inputs.table import Table, read_further
from hostile_filter._messages import DataError, Notice
from hostile_filter._tables.columns import Style
from hostile_filter._tables.names import find_column
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.checks import read_answers
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._targets.spellings import Spellings, count_cells

ADVICE = "To use one, name it with --categorical or --numeric."


@dataclass(frozen=True)
class Dataset:
    source: Source
    table: Table
    spellings: Spellings
    notices: list[Notice]
    # The trusted table that this one is read like and scored by.
    reference: "Dataset | None" = None
    # The classes that the verified column gives to rows without a label, by position.
    verified_gaps: dict[int, int] = field(default_factory=dict)


def load(path: str, options: ReadOptions, layout: Layout) -> Dataset:
    source = formats.read(path, options)
    frame, labels = source.frame, source.frame[source.target]
    layout = replace(layout, target=source.target).among(frame.columns)
    style = Style(source.decimal_comma, layout.exact, source.categorical)
    spellings = fit_spellings(count_cells(labels), labels, style, source.format == "parquet")
    table = read_frame(frame, layout, spellings, style)
    notices = source.notices + table.notices(ADVICE)
    return Dataset(source, table, spellings, notices, None, _verified_gaps(source, table, layout))


def load_with_reference(
    path: str, reference_path: str, options: ReadOptions, layout: Layout
) -> Dataset:
    if layout.proba is not None:
        raise DataError("Given probabilities cannot be combined with a reference. Leave one out.")
    try:
        reference = load(reference_path, options, replace(layout, verified_column=None))
    except DataError as error:
        raise DataError(f"Cannot use '{reference_path}' as the reference. {error}") from None
    source = formats.read(path, options)
    labels = reference.spellings.read_further(source.frame[source.target])
    table = read_further(Schema.of(reference.table), source.features_like(reference.table), labels)
    if layout.verified_column is not None:
        verified = source.frame[find_column(layout.verified_column, source.frame)]
        table = table.with_verified(verified, verified.index)
    notices = source.notices + table.notices(ADVICE)
    gaps = _verified_gaps(source, table, layout)
    return Dataset(source, table, reference.spellings, notices, reference, gaps)


def _verified_gaps(source: Source, table: Table, layout: Layout) -> dict[int, int]:
    if layout.verified_column is None:
        return {}
    cells = source.frame[find_column(layout.verified_column, source.frame)]
    answers = read_answers(cells, table.labels.classes, len(cells))
    answers[table.rows] = UNCHECKED
    return {int(at): int(answers[at]) for at in np.flatnonzero(answers != UNCHECKED)}


def class_cells(dataset: Dataset) -> list[Any]:
    """Return a cell that spells each class, in the file's own type and way where it has one."""
    cells = count_cells(dataset.source.frame[dataset.source.target])
    commonest = pd.Series([cell for cell, _ in cells.most_common()], dtype=object)
    codes, spelt = dataset.spellings.read(commonest).codes, list(dataset.spellings.cells)
    for code, cell in zip(codes[::-1], commonest[::-1], strict=True):
        if code >= 0:
            spelt[code] = cell
    # A gap in the column turns whole numbers into floats.
    whole = dataset.spellings.classes.dtype.kind == "i"
    return [
        cell.strip()
        if isinstance(cell, str)
        else int(cell)
        if whole and isinstance(cell, float)
        else cell
        for cell in spelt
    ]
