"""`score_labels`: the scores of a table's rows, and which of them the default decision flags."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._decision.analysis import analyse
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.table import Table, read_further, read_table, read_unlabelled, row_index
from hostile_filter._messages import DataError, Notice, counted, doubts_first
from hostile_filter._model.scoring import suggest_for_unlabelled
from hostile_filter._model.settings import Settings
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.kinds import read_labels
from hostile_filter._trust.sampling import CheckList
from hostile_filter._trust.unfamiliar import repeated_rows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LabelScores:
    """How likely each label is to be wrong.

    Attributes
    ----------
    rows : DataFrame
        ``hostility``, ``error_probability`` and ``suggested_label``, on the index of `X`. The
        probability is the model's belief, which no protection changes. A row without a label has
        only a suggestion.
    flagged : Series of bool
        The rows that `HostilityFilter` removes by default, and those that a check corrected.
    withheld : Series of bool
        The rows with an error probability of at least 0.5 that a protection spares. A notice says
        which.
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
        The positions of the rows that are unlike anything in the reference. They are never
        flagged, and `noise_rate` leaves them out.
    """

    rows: pd.DataFrame
    flagged: pd.Series
    withheld: pd.Series
    noise_rate: float
    noise_interval: tuple[float, float] | None
    can_tell: bool
    notices: list[Notice]
    repeated: np.ndarray
    unfamiliar: np.ndarray
    _check_list: CheckList
    _labelled: np.ndarray

    def to_check(self, n: int) -> np.ndarray:
        """Return the positions of the `n` unverified rows to check next, the first ones first."""
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a number of rows, not {n!r}.")
        return self._labelled[self._check_list.next(int(n))[0]]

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
        One label a row, missing where there is none.
    reference : (X, y), optional
        A table that is trusted more. The rows are read as it is and scored by it alone, so they do
        not vouch for each other.
    groups : array-like, optional
        One value a row, such as a patient. No row is scored by a row of its own group. With a
        `reference`, only its rows give evidence, so groups have no effect.
    verified : array-like, optional
        The true class of each row that someone has checked. The model learns from these how the
        other labels go wrong. A Series is matched by index, and may hold the checked rows alone.
        An array goes by position and is missing elsewhere, and so is a Series of full length with
        a default index, or with one that `X` lacks.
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
    labels = read_labels(y, allow_unlabelled=True)
    n_rows = len(labels.codes)
    index = row_index(X, y, n_rows)
    if trusted:
        table = read_further(Schema.of(trusted), X, labels.among(trusted.labels.classes))
    else:
        table = read_table(X, labels, groups=groups, pred_proba=pred_proba)
    unlabelled = read_unlabelled(trusted or table, X, labels, pred_proba)
    table = replace(table.with_verified(verified, index), unlabelled=unlabelled)
    settings = Settings(judged=judged, n_jobs=n_jobs, random_state=random_state)
    analysis = analyse(table, settings, DecisionSettings(), trusted)
    scored, scores, decision = analysis.scored, analysis.scores, analysis.decision
    suggested = table.in_input(scores.suggested, n_rows)
    suggested[suggested < 0] = suggest_for_unlabelled(scored)
    rows = pd.DataFrame(
        {
            "hostility": table.in_input(scores.hostility, n_rows, np.nan),
            "error_probability": table.in_input(scores.error_probability, n_rows, np.nan),
            "suggested_label": table.labels.classes[suggested],
        },
        X.index if isinstance(X, pd.DataFrame) else None,
    )

    def marks(name: str, marked: np.ndarray) -> pd.Series:
        return pd.Series(table.in_input(marked, n_rows, False), rows.index, name=name)

    text = f"{counted(n_rows - len(table.rows), 'row')} without a label got only a suggestion."
    notices = [Notice("unlabelled", text)] if unlabelled else []
    return LabelScores(
        rows=rows,
        flagged=marks("flagged", decision.flagged | decision.changed),
        withheld=marks("withheld", decision.withheld),
        noise_rate=scored.rate.share,
        noise_interval=analysis.summary.rate.interval,
        can_tell=analysis.summary.can_tell,
        notices=doubts_first(notices + table.notices() + analysis.summary.notices),
        repeated=table.rows[repeated_rows(scored)],
        unfamiliar=table.rows[scored.unfamiliar],
        _check_list=CheckList.of(scored, settings),
        _labelled=table.rows,
    )


def _read_reference(reference: Any) -> Table:
    if not isinstance(reference, tuple | list) or len(reference) != 2:
        raise DataError("reference must be a pair (X, y): the trusted rows, and their labels.")
    try:
        return read_table(*reference)
    except DataError as error:
        raise DataError(f"Cannot use the reference. {error}") from None
