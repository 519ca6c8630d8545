"""What people found when they checked rows."""

from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice, counted, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.containers import one_per_row, texts_of
from hostile_filter._tables.copies import Copies
from hostile_filter._tables.parsing import label_keys
from hostile_filter._targets.labels import UNCHECKED, Labels
from hostile_filter._targets.values import Values
from hostile_filter._targets.votes import Items


def by_position(verified: Any, index: pd.Index) -> tuple[Any, list[Notice]]:
    """Put a Series, or tags, into the order of the rows, which have this `index`."""
    is_tags = isinstance(verified, pd.DataFrame) and verified.shape[1] > 1
    if not (is_tags or isinstance(verified, pd.Series)) or verified.index.equals(index):
        return verified, []
    known, is_unique = verified.index.isin(index), index.is_unique and verified.index.is_unique
    is_default = verified.index.equals(pd.RangeIndex(len(verified)))
    if len(verified) == len(index) and (is_default or not (known.all() and is_unique)):
        text = (
            "verified was read by position, though its index shares values with the rows'. To "
            "match it by index, pass only the checked rows. To keep the order, pass an array."
        )
        return verified, [Notice("verified-by-position", text)] * bool(known.any())
    if not is_unique or not (known.any() or verified.empty):
        why = "none of its index is among the rows'" if is_unique else "an index value is repeated"
        raise DataError(
            f"verified must have one entry for each of the {len(index):,} rows, but has "
            f"{len(verified):,}, and cannot be matched by index: {why}."
        )
    # Cross-validation hands all the checked rows to every fold.
    absent = verified.index[~known & pd.DataFrame(verified).notna().any(axis=1)]
    text = f"Left out {counted(len(absent), 'verified row')} that X lacks: {quoted(absent, 3)}."
    return verified.astype(object).reindex(index), [Notice("verified-absent", text)] * (
        len(absent) > 0
    )


def read_checks(verified: Any, labels: Labels, n_rows: int) -> np.ndarray:
    """Return each row's true class or `UNCHECKED`. For other values, see `read_found`."""
    if isinstance(labels, Values):
        return labels.read_found(verified, n_rows)
    return answers_by_item(read_answers(verified, labels.classes, n_rows), labels.items)


def read_answers(verified: Any, classes: np.ndarray, n_rows: int) -> np.ndarray:
    """Return each row's true class, or `UNCHECKED`. Case and spacing do not matter."""
    codes, distinct = pd.factorize(one_per_row(verified, "verified", n_rows))
    places = pd.Index(classes, dtype=object).get_indexer(pd.Index(distinct.tolist(), dtype=object))
    keys, known = _keys(distinct), _keys(classes)
    unambiguous = pd.Series(range(len(known)), known)[~known.duplicated(keep=False)]
    places = np.where(places < 0, unambiguous.reindex(keys, fill_value=UNCHECKED), places)
    if (new := (places < 0) & ~keys.isin(parsing.BLANKS)).any():
        raise DataError(
            f"The verified labels include {quoted(distinct[new])}, but the classes are "
            f"{quoted(classes)}. Give each checked row its true class, and leave the others empty."
        )
    return np.append(places, UNCHECKED).astype(np.int32)[codes]


def answers_by_item(answers: np.ndarray, items: Items | None) -> np.ndarray:
    """Move the answers for the rows of the input to the first rows of their items."""
    if items is None:
        return answers
    rows, moved = np.flatnonzero(answers != UNCHECKED), np.full_like(answers, UNCHECKED)
    leaders = items.leaders[rows]
    moved[leaders] = answers[rows]
    for row in rows[moved[leaders] != answers[rows]][:1]:
        raise DataError(
            f"Item '{items.names[items.of_row[row]]}' has two different verified labels, one of "
            f"them in row {row + 1} (counting from 1). Keep one."
        )
    return moved


def shared_answers(answers: np.ndarray, copies: Copies | None) -> np.ndarray:
    """Let each answer hold for the row's unchecked copies too."""
    if copies is None:
        return answers
    checked, shared = answers != UNCHECKED, np.full(len(copies.originals), UNCHECKED, np.int32)
    shared[copies.places[checked]] = answers[checked]
    return np.where(checked, answers, shared[copies.places])


def _keys(cells: Any) -> pd.Index:
    return pd.Index(label_keys(texts_of(cells)))
