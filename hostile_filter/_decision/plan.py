"""Choose the rows to drop or to weigh down."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from hostile_filter._decision.cautions import conflict_notices, group_notices
from hostile_filter._decision.errors import Diagnosis, diagnose
from hostile_filter._messages import DataError, counted, listed, quoted
from hostile_filter._tables.labels import Labels
from hostile_filter._tables.table import Table
from hostile_filter.measures._hostility.estimate import (
    ROUNDING,
    Estimate,
    Settings,
    class_means,
    estimate,
    threshold,
)

STRATEGIES = ("auto", "all", "majority", "not minority", "not majority")


@dataclass(frozen=True, kw_only=True)
class Policy:
    delta: float | str = "auto"
    n_remove: float | None = None
    sampling_strategy: Any = "auto"
    min_class_size: int = 5

    def cut(self, labels: Labels) -> float:
        return 0.5 if self.delta == "auto" else threshold(self.delta, labels)


@dataclass(frozen=True)
class Plan:
    flagged: np.ndarray
    weights: np.ndarray
    delta: float
    # For each class: whether it may lose rows, and how many it must keep.
    eligible: np.ndarray
    floors: np.ndarray
    notices: list[str]


@dataclass(frozen=True)
class Analysis:
    """Everything from a table to the decision. The library and the commands all start here."""

    table: Table
    estimate: Estimate
    diagnosis: Diagnosis
    plan: Plan
    notices: list[str]


def analyse(table: Table, settings: Settings, policy: Policy) -> Analysis:
    found = estimate(table, settings, policy.cut(table.labels))
    diagnosis = diagnose(found)
    plan = make_plan(diagnosis, table.labels, policy)
    notices = plan.notices + conflict_notices(found.twins, table)
    if policy.delta != "minority":  # That rule clears whole regions on purpose.
        notices += group_notices(table, plan.flagged)
    return Analysis(table, found, diagnosis, plan, notices)


def make_plan(diagnosis: Diagnosis, labels: Labels, policy: Policy) -> Plan:
    codes, sizes, delta = labels.codes, labels.sizes, policy.cut(labels)
    eligible = _eligible(labels, policy)
    floors = np.minimum(sizes, policy.min_class_size)
    by_error = policy.delta == "auto" and policy.n_remove is None
    score = diagnosis.error_probability if by_error else diagnosis.hostility
    notices = list(diagnosis.notices) if by_error else []

    wanted = eligible[codes]
    if policy.n_remove is None:
        wanted &= score >= delta - ROUNDING
    candidates = np.flatnonzero(wanted)
    candidates = candidates[np.argsort(-score[candidates], kind="stable")]
    allowed = _places_in_class(codes[candidates]) < (sizes - floors)[codes[candidates]]
    if policy.n_remove is not None:
        count = _count(policy.n_remove, len(codes))
        reach = int(np.searchsorted(allowed.cumsum(), count)) + (count > 0)
        candidates, allowed = candidates[:reach], allowed[:reach]
        delta = float(score[candidates[allowed]].min(initial=1))
        if allowed.sum() < count:
            notices.append(
                f"Only {allowed.sum():,} of the {count:,} rows asked for may be removed."
            )
    flagged = np.zeros(len(codes), bool)
    flagged[candidates[allowed]] = True
    saved = candidates[~allowed]

    weights = np.where(eligible[codes] & by_error | flagged, 1 - score, 1.0)
    weights[saved] = 1
    weights[(sizes <= floors)[codes]] = 1
    if len(saved):
        notices.append(
            f"Kept {counted(len(saved), 'flagged row')} of class "
            f"{quoted(labels.classes[np.unique(codes[saved])])}, so that no class falls below "
            f"{counted(policy.min_class_size, 'row')}."
        )
    lost = class_means(flagged, labels)
    if heavy := [f"'{labels.classes[at]}' ({lost[at]:.0%})" for at in np.flatnonzero(lost > 0.5)]:
        notices.append(f"Cleaning takes more than half of class {listed(heavy)}. Check those rows.")
    return Plan(flagged, weights, delta, eligible, floors, notices)


def sample_by_weight(plan: Plan, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Keep each row with probability equal to its weight, and each class at or above its floor."""
    # Systematic sampling along the weights keeps the expected number of rows at every weight.
    order = np.lexsort((rng.random(len(codes)), -plan.weights, codes))
    steps = np.floor(np.cumsum(plan.weights[order]) + rng.random())
    kept = (np.diff(steps, prepend=0) > 0) | (plan.weights[order] == 1)
    kept |= _places_in_class(codes[order]) < plan.floors[codes[order]]
    return np.sort(order[kept])


def _places_in_class(codes: np.ndarray) -> np.ndarray:
    """Number the rows of each class from 0, in the order given."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    places = np.empty(len(codes), int)
    places[order] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return places


def _count(n_remove: float, n_rows: int) -> int:
    count = int(n_remove) if isinstance(n_remove, Integral) else round(n_remove * n_rows)
    if count >= n_rows:
        raise DataError(f"Cannot remove {count:,} rows from a table of {n_rows:,}. Ask for fewer.")
    return count


def _eligible(labels: Labels, policy: Policy) -> np.ndarray:
    sizes, strategy = labels.sizes, policy.sampling_strategy
    position = np.arange(len(sizes))
    if isinstance(strategy, str):
        return {
            "auto": sizes >= (sizes.mean() if policy.delta == "minority" else 0),
            "all": sizes > 0,
            "majority": position == sizes.argmax(),
            "not minority": position != sizes.argmin(),
            "not majority": position != sizes.argmax(),
        }[strategy]
    classes = labels.classes.tolist()
    if unknown := [label for label in strategy if label not in classes]:
        raise DataError(
            f"sampling_strategy names {quoted(unknown)}, but the classes are {quoted(classes)}."
        )
    return np.array([label in strategy for label in classes])
