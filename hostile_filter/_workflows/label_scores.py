"""`score_labels`: the scores of a table's rows, with no decision about them."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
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
    noise_interval : (float, float) or None
        Its 90% interval. None until a fair sample of at least 20 rows is verified.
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
    noise_interval: tuple[float, float] | None
    can_tell: bool
    notices: list[Notice]
    repeated: np.ndarray
    unfamiliar: np.ndarray
    _draw: Callable[[int], np.ndarray]

    def to_check(self, n: int) -> np.ndarray:
        """Return the positions of the `n` unverified rows to check next, the first ones first."""
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a number of rows, not {n!r}.")
        return self._draw(int(n))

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
    verified: Any = None,
    pred_proba: Any = None,
    judged: bool = False,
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
        `reference`, only its rows judge, so groups have no effect.
    verified : array-like, optional
        One entry a row: its true class where someone has checked it, and missing elsewhere. The
        model learns from these how the other labels go wrong.
    pred_proba : data frame or array, optional
        Your own model's out-of-sample probabilities, as one more source of evidence: a column
        named for each class, or an array in sorted class order.
    judged, n_jobs, random_state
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
    if trusted and pred_proba is not None:
        raise DataError("pred_proba cannot be combined with a reference. Leave one out.")
    if trusted:
        table = Schema.of(trusted).read(X, y)
        table = table.with_verified(verified, len(table.rows))
    else:
        table = read_table(X, y, groups=groups, verified=verified, pred_proba=pred_proba)
    settings = Settings(judged=judged, n_jobs=n_jobs, random_state=random_state)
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
        noise_interval=analysis.outcome.noise_interval,
        can_tell=analysis.outcome.can_tell,
        notices=doubts_first(table.notices() + analysis.notices),
        repeated=found.repeated,
        unfamiliar=found.unfamiliar,
        _draw=found.sampler(settings),
    )


def _read_reference(reference: Any) -> Table:
    if not isinstance(reference, tuple | list) or len(reference) != 2:
        raise DataError("reference must be a pair (X, y): the trusted rows, and their labels.")
    try:
        return read_table(*reference)
    except DataError as error:
        raise DataError(f"Cannot use the reference. {error}") from None
