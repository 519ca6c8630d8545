"""A file's table, with its labels read the way that people type them."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hostile_filter._files import formats
from hostile_filter._files.source import ReadOptions, Source
from hostile_filter._messages import counted, listed, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.columns import Role
from hostile_filter._tables.containers import text_of
from hostile_filter._tables.table import Overrides, Table, read_table, roles_by_name

ADVICE = "To use one, name it with --categorical or --numeric."


@dataclass(frozen=True)
class Dataset:
    source: Source
    table: Table
    notices: list[str]


def load(path: str, options: ReadOptions, roles: Overrides) -> Dataset:
    source = formats.read(path, options)
    labels, notices = typed_labels(source.frame[source.target], source.decimal_comma)
    declared: dict[Hashable, Role] = dict.fromkeys(source.categorical, Role.CATEGORY)
    table = read_table(
        source.frame.drop(columns=source.target),
        labels,
        {**declared, **roles_by_name(roles, source.frame.columns, source.target)},
        decimal_comma=source.decimal_comma,
        skip_unlabelled=True,
    )
    return Dataset(source, table, source.notices + notices + table.notices(ADVICE))


def label_keys(spellings: pd.Series) -> pd.Series:
    """Return what is left of labels without case, spacing and a spreadsheet's trailing zeros."""
    return parsing.folded(spellings).str.replace(r"^(-?[0-9]+)[.,]0+$", r"\1", regex=True)


def typed_labels(cells: pd.Series, decimal_comma: bool) -> tuple[pd.Series, list[str]]:
    """Merge spellings of one class, and mark the rows that have none."""
    codes, distinct = pd.factorize(cells)
    spellings = pd.Series([text_of(cell) for cell in distinct], dtype=object)
    keys = label_keys(spellings)
    filled = ~_blank(spellings, keys)
    # The commonest spelling comes first, and names the class.
    by_use = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(keys)), kind="stable")
    by_use = by_use[filled[by_use]]
    spellings, keys = spellings[by_use], keys[by_use]
    class_of = np.full(len(distinct) + 1, -1)
    class_of[by_use] = pd.factorize(keys)[0]
    names = _class_names(spellings[~keys.duplicated()], decimal_comma)
    labels = pd.Series(pd.Categorical.from_codes(class_of[codes], names), name=cells.name)

    notices = []
    if (shared := keys.duplicated(keep=False)).any():
        merged = [f"({quoted(group)})" for _, group in spellings[shared].groupby(keys[shared])]
        notices.append(f"Read as one class each: {listed(merged, 5)}.")
    if missing := int(labels.isna().sum()):
        notices.append(f"{counted(missing, 'row')} without a label will pass through unscored.")
    return labels, notices


def _blank(spellings: pd.Series, keys: pd.Series) -> np.ndarray:
    blank = keys.isin(parsing.BLANKS)
    others = spellings[~blank].str.strip()
    if others.str.fullmatch("[A-Z]{2,4}").all() and (others.str.len() == 2).any():
        blank &= spellings != "NA"  # Among codes such as US and DE, NA is one too.
    return blank.to_numpy(bool)


def _class_names(spellings: pd.Series, decimal_comma: bool) -> list[str] | list[int]:
    """Whole numbers become numbers again, so that 10 sorts after 9."""
    keys = label_keys(spellings)
    if keys.str.fullmatch("0|-?[1-9][0-9]{0,14}").all():
        return [int(key) for key in keys]
    if decimal_comma and keys.str.fullmatch("-?[0-9]+(?:,[0-9]+)?").all():
        return [key.replace(",", ".") for key in keys]
    return [spelling.strip() for spelling in spellings]
