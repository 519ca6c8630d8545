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
    blank = keys.isin(parsing.BLANKS)
    others = spellings[~blank].str.strip()
    if len(others) and others.str.fullmatch("[A-Z]{2,4}").all() and (others.str.len() == 2).any():
        blank &= spellings != "NA"  # Among codes such as US and DE, NA is one too.
    rows = pd.Series(np.bincount(codes + 1, minlength=len(keys) + 1)[1:])
    by_use = rows.sort_values(ascending=False, kind="stable").index
    usual = spellings[by_use].groupby(keys[by_use]).transform("first").sort_index()
    classes = usual.str.strip().mask(blank)

    notices = []
    variants = spellings[~blank].groupby(keys[~blank], sort=False)
    if (
        merged := [quoted(group) for _, group in variants if len(group) > 1]
        if keys.duplicated().any()
        else []
    ):
        notices.append(f"Read as one class each: {listed([f'({m})' for m in merged], 5)}.")
    if keys[~blank].str.fullmatch("-?(?:0|[1-9][0-9]{0,14})").all():
        classes = keys.mask(blank, "0").astype("int64").astype("Int64").mask(blank)
    elif decimal_comma and keys[~blank].str.fullmatch("-?[0-9]+(?:,[0-9]+)?").all():
        classes = classes.str.replace(",", ".")
    class_codes, names = pd.factorize(classes)
    labels = pd.Categorical.from_codes(np.append(class_codes, -1)[codes], pd.Index(list(names)))
    if missing := int(labels.isna().sum()):
        notices.append(f"{counted(missing, 'row')} without a label will pass through unscored.")
    return pd.Series(labels, name=cells.name), notices
