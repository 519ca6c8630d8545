"""`score_labels`: the scores of a table's rows, with no decision about them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._decision.analysis import analyse
from hostile_filter._decision.plan import Policy
from hostile_filter._messages import DataError, Notice
from hostile_filter._model.limits import doubts_first
from hostile_filter._model.settings import Settings
from hostile_filter._tables.schema import Schema
from hostile_filter._tables.table import Table, read_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LabelScores:
    """How likely each label is to be wrong.

    Attributes
    ----------
    rows : DataFrame
        ``hostility``, ``error_probability`` and ``suggested_label``, on the index of `X`.
    noise_rate : float
        The estimated share of wrong labels, as given.
    can_tell : bool
        False where `noise_rate` may be far too low: the features say too little, or near copies
        or a leak hide the errors. The first notice says which.
    notices : list of str
        What the estimators raise as warnings. Each also has the warning's `code`.
    repeated : ndarray
        The positions of the rows that the reference also holds.
    unfamiliar : ndarray
        The positions of the rows that are unlike anything in the reference. They cannot be judged:
        their error probability is zero, and `noise_rate` leaves them out.
    """

    rows: pd.DataFrame
    noise_rate: float
    can_tell: bool
    notices: list[Notice]
    repeated: np.ndarray
    unfamiliar: np.ndarray

    def __repr__(self) -> str:
        rate = (
            f"noise rate {self.noise_rate:.1%}" if self.can_tell else "cannot tell the noise rate"
        )
        return f"<LabelScores: {len(self.rows):,} rows, {rate}>"


def score_labels(
    X: Any,
    y: Any,
    *,
    reference: tuple[Any, Any] | None = None,
    groups: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> LabelScores:
    """Estimate how likely each label is to be wrong, and change nothing.

    Parameters
    ----------
    X : data frame, array or sparse matrix
        The features.
    y : array-like
        One label a row.
    reference : (X, y), optional
        A table that is trusted more. The rows are read as it is and judged by it alone, so they do
        not vouch for each other.
    groups : array-like, optional
        One value a row, such as a patient. No row is judged by a row of its own group. With a
        `reference` that holds anyway.
    n_jobs, random_state
        As for `HostilityFilter`.

    Returns
    -------
    LabelScores

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> batch = [[5.0, 3.4, 1.5, 0.2], [6.9, 3.1, 5.8, 2.2]]
    >>> scores = score_labels(batch, [0, 0], reference=load_iris(return_X_y=True))
    >>> scores.rows["suggested_label"].tolist()
    [0, 2]
    """
    trusted = None if reference is None else _read_reference(reference)
    table = Schema.of(trusted).read(X, y) if trusted else read_table(X, y, groups=groups)
    settings = Settings(n_jobs=n_jobs, random_state=random_state)
    analysis = analyse(table, settings, Policy(), trusted)
    found, scores = analysis.estimate, analysis.estimate.scores
    rows = {
        "hostility": scores.hostility,
        "error_probability": scores.error_probability,
        "suggested_label": table.labels.classes[scores.suggested],
    }
    return LabelScores(
        rows=pd.DataFrame(rows, X.index if isinstance(X, pd.DataFrame) else None),
        noise_rate=found.noise_rate,
        can_tell=analysis.outcome.can_tell,
        notices=doubts_first(table.notices() + analysis.notices),
        repeated=found.repeated,
        unfamiliar=found.unfamiliar,
    )


def _read_reference(reference: Any) -> Table:
    if not isinstance(reference, tuple | list) or len(reference) != 2:
        raise DataError("reference must be a pair (X, y): the trusted rows, and their labels.")
    try:
        return read_table(*reference)
    except DataError as error:
        raise DataError(f"Cannot use the reference. {error}") from None
