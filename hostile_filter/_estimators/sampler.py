"""`HostilityFilter`, the cleaning sampler."""

from __future__ import annotations

from typing import Any, ClassVar, Literal, Self

import numpy as np
from imblearn.under_sampling.base import BaseCleaningSampler

from hostile_filter._data.containers import take_rows
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._estimators import constraints
from hostile_filter._estimators.common import ROW_METADATA, accept_raw_tables, settings_of, table_of
from hostile_filter._estimators.step_parameters import deliver_step_parameters
from hostile_filter._inputs.table import row_index
from hostile_filter._messages import warn
from hostile_filter._migrations import OpensOldPickles
from hostile_filter._model.settings import Method
from hostile_filter._pipeline import Analysis, analyse
from hostile_filter._report.soft_labels import soft_labels
from hostile_filter._targets.protocol import Feature
from hostile_filter._targets.registry import TargetType


class HostilityFilter(OpensOldPickles, BaseCleaningSampler):
    """Remove or weigh down the rows whose labels are probably wrong.

    `fit_resample` takes a raw table and returns the caller's own rows: the same container,
    index, dtypes, values and order.

    Parameters
    ----------
    action : {"remove", "reweight", "relabel"}
        "relabel" acts from an error probability of 0.6. It gives such a row its suggested label,
        or drops it if no one class reaches 0.6.
        A pipeline cannot carry weights out of a sampler, so "reweight" keeps each row with
        probability equal to its weight. `sample_weight_` has the exact weights.
    delta : "auto", "minority" or float
        "auto" flags rows whose label is more likely wrong than right. A float flags hostility ≥ δ.
        "minority" sets δ to the smallest class's share, which undersamples the larger classes.
    threshold : float
        Under ``delta="auto"``, the error probability from which a row is flagged. Raise it to
        remove fewer rows. Rows whose scores a warning calls unreliable stay at any threshold.
    judged : bool
        Whether people or rules gave the labels. A row that its neighbours contradict is then a
        suspect even at a border between classes. Leave it False for true outcomes.
    n_remove : int or float, optional
        Flag this many of the likeliest errors, or this fraction, instead of using δ or `threshold`.
    sampling_strategy : str or list
        The classes that may lose rows: "all", "majority", "not minority", "not majority" or a
        list. "auto" is all, but with ``delta="minority"`` it leaves out classes below average size.
    min_class_size : int
        No class is cut below this, and a smaller class is left alone. Under `threshold`, a class
        of up to 80 rows also keeps more than half of them, and a larger one more than 40.
    method : {"ensemble", "paper"}
        "paper" is the published measure and rule: flag hostility ≥ 0.5.
    sigma : float
        Rows per cluster in the first layer, and clusters per cluster after it.
    scale : bool
        Whether to put the columns on one scale.
    target_type : {"auto", "classes", "ordered", "continuous", "tags", "votes"}
        As for `score_labels`. A number is relabelled only where a simple error, such as a factor of
        100, explains it. A row of tags is flagged for one tag that is probably wrong, and "relabel"
        adds or removes such tags. With "votes", `fit_resample` returns each row's likeliest label.
        Rows are then removed only under a `threshold` below 0.5, a `delta` or an `n_remove`.
    n_jobs : int, optional
        Threads; -1 is all cores. The result does not depend on it.
    random_state : int, RandomState or None
        The seed.

    Attributes
    ----------
    hostility_ : ndarray
        For each input row, the share of its neighbourhood that other classes hold.
    error_probability_ : ndarray
        For each input row, the probability that its label is wrong. Inside a wide `noise_range_`
        it may be far too low, and still orders the rows.
        Equal to `hostility_` under ``method="paper"``.
    suggested_labels_ : ndarray
        For each input row, its label or, where that is probably wrong, the likeliest other.
        For numbers, the expected value. For tags, the suggested set.
    sample_weight_ : ndarray
        For each input row, one minus the error probability under ``delta="auto"``. With another
        `delta`, a flagged row has one minus its hostility, and with `n_remove`, one minus its error
        probability. In both cases, the other rows have weight one. A protected row always has
        weight one, and so does a verified row, for its verified class.
    soft_labels_ : DataFrame or None
        For each input row, a probability for each class, as in `LabelScores`.
        `HostilityWeightedClassifier` trains on them. It is None for a numeric target, and under
        ``method="paper"``.
    sample_indices_ : ndarray
        The kept positions, ascending.
    delta_ : float
        The cut that was used.
    noise_range_, noise_rate_, noise_interval_, can_tell_
        The share of wrong labels, as in `LabelScores`. A wide range also gives a warning.
    sampling_strategy_ : dict
        The classes that could lose rows, each with its number of input rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[[3, 30]] = 2
    >>> cleaner = HostilityFilter()
    >>> X_kept, y_kept = cleaner.fit_resample(X, y)
    >>> cleaner.suggested_labels_[[3, 30]].tolist()
    [0, 0]
    """

    __metadata_request__fit: ClassVar = ROW_METADATA
    __metadata_request__fit_resample: ClassVar = ROW_METADATA
    _parameter_constraints: ClassVar = constraints.FILTER

    def __init__(
        self,
        *,
        action: Literal["remove", "reweight", "relabel"] = "remove",
        delta: float | Literal["auto", "minority"] = "auto",
        threshold: float = 0.5,
        judged: bool = False,
        n_remove: float | None = None,
        sampling_strategy: str | list[Any] = "auto",
        min_class_size: int = 5,
        method: Method = "ensemble",
        sigma: float = 5,
        scale: bool = True,
        target_type: TargetType = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.action = action
        self.delta = delta
        self.threshold = threshold
        self.judged = judged
        self.n_remove = n_remove
        self.min_class_size = min_class_size
        self.method = method
        self.sigma = sigma
        self.scale = scale
        self.target_type = target_type
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        verified: Any = None,
        pred_proba: Any = None,
        annotators: Any = None,
        items: Any = None,
        time: Any = None,
    ) -> Self:
        """Score the rows and choose which to keep. The keywords are those of `score_labels`."""
        self._fit(
            X,
            y,
            groups=groups,
            verified=verified,
            pred_proba=pred_proba,
            annotators=annotators,
            items=items,
            time=time,
        )
        return self

    def _fit(self, X: Any, y: Any, **about_rows: Any) -> Analysis:
        if isinstance(self.action, str) and self.action == "soften":
            raise ValueError(
                "A sampler cannot pass soft labels on. Wrap your classifier in "
                "HostilityWeightedClassifier, which trains on them, or read soft_labels_."
            )
        self._validate_params()
        table, settings = table_of(self, X, y, **about_rows), settings_of(self)
        if self.action == "relabel":
            table.labels.check_relabelling()
        asked = DecisionSettings(
            action=self.action,
            delta=self.delta,
            threshold=self.threshold,
            n_remove=self.n_remove,
            sampling_strategy=self.sampling_strategy,
            min_class_size=self.min_class_size,
        )
        analysis = analyse(table, settings, asked, by_input_row=True)
        scores, decision, labels = analysis.scores, analysis.decision, analysis.table.labels
        warn(table.notices() + analysis.summary.notices)

        self.hostility_ = scores.hostility
        self.error_probability_ = scores.error_probability
        self.suggested_labels_ = labels.as_labels(scores.suggested_targets)
        noise = analysis.summary.noise
        self.noise_range_, self.noise_rate_ = noise.ends, noise.rate
        self.noise_interval_, self.can_tell_ = noise.interval, noise.is_narrow
        self.sample_weight_ = decision.weights
        self.soft_labels_ = soft_labels(analysis, row_index(X, y, len(scores.codes)))
        rule = analysis.summary.rule
        self.delta_, eligible = rule.cut, rule.eligible & (Feature.CLASSES in labels.supports)
        self.sampling_strategy_ = dict(
            zip(labels.classes[eligible], labels.sizes[eligible].tolist(), strict=True)
        )
        if self.action == "reweight":
            self.sample_indices_ = decision.sample_by_weight(rule.floors, settings.generator())
        else:
            self.sample_indices_ = np.flatnonzero(~decision.dropped)
        return analysis

    def fit_resample(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        verified: Any = None,
        pred_proba: Any = None,
        annotators: Any = None,
        items: Any = None,
        time: Any = None,
    ) -> tuple[Any, Any]:
        """Return the kept rows of `X` and `y`. A verified row is kept, with its verified class."""
        # The inherited method would reset the index, convert the dtypes and refuse text.
        return self._fit_resample(
            X,
            y,
            groups=groups,
            verified=verified,
            pred_proba=pred_proba,
            annotators=annotators,
            items=items,
            time=time,
        )

    def _fit_resample(self, X: Any, y: Any, **about_rows: Any) -> tuple[Any, Any]:
        y = self._fit(X, y, **about_rows).written(y)
        return take_rows(X, self.sample_indices_), take_rows(y, self.sample_indices_)

    def get_metadata_routing(self) -> Any:
        """Return the requests for metadata. Those set for `fit` hold for `fit_resample` too."""
        routing = super().get_metadata_routing()
        for name, alias in routing.fit.requests.items():
            if routing.fit_resample.requests.get(name) is True:
                routing.fit_resample.add_request(param=name, alias=alias)
        return routing

    def __sklearn_tags__(self) -> Any:
        tags = accept_raw_tables(super().__sklearn_tags__())
        tags.sampler_tags.sample_indices = True
        return tags


deliver_step_parameters(HostilityFilter)
