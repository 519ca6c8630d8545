"""`score_labels`: the scores of a table's rows, and which of them the default decision flags."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._data.containers import as_features
from hostile_filter._decision.gate import Demands, Gate, Verdict
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._diagnostics.rare_but_true import PATTERN_FIELDS
from hostile_filter._diagnostics.sampling import CheckList
from hostile_filter._findings import Stretch
from hostile_filter._inputs.about_rows import Predictions, read_predictions
from hostile_filter._inputs.table import Table, read_batch, read_table, read_unlabelled, row_index
from hostile_filter._messages import CANNOT_TELL, DataError, Notice, counted, warn, wide_range_first
from hostile_filter._migrations import scores_as_plain_data, scores_from_plain_data
from hostile_filter._model.fit import Fit
from hostile_filter._model.settings import Settings
from hostile_filter._pipeline import analyse, decide
from hostile_filter._report.headline import answer_on
from hostile_filter._report.soft_labels import soft_labels
from hostile_filter._report.suggestions import most_helpful, suggested_labels
from hostile_filter._report.true_scores import (
    TrueScorer,
    check_metric,
    compare_models,
    fair_table,
    top_suspects,
)
from hostile_filter._review.answers import Briefing
from hostile_filter._review.frames import review_paths, with_reviews
from hostile_filter._targets.protocol import Feature
from hostile_filter._targets.reading import read_complete_labels, read_labels
from hostile_filter._targets.registry import TargetType
from hostile_filter._workflows.scored_frame import ScoredFrame, as_html


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LabelScores:
    """How likely each label is to be wrong.

    Attributes
    ----------
    rows : DataFrame
        ``hostility``, ``error_probability`` and ``suggested_label``, on the index of `X`. The
        probability is the model's posterior, which no protection changes. It is calibrated only
        if `can_tell` is true, and never for tags. A row without a label has only a
        suggestion. For numbers, the suggestion is the expected value. For tags, it is a set, and
        the probability is that of any tag being wrong.
    flagged : Series of bool
        The rows that `HostilityFilter` removes by default, and those that a check corrected.
    withheld : Series of bool
        The rows with an error probability of at least 0.5 that a protection keeps. A notice says
        which.
    soft_labels : DataFrame or None
        For each row, a probability for each class, to train on in place of its label. They sum to
        one. For tags, each tag's probability. None for numbers.
    items : DataFrame or None
        With votes: each item's likeliest ``label``, the ``confidence`` that it is right, the number
        of ``votes``, and their ``agreement``, which is the share of them that name that label.
    annotators : DataFrame or None
        Each annotator's number of ``labels``, and ``noise_rate`` with its 90% interval from ``low``
        to ``high``. ``confuses`` is their commonest error, as (true class, label given), or None.
        They are sorted by ``low``, so that a few labels put nobody at the top.
    tags : DataFrame or None
        With tags: for each row and tag, the probability that the tag is wrongly there or wrongly
        missing. A row is flagged where one of these reaches 0.5.
    tag_rates : DataFrame or None
        For each tag: its ``rows``, the share of the rows that should have it where it is
        ``left_out``, and the share of the others where it is ``added``. NaN if it cannot be judged.
    patterns : DataFrame
        The subgroups in which the suspects gather: each ``rule``, its ``rows``, and how many of
        them are ``suspects``. They are withheld, unless verified rows show them to be wrong.
    stretch : Stretch or None
        With `time`: the stretch in which errors rose, if there is one. It has ``start``, ``end``,
        ``labels``, ``noise_rate`` and ``noise_rate_elsewhere``.
    noise_range : (float, float)
        The lowest and the highest share of wrong labels that the table allows. With votes, that is
        the share of wrong votes. With a fair sample of verified rows, it is `noise_interval`.
    noise_rate : float
        The share of labels that the model finds wrong. Without a fair sample, it counts only the
        errors that the features prove, so the true share may lie anywhere in `noise_range`.
    noise_interval : (float, float) or None
        The 90% interval of that share. None until a fair sample of at least 20 rows is verified.
    can_tell : bool
        Whether the range is narrow: each end lies within 0.05 of `noise_rate`, or else between a
        fifth of it and twice it. This has no say in which rows are flagged.
    notices : list of str
        What the estimators raise as warnings. Each also has the warning's `code`.
    repeated : ndarray
        The positions of the rows that the reference also holds, exactly or nearly.
    unfamiliar : ndarray
        The positions of the rows that are unlike anything in the reference. They are never
        flagged, and `noise_rate` leaves them out.
    """

    rows: pd.DataFrame
    flagged: pd.Series
    withheld: pd.Series
    soft_labels: pd.DataFrame | None
    items: pd.DataFrame | None = None
    annotators: pd.DataFrame | None = None
    tags: pd.DataFrame | None = None
    tag_rates: pd.DataFrame | None = None
    patterns: pd.DataFrame
    stretch: Stretch | None = None
    noise_range: tuple[float, float]
    noise_rate: float
    noise_interval: tuple[float, float] | None
    can_tell: bool
    notices: list[Notice]
    repeated: np.ndarray
    unfamiliar: np.ndarray
    _check_list: CheckList
    _labelled: np.ndarray
    _helpful: np.ndarray
    _gate: Gate
    _headline: str
    _frame: ScoredFrame | None = None

    def suspects(self, n: int = 20) -> pd.DataFrame:
        """Return the `n` unverified rows that are likeliest to be wrong, each with its reason.

        The ``suggestion`` is the likeliest other label, unless the row looks right. The
        ``error_probability`` is missing where it is not calibrated.
        """
        return self._scored_frame.suspects(_count(n), self.rows.index)

    def review(
        self,
        path: str | PathLike[str],
        n: int = 100,
        predictions: Any = None,
        *,
        question: str = "",
        blind: bool = False,
    ) -> None:
        """Write the rows of `to_check(n)` as a review file, or as a page (.html) that saves one.

        Pass the filled file as `verified`, with the same `X` and `y`. The reviewer is asked the
        `question`. With `blind`, they do not see the given labels before they answer.
        """
        rows, places = self._rows_to_check(n, predictions)
        warn(self._scored_frame.review(str(path), rows, places, Briefing("", question, blind)))

    def gate(self, rate: float, *, fail_on: str | Sequence[str] = ()) -> Verdict:
        """Return the verdict of `--fail-above`. It has `passed`, `reasons` and `reason_codes`."""
        if rate is None:
            raise ValueError("rate must be a share from 0 to 1, such as 0.05, not None.")
        return self._gate.verdict(Demands(rate, [fail_on] if isinstance(fail_on, str) else fail_on))

    def to_check(self, n: int, predictions: Any = None) -> np.ndarray:
        """Return the positions of the `n` unverified rows to check next, in that order.

        With `predictions`, as for `test_models`, some of them are rows on which the models differ.
        """
        return self._labelled[self._rows_to_check(n, predictions)[0]]

    def test_models(self, predictions: Any, metric: str = "accuracy") -> pd.DataFrame:
        """Estimate each model's score on the true labels, from a fair sample of verified rows.

        `predictions` has a column of predicted classes for each model. No model may have been
        trained on the rows that it predicts, so use a test set or ``cross_val_predict``. `metric`
        is "accuracy", "balanced_accuracy" or "f1_macro". The result has a row for each model: its
        score ``on_given_labels``, the ``estimate`` with its 90% interval from ``low`` to ``high``,
        and ``p_best``, the probability that it is the best of them on these rows.
        """
        check_metric(metric)
        diagnosis = self._scored_frame.analysis.diagnosis
        return compare_models(diagnosis, self._check_list, self._read(predictions), metric)

    def scorer(self, metric: str = "accuracy") -> Callable[..., float]:
        """Return the same estimate as a scikit-learn scorer, such as for ``GridSearchCV``.

        It finds rows by the index of `X`, which must be a data frame. Use it only on rows that the
        model was not trained on, as a search does.
        """
        check_metric(metric)
        analysis, index = self._scored_frame.analysis, self.rows.index
        table, every = analysis.table, np.arange(len(self._labelled))
        table.labels.require(Feature.CLASSES, "Testing models")
        if not index.is_unique:
            raise DataError(
                "The scorer finds rows by their index, which repeats. "
                "Call X.reset_index(drop=True) first."
            )
        checked = fair_table(analysis.diagnosis, every, "Testing models")
        places = table.in_input(every, len(index))[table.labels.leader_of(np.arange(len(index)))]
        return TrueScorer(checked, table.labels, pd.Series(places, index), metric)

    def wrong_among_top(self, n: int = 100) -> tuple[int, int]:
        """Return the 90% interval for how many of `suspects(n)` are wrong, from a fair sample."""
        found = top_suspects(self._scored_frame.analysis.diagnosis, _count(n))
        return found.low, found.high

    def _read(self, predictions: Any) -> Predictions:
        table = self._scored_frame.analysis.table
        return read_predictions(predictions, table.labels, table.rows, self.rows.index)

    def _rows_to_check(self, n: int, predictions: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._check_list.next(
            _count(n), None if predictions is None else self._read(predictions)
        )

    def to_label(self, n: int) -> np.ndarray:
        """Return the positions of the `n` unlabelled rows where a label helps most, the best first.

        With votes they are positions in `items`, and any item may be among them.
        """
        return self._helpful[: _count(n)].copy()

    @property
    def _scored_frame(self) -> ScoredFrame:
        if self._frame is None:
            raise ValueError("Pickled scores do not hold the table. Call score_labels again.")
        return self._frame

    def __getstate__(self) -> dict[str, Any]:
        return scores_as_plain_data(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(scores_from_plain_data(state))

    def _repr_html_(self) -> str:
        notes = [notice for notice in self.notices if notice.code != CANNOT_TELL]
        return as_html(self._headline, notes, self.suspects(10) if self._frame else None)

    def __repr__(self) -> str:
        low, high = self._gate.noise.percentages
        return f"<LabelScores: {len(self.rows):,} rows, {low} to {high} may be wrong>"


def _count(n: Any) -> int:
    if not isinstance(n, Integral) or n < 0:
        raise ValueError(f"n must be a number of rows, not {n!r}.")
    return int(n)


def score_labels(
    X: Any,
    y: Any,
    *,
    target_type: TargetType = "auto",
    annotators: Any = None,
    items: Any = None,
    time: Any = None,
    reference: tuple[Any, ...] | None = None,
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
        One label a row, missing where there is none. With a `reference` it may be None.
    target_type : {"auto", "classes", "ordered", "continuous", "tags", "votes"}
        "ordered" is for grades, in the order of their numbers or of an ordered Categorical.
        "continuous" is for numbers. "tags" is for a list or set in each row, or a 0/1 column for
        each tag. "auto" reads an ordered Categorical as grades, and varied numbers with fractions
        as continuous. It reads lists, sets and 0/1 columns as tags, unless every row has a single
        1. It reads all else as classes, so state "continuous" for whole numbers such as prices.
        With "votes", `y` has a column for each annotator, missing where they gave no label. Each
        row is then an item, and its error probability is that of its commonest vote.
    annotators : array-like, optional
        One value a row: who gave the label.
    items : array-like, optional
        One value a row: the thing that was labelled. The rows of one item are votes on its one true
        label, and must have the same features. `X` may have no columns, or be None.
    time : array-like, optional
        One date or number a row: when it was labelled.
    reference : (X, y) or (X, y, pred_proba), optional
        A table that is trusted more. The columns of `X` are read in the same way as its own.
        Only the reference shows what each class looks like, so the rows of `X` do not score each
        other. A row of a class that the reference lacks is not scored, and gets a suggestion.
    groups : array-like, optional
        One value a row, such as a patient. No row is scored by a row of its own group. With a
        `reference`, only its rows give evidence, so groups have no effect.
    verified : array-like, path or list of paths, optional
        Review files, or the true label of each row that someone has checked. The model learns from
        these how the other labels go wrong.
        A Series is matched by index, and may hold the checked rows alone.
        An array is matched by position, and has a missing value for each unchecked row. A Series
        as long as `X` is matched by position too, if it has a default index or one that `X` lacks.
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
    trusted = None if reference is None else _read_reference(reference, target_type)
    if trusted and y is None:
        y = np.full(as_features(X).shape[0], np.nan)
    like = trusted.labels if trusted else None
    labels = read_labels(y, target_type, like=like, annotators=annotators, items=items, time=time)
    n_rows = len(labels.codes)
    index = row_index(X, y, n_rows)
    X = pd.DataFrame(index=index) if X is None and labels.is_consensus else X
    if trusted:
        table = read_batch(trusted, X, labels, pred_proba)
    else:
        table = read_table(X, labels, groups=groups, pred_proba=pred_proba)
        table = replace(table, unlabelled=read_unlabelled(table, X, labels, pred_proba))
    paths = review_paths(verified)
    table = with_reviews(table, X, paths) if paths else table.with_verified(verified, index)
    settings = Settings(judged=judged, n_jobs=n_jobs, random_state=random_state)
    analysis = analyse(table, settings, DecisionSettings(), trusted)
    index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(n_rows)
    return _results(ScoredFrame(analysis, X, reference and reference[0]), settings, index)


def _results(frame: ScoredFrame, settings: Settings, index: pd.Index) -> LabelScores:
    analysis = frame.analysis
    scored, table = analysis.scored, analysis.table
    assert isinstance(scored, Fit)
    # With votes, the analysis decides on items. The results have a row for each vote.
    by_row = (
        decide(analysis.diagnosis, DecisionSettings(), True)
        if table.labels.is_consensus
        else analysis
    )

    def of_rows(values: np.ndarray, others: Any, name: str | None = None) -> pd.Series:
        return pd.Series(by_row.table.in_input(values, len(index), others), index, name=name)

    rows = pd.DataFrame(
        {
            "hostility": of_rows(by_row.scores.hostility, np.nan).to_numpy(),
            "error_probability": of_rows(by_row.scores.error_probability, np.nan).to_numpy(),
            "suggested_label": suggested_labels(scored, len(index)),
        },
        index,
    )
    noise, n_units = analysis.summary.noise, table.labels.count_in(len(index))
    notices = wide_range_first(_unlabelled(table) + by_row.summary.notices)
    answer = answer_on(analysis.summary)
    return LabelScores(
        rows=rows,
        flagged=of_rows(by_row.decision.flagged | by_row.decision.changed, False, "flagged"),
        withheld=of_rows(by_row.decision.withheld, False, "withheld"),
        soft_labels=soft_labels(analysis, index),
        **scored.tables(index),
        patterns=pd.DataFrame(map(astuple, analysis.summary.patterns), columns=PATTERN_FIELDS),
        noise_range=noise.ends,
        noise_rate=noise.rate,
        noise_interval=noise.interval,
        can_tell=noise.is_narrow,
        notices=notices,
        repeated=table.rows[scored.repeated],
        unfamiliar=table.rows[scored.unfamiliar],
        _check_list=CheckList.of(scored, settings),
        _labelled=table.rows,
        _frame=frame,
        _helpful=table.labels.item_of(most_helpful(scored)),
        _headline=f"{answer.verdict} {answer.uncertainty} {answer.next_step}",
        _gate=Gate.of(analysis.summary, n_units, notices, table.columns),
    )


def _unlabelled(table: Table) -> list[Notice]:
    """Return the table's notices, with one that says what became of the rows without a label."""
    count = len(table.unlabelled.rows) if table.unlabelled else 0
    count -= sum(table.labels.new_classes.values())
    terms = table.labels.terms
    text = f"{counted(count, terms.row)} without a {terms.label} got only a suggestion."
    others = [notice for notice in table.notices() if notice.code != "unlabelled"]
    return [Notice("unlabelled", text), *others] if count else others


def _read_reference(reference: Any, target_type: str) -> Table:
    if not isinstance(reference, tuple | list) or len(reference) not in (2, 3):
        raise DataError("reference must be a pair (X, y): the trusted rows, and their labels.")
    try:
        X, y, *proba = reference
        labels = read_complete_labels(y, target_type, is_reference=True)
        return read_table(X, labels, pred_proba=proba[0] if proba else None)
    except DataError as error:
        raise DataError(f"Cannot use the reference. {error}") from None
