"""A file, and the table that is read from it."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._data.columns import Style
from hostile_filter._data.names import close_names, find_column, match_columns
from hostile_filter._files import formats
from hostile_filter._files.conventions import status_columns
from hostile_filter._files.source import ReadOptions, Source, mixed_labels
from hostile_filter._files.totals import with_totals_marked
from hostile_filter._inputs.frames import Layout, about_annotations, read_frame, read_target
from hostile_filter._inputs.table import Table, read_batch
from hostile_filter._messages import DataError, NothingToScoreError, Notice, counted, quoted
from hostile_filter._targets.raw import holds_lists

ADVICE = "To use one, name it with --categorical or --numeric."


@dataclass(frozen=True)
class Dataset:
    source: Source
    table: Table
    layout: Layout
    # The column or columns of the target.
    label_cells: pd.Series | pd.DataFrame
    notices: list[Notice]
    # The trusted table that this one is read like and scored by.
    reference: "Dataset | None" = None
    # What the verified column gives to rows without a label, by position.
    verified_gaps: dict[int, Any] = field(default_factory=dict)

    @property
    def reference_table(self) -> Table | None:
        return self.reference.table if self.reference else None

    @property
    def count(self) -> int:
        """The number of rows, or of the items that they vote on."""
        return self.table.labels.count_in(self.n_observed) + self.source.has_totals

    @property
    def n_observed(self) -> int:
        """The number of rows, without a row of totals."""
        return len(self.source.frame) - self.source.has_totals

    def place_of(self, position: int) -> int:
        """Return the position of the row that stands for this one: its item's first, or itself."""
        if position >= self.n_observed:
            return position
        return int(self.table.labels.leader_of(np.array([position]))[0])

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the file's cells, without those that describe just one of an item's votes."""
        return self.source.cells(rows).drop(columns=self.layout.of_one_vote, errors="ignore")

    def named_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Return the file's cells. A batch's columns get its reference's names."""
        found = match_columns([column.name for column in self.table.columns], self.source.frame)
        names = {matches[0]: name for name, matches in found.items() if len(matches) == 1}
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
    frame, statuses, voided = _without_void_labels(frame, source.target, named)
    unused = [name for name in [*source.about_the_label, *statuses] if name not in named]
    layout = replace(layout, ignore=[*layout.ignore, *unused]).with_columns_of_votes(frame)
    left_out = list(dict.fromkeys([*unused, *layout.columns_of_votes]))
    _refuse_mixed_labels(frame[source.target])
    style = Style(source.decimal_comma, layout.exact, source.categorical)
    labels = read_target(frame, layout, style, file_format=source.format)
    table = read_frame(frame, layout, labels, style, suggests)
    notices = source.notices + voided + about_annotations(left_out)
    notices += table.notices(ADVICE)
    gaps = _verified_gaps(source, table, layout)
    return Dataset(source, table, layout, layout.label_cells(frame), notices, None, gaps)


def load_with_reference(
    path: str, reference_path: str, options: ReadOptions, layout: Layout
) -> Dataset:
    try:
        trusted = formats.read(reference_path, options)
        predicted = [
            name
            for names in match_columns(layout.prediction, trusted.frame).values()
            for name in names
        ]
        has_proba = layout.columns_with_prefix(trusted.frame.columns, trusted.target)
        trusted_layout = replace(
            layout,
            prediction=(),
            ignore=[*layout.ignore, *predicted],
            verified_column=None,
            proba=layout.proba if has_proba else None,
        )
        # A trusted table need not say who labelled it.
        for option, name in layout.labelling_columns.items():
            if not match_columns([name], trusted.frame)[name]:
                trusted_layout = replace(trusted_layout, **{option: None})  # type: ignore[arg-type]
        reference = _dataset(trusted, trusted_layout)
        if not reference.table.has_features:
            raise DataError("It has no features, so it cannot show what each class looks like.")
    except DataError as error:
        raise DataError(f"Cannot use '{reference_path}' as the reference. {error}") from None
    source = formats.read(path, replace(options, may_lack_target=True))
    source = with_totals_marked(_keeping_codes(source, layout))
    frame = source.observed(source.frame)
    if source.target not in frame:
        layout = replace(layout, target=source.target, other_targets=(), target_type="auto")
    batch_layout = (
        layout.with_target(source.target)
        .of_labels()
        .among(frame.columns.union([source.target], sort=False))
    )
    with_target = source.as_written(batch_layout.name_columns).assign(
        **{source.target: source.labels}
    )
    with_target = source.observed(with_target)
    with_target, _, voided = _without_void_labels(with_target, source.target, layout.roles())
    labels = read_target(
        with_target, batch_layout, Style(exact=layout.exact), like=reference.table.labels
    )
    proba = layout.with_proba_columns(frame.columns, source.target).probabilities(frame)
    features = source.observed(source.features_like(reference.table))
    table = layout.with_predictions(read_batch(reference.table, features, labels, proba), frame)
    if layout.verified_column is not None:
        verified = frame[find_column(layout.verified_column, frame)]
        table = table.with_verified(verified, verified.index)
    notices = source.notices + voided + table.notices(ADVICE)
    if source.target not in frame:
        text = f"'{path}' has no column '{source.target}', so its rows get only suggestions."
        if near := close_names(source.target, frame.columns):
            text += f" If the labels are in {quoted(near)}, rename that column."
        notices = [
            Notice("unlabelled", text),
            *(notice for notice in notices if notice.code != "unlabelled"),
        ]
    gaps = _verified_gaps(source, table, layout)
    return Dataset(
        source, table, batch_layout, batch_layout.label_cells(with_target), notices, reference, gaps
    )


def _without_void_labels(
    frame: pd.DataFrame, target: str, named: Collection[Hashable]
) -> tuple[pd.DataFrame, list[str], list[Notice]]:
    """Blank the labels that their tool marks as rejected. Also return the columns that say so."""
    statuses = status_columns(frame.drop(columns=[*named, target], errors="ignore"))
    notices = []
    for name, (is_void, is_unknown) in statuses.items():
        if is_void.any():
            frame = frame.assign(**{target: frame[target].astype(object).mask(is_void, None)})
            text = (
                f"In {counted(is_void.sum(), 'row')}, '{name}' is "
                f"{quoted(frame[name][is_void].unique())}, so the label does not count. If that "
                "column means something else, name it with --categorical or --ignore."
            )
            notices.append(Notice("unlabelled", text))
        if is_unknown.any():
            text = (
                f"In {counted(is_unknown.sum(), 'row')}, '{name}' is "
                f"{quoted(frame[name][is_unknown].unique())}, which the labelling tool does not "
                "write. The label counts there. If it was rejected, correct that cell."
            )
            notices.append(Notice("unlabelled", text))
    return frame, list(statuses), notices


def _refuse_mixed_labels(cells: pd.Series) -> None:
    if cells.dtype.kind in "OU" and not holds_lists(cells):
        texts = pd.Series(cells.dropna().astype(str).unique(), dtype=object)
        if texts[texts != ""].str.startswith('{"').nunique() > 1:
            raise mixed_labels(str(cells.name))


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
    found = table.labels.read_found(cells, len(cells))
    is_gap = pd.notna(found)
    is_gap[table.rows] = False
    return dict(zip(np.flatnonzero(is_gap).tolist(), found[is_gap].tolist(), strict=True))
