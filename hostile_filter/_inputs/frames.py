"""Read a frame that holds its own target, as files, `audit` and Dask frames do."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from hostile_filter._inputs.table import Table, read_table
from hostile_filter._messages import DataError
from hostile_filter._tables import parsing
from hostile_filter._tables.columns import Style
from hostile_filter._tables.containers import is_declared, text_of
from hostile_filter._tables.names import find_column, refuse_duplicate_names
from hostile_filter._tables.parsing import label_keys
from hostile_filter._tables.roles import Role
from hostile_filter._targets.spellings import Spellings


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user says about the columns, under the names of the command line's options."""

    target: Hashable
    ignore: Sequence[Hashable] = ()
    id: Sequence[Hashable] = ()
    categorical: Sequence[Hashable] = ()
    numeric: Sequence[Hashable] = ()
    text: Sequence[Hashable] = ()
    group: Hashable | None = None
    verified_column: Hashable | None = None
    # The start of the names of the columns that hold class probabilities, and those columns.
    proba: str | None = None
    proba_columns: Sequence[Hashable] = ()
    exact: bool = False

    def among(self, names: Sequence[Hashable]) -> "Layout":
        """Check the names, and spell them as the frame does."""
        refuse_duplicate_names(names)

        def found(wanted: Sequence[Hashable]) -> list[Hashable]:
            each = [wanted] if isinstance(wanted, str) else wanted
            return [find_column(name, names) for name in each]

        def found_one(name: Hashable | None) -> Hashable | None:
            return None if name is None else find_column(name, names)

        layout = replace(
            self,
            target=find_column(self.target, names),
            ignore=found(self.ignore),
            id=found(self.id),
            categorical=found(self.categorical),
            numeric=found(self.numeric),
            text=found(self.text),
            group=found_one(self.group),
            verified_column=found_one(self.verified_column),
        )
        layout = layout.with_proba_columns(names, layout.target)
        layout.roles()
        return layout

    def columns_with_prefix(self, names: Sequence[Hashable], target: Hashable) -> list[Hashable]:
        prefix = (self.proba or "").lower()
        return [n for n in names if prefix and str(n).lower().startswith(prefix) and n != target]

    def with_proba_columns(self, names: Sequence[Hashable], target: Hashable) -> "Layout":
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

    def roles(self) -> dict[Hashable, Role]:
        wanted = {
            Role.IGNORED: self.ignore,
            Role.IDENTIFIER: self.id,
            Role.CATEGORY: self.categorical,
            Role.NUMBER: self.numeric,
            Role.TEXT: self.text,
            Role.PROBABILITY: self.proba_columns,
            Role.VERIFIED: [] if self.verified_column is None else [self.verified_column],
            Role.GROUP: [] if self.group is None else [self.group],
        }
        roles = dict[Hashable, Role]()
        for role, names in wanted.items():
            for name in names:
                if name == self.target and role is not Role.CATEGORY:
                    raise DataError(f"'{name}' is the target, so it cannot be given another role.")
                # A group's column may well be called an identifier too.
                if name == self.group and role in (Role.IGNORED, Role.IDENTIFIER):
                    continue
                if roles.setdefault(name, role) is not role:
                    raise DataError(f"Column '{name}' was given two roles. Choose one.")
        return roles


def fit_spellings(
    counts: Counter[Any], cells: pd.Series, style: Style, has_nulls: bool = False
) -> Spellings:
    """Of the target's `cells`, only the name and the type matter."""
    exact = style.exact or cells.name in style.declared or is_declared(cells)
    return Spellings.fit(counts, style.decimal_comma, exact, has_nulls)


def read_frame(frame: pd.DataFrame, layout: Layout, spellings: Spellings, style: Style) -> Table:
    return read_table(
        frame.drop(columns=[layout.target]),
        spellings.read(frame[layout.target]),
        layout.roles(),
        groups=None if layout.group is None else group_keys(frame[layout.group], layout.exact),
        verified=None if layout.verified_column is None else frame[layout.verified_column],
        pred_proba=layout.probabilities(frame),
        style=style,
    )


def group_keys(cells: pd.Series, exact: bool) -> pd.Series:
    """Spell each group in one way, whatever its case or type, and make blank cells missing."""
    codes, distinct = pd.factorize(cells)
    exact = exact or is_declared(cells)
    keys = label_keys(pd.Series([*map(text_of, distinct), ""], dtype=object), exact)
    return keys.mask(keys.isin([""] if exact else parsing.BLANKS)).iloc[codes]
