"""What people found when they checked rows."""

from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.containers import one_per_row, text_of
from hostile_filter._tables.copies import Copies
from hostile_filter._tables.spellings import label_keys

# In place of a class: nobody looked; the label is wrong, and no class of the table is named.
UNCHECKED, WRONG = -1, -2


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


def shared_answers(answers: np.ndarray, copies: Copies | None) -> np.ndarray:
    """Let each answer hold for the row's unchecked copies too."""
    if copies is None:
        return answers
    checked, shared = answers != UNCHECKED, np.full(len(copies.originals), UNCHECKED, np.int32)
    shared[copies.places[checked]] = answers[checked]
    return np.where(checked, answers, shared[copies.places])


def among(answers: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Number the answers by the classes that are present. An answer of another class is `WRONG`."""
    renumbered = np.where(present, present.cumsum() - 1, WRONG)
    return np.append(renumbered, [WRONG, UNCHECKED]).astype(np.int32)[answers]


def _keys(cells: Any) -> pd.Index:
    return pd.Index(label_keys(pd.Series(list(map(text_of, cells)), dtype=object)))
