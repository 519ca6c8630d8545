"""Read a frame that holds its own target, as files, `audit` and Dask frames do."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from hostile_filter._messages import DataError
from hostile_filter._tables import parsing
from hostile_filter._tables.columns import Role
from hostile_filter._tables.containers import text_of
from hostile_filter._tables.names import find_column, refuse_duplicate_names
from hostile_filter._tables.spellings import Spellings, label_keys
from hostile_filter._tables.table import Table, read_table


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user says about the columns, under the names of the command line's options."""

    target: Hashable
    ignore: Sequence[Hashable] = ()
    id: Sequence[Hashable] = ()
    categorical: Sequence[Hashable] = ()
    numeric: Sequence[Hashable] = ()
    group: Hashable | None = None

    def among(self, names: Sequence[Hashable]) -> "Layout":
        """Check the names, and spell them as the frame does."""
        refuse_duplicate_names(names)

        def found(wanted: Sequence[Hashable]) -> list[Hashable]:
            each = [wanted] if isinstance(wanted, str) else wanted
            return [find_column(name, names) for name in each]

        layout = replace(
            self,
            target=find_column(self.target, names),
            ignore=found(self.ignore),
            id=found(self.id),
            categorical=found(self.categorical),
            numeric=found(self.numeric),
            group=None if self.group is None else find_column(self.group, names),
        )
        layout.roles()
        return layout

    def roles(self) -> dict[Hashable, Role]:
        wanted = {
            Role.IGNORED: self.ignore,
            Role.IDENTIFIER: self.id,
            Role.CATEGORY: self.categorical,
            Role.NUMBER: self.numeric,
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


def read_frame(
    frame: pd.DataFrame,
    layout: Layout,
    spellings: Spellings,
    declared: Iterable[Hashable] = (),
    decimal_comma: bool = False,
) -> Table:
    """`declared` names the columns that the file itself calls categories."""
    return read_table(
        frame.drop(columns=[layout.target]),
        spellings.read(frame[layout.target]),
        dict.fromkeys(declared, Role.CATEGORY) | layout.roles(),
        groups=None if layout.group is None else group_keys(frame[layout.group]),
        decimal_comma=decimal_comma,
    )


def group_keys(cells: pd.Series) -> pd.Series:
    """Spell each group in one way, whatever its case or type, and make blank cells missing."""
    codes, distinct = pd.factorize(cells)
    keys = label_keys(pd.Series([*map(text_of, distinct), ""], dtype=object))
    return keys.mask(keys.isin(parsing.BLANKS)).iloc[codes]
