"""Read a frame that holds its own target, as files, `audit` and Dask frames do."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._data.columns import Style
from hostile_filter._data.groups import group_keys
from hostile_filter._data.names import expanded, find_column, is_pattern, refuse_duplicate_names
from hostile_filter._data.roles import Role
from hostile_filter._inputs.about_rows import read_predictions
from hostile_filter._inputs.table import Table, read_table, read_unlabelled
from hostile_filter._messages import DataError, Notice, quoted
from hostile_filter._targets.protocol import Feature, Target
from hostile_filter._targets.reading import check_target_type, read_labels
from hostile_filter._targets.registry import features_of


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user says about the columns, under the names of the command line's options."""

    target: Hashable
    # The targets that were named before it.
    other_targets: Sequence[Hashable] = ()
    target_type: str = "auto"
    order: Sequence[object] = ()
    tag_separator: str | None = None
    unlabelled: Sequence[object] = ()
    annotator: Hashable | None = None
    item: Hashable | None = None
    time: Hashable | None = None
    ignore: Sequence[Hashable] = ()
    id: Sequence[Hashable] = ()
    categorical: Sequence[Hashable] = ()
    numeric: Sequence[Hashable] = ()
    text: Sequence[Hashable] = ()
    group: Hashable | None = None
    verified_column: Hashable | None = None
    prediction: Sequence[Hashable] = ()
    # The start of the names of the columns that hold class probabilities, and those columns.
    proba: str | None = None
    proba_columns: Sequence[Hashable] = ()
    exact: bool = False
    # The ignored columns that were found to describe one vote, and not its item.
    columns_of_votes: Sequence[Hashable] = ()

    @classmethod
    def of(cls, targets: Sequence[Hashable], options: Mapping[str, Any]) -> Layout:
        """Pick the options that are about columns from all those of a command or a function."""
        names = {field.name for field in fields(cls)} - {"target"}
        given = {name: options[name] for name in names & options.keys()}
        return cls(target=targets[-1], other_targets=targets[:-1], **given)

    @property
    def _takes_several_columns(self) -> bool:
        return Feature.SEVERAL_COLUMNS in features_of(self.target_type)

    @property
    def label_columns(self) -> list[Hashable]:
        several = self.other_targets if self._takes_several_columns else ()
        return [*dict.fromkeys(name for name in several if name != self.target), self.target]

    def label_cells(self, frame: pd.DataFrame) -> pd.Series | pd.DataFrame:
        return frame[self.label_columns if len(self.label_columns) > 1 else self.target]

    def with_target(self, found: Hashable) -> Layout:
        """Take the column that a file's reader found. A pattern still names all of its columns."""
        patterns = [self.target] if is_pattern(self.target) else []
        return replace(self, target=found, other_targets=[*self.other_targets, *patterns])

    @property
    def notices(self) -> list[Notice]:
        unused = [name for name in self.other_targets if name not in self.label_columns]
        which = f"target, '{self.target}', counts, and not {quoted(unused)}"
        if is_pattern(self.target) and not self._takes_several_columns:
            which, unused = f"of the columns '{self.target}' counts", [self.target]
        text = (
            f"Only the last {which}. If each is an annotator's votes, add --target-type votes; "
            "if each is a tag, --target-type tags."
        )
        return [Notice("unused-option", text)] if unused else []

    @property
    def labelling_columns(self) -> dict[str, Hashable]:
        named = {"annotator": self.annotator, "item": self.item, "time": self.time}
        return {option: name for option, name in named.items() if name is not None}

    @property
    def name_columns(self) -> list[Hashable]:
        """The columns that tie rows together. Their cells are compared as they are written."""
        named = dict.fromkeys([self.item, self.annotator, self.group])
        return [name for name in named if name is not None]

    @property
    def of_one_vote(self) -> list[Hashable]:
        """The columns that differ among the rows of an item."""
        named = [self.target, self.annotator, self.time] if self.item is not None else []
        return [name for name in [*named, *self.columns_of_votes] if name is not None]

    def with_columns_of_votes(self, frame: pd.DataFrame) -> Layout:
        """Leave out the columns that vary among an item's votes, such as their working time."""
        if self.item is None or self.annotator is None:
            return self
        items = pd.factorize(frame[self.item].astype(str), use_na_sentinel=False)[0]
        named = {*self.roles(), *self.label_columns}.difference(self.ignore)
        found = [name for name in frame if name not in named and _varies_within(frame[name], items)]
        return replace(self, ignore=[*self.ignore, *found], columns_of_votes=found)

    def of_labels(self) -> Layout:
        """Keep only what says how to read the labels."""
        return Layout(
            target=self.target,
            other_targets=self.other_targets,
            target_type=self.target_type,
            annotator=self.annotator,
            item=self.item,
            time=self.time,
            exact=self.exact,
            tag_separator=self.tag_separator,
        )

    def among(self, names: Sequence[Hashable]) -> Layout:
        """Check the names, and spell them as the frame does."""
        check_target_type(self.target_type)
        refuse_duplicate_names(names)
        for option in ("target", "annotator", "item", "time", "group", "verified_column"):
            if not isinstance(getattr(self, option), Hashable):
                raise DataError(
                    f"{option} takes the name of a column, not its values. Add the values to the "
                    "frame as a column, and give that column's name."
                )

        def found(wanted: Sequence[Hashable]) -> list[Hashable]:
            given = [wanted] if isinstance(wanted, str) else wanted
            return [find_column(name, names) for name in given]

        def found_one(name: Hashable | None) -> Hashable | None:
            return None if name is None else find_column(name, names)

        ignored = found(
            expanded([self.ignore] if isinstance(self.ignore, str) else self.ignore, names)
        )
        others = {*ignored, *found(self.id), *map(found_one, (self.time, self.verified_column))}
        unnamed = [name for name in names if name not in others]
        is_all = "*" in self.label_columns and "*" not in names
        targets = unnamed if is_all else found(expanded(self.label_columns, names))
        layout = replace(
            self,
            target=targets[-1],
            other_targets=targets[:-1],
            annotator=found_one(self.annotator),
            item=found_one(self.item),
            time=found_one(self.time),
            ignore=ignored,
            id=found(self.id),
            categorical=found(self.categorical),
            numeric=found(self.numeric),
            text=found(self.text),
            prediction=found(self.prediction),
            group=found_one(self.group),
            verified_column=found_one(self.verified_column),
        )
        layout = layout.with_proba_columns(names, layout.target)
        layout.roles()
        return layout

    def columns_with_prefix(self, names: Sequence[Hashable], target: Hashable) -> list[Hashable]:
        prefix = (self.proba or "").lower()
        return [
            name
            for name in names
            if prefix and str(name).lower().startswith(prefix) and name != target
        ]

    def with_proba_columns(self, names: Sequence[Hashable], target: Hashable) -> Layout:
        if not (found := self.columns_with_prefix(names, target)) and self.proba is not None:
            raise DataError(
                f"No column's name starts with '{self.proba}'. The probabilities must be in one "
                "column for each class, named by a prefix and the class, such as p_cat."
            )
        return replace(self, proba_columns=found)

    def probabilities(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        """Return the columns of probabilities, under the names of their classes."""
        if self.proba is None:
            return None
        classes = [str(name)[len(self.proba) :] for name in self.proba_columns]
        return frame[list(self.proba_columns)].set_axis(classes, axis=1)

    def with_predictions(self, table: Table, frame: pd.DataFrame) -> Table:
        """Give the table the predictions that are among the columns of its `frame`."""
        names = list(dict.fromkeys(find_column(name, frame.columns) for name in self.prediction))
        if not names:
            return table
        predictions = read_predictions(frame[names], table.labels, table.rows, frame.index)
        return replace(table, predictions=predictions)

    def roles(self) -> dict[Hashable, Role]:
        wanted = {
            Role.IGNORED: self.ignore,
            Role.IDENTIFIER: self.id,
            Role.CATEGORY: self.categorical,
            Role.NUMBER: self.numeric,
            Role.TEXT: self.text,
            Role.PROBABILITY: self.proba_columns,
            Role.PREDICTION: self.prediction,
            Role.VERIFIED: [] if self.verified_column is None else [self.verified_column],
            Role.GROUP: [] if self.group is None else [self.group],
            Role.ANNOTATOR: [] if self.annotator is None else [self.annotator],
            Role.ITEM: [] if self.item is None else [self.item],
            Role.TIME: [] if self.time is None else [self.time],
        }
        roles = dict[Hashable, Role]()
        for role, names in wanted.items():
            for name in names:
                if name in self.label_columns and role is not Role.CATEGORY:
                    raise DataError(f"'{name}' is the target, so it cannot be given another role.")
                # A group's or an item's column may well be called an identifier too.
                if name in (self.group, self.item) and role in (Role.IGNORED, Role.IDENTIFIER):
                    continue
                if roles.setdefault(name, role) is not role:
                    raise DataError(f"Column '{name}' was given two roles. Choose one.")
        return roles


def about_annotations(left_out: Sequence[Hashable]) -> list[Notice]:
    text = (
        "Left out the fields that describe the annotation, or repeat its label: "
        f"{quoted(left_out, 3)}. To use one, name it with --categorical, --numeric or --text."
    )
    return [Notice("left-out", text)] if left_out else []


def _varies_within(cells: pd.Series, items: np.ndarray) -> bool:
    """A feature that differs in a few items is a mistake in the data, and is refused later."""
    codes = pd.factorize(cells.astype(str) if cells.dtype == object else cells)[0] + 1
    ends = pd.Series(codes).groupby(items).agg(["min", "max", "size"])
    varies = ends["min"] != ends["max"]
    # An item whose votes all have the commonest value, such as an empty comment, shows nothing.
    is_steady = (
        ~varies & (ends["size"] > 1) & (ends["min"] != np.bincount(codes, minlength=1).argmax())
    )
    return bool(varies.sum() > is_steady.sum())


def read_target(frame: pd.DataFrame, layout: Layout, style: Style, **about: Any) -> Target:
    """Read the labels with who gave them, and when. `about` is as for `read_labels`."""
    annotators, items, time = (
        None if name is None else frame[name]
        for name in (layout.annotator, layout.item, layout.time)
    )
    return read_labels(
        layout.label_cells(frame),
        layout.target_type,
        annotators=annotators,
        items=items,
        time=time,
        style=style,
        order=layout.order,
        tag_separator=layout.tag_separator,
        unlabelled=layout.unlabelled,
        is_named_categorical=layout.target in (*layout.categorical, *style.declared),
        **about,
    )


def read_frame(
    frame: pd.DataFrame,
    layout: Layout,
    labels: Target,
    style: Style,
    suggests: bool = False,
) -> Table:
    """If it `suggests` labels, the table also holds the rows that have none."""
    X, proba = frame.drop(columns=layout.label_columns), layout.probabilities(frame)
    table = read_table(
        X,
        labels,
        layout.roles(),
        groups=None if layout.group is None else group_keys(frame[layout.group], layout.exact),
        verified=None if layout.verified_column is None else frame[layout.verified_column],
        pred_proba=proba,
        style=style,
    )
    table = layout.with_predictions(table, frame)
    return (
        replace(table, unlabelled=read_unlabelled(table, X, labels, proba)) if suggests else table
    )
