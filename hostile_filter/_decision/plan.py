"""Choose the rows to drop or to weigh down.

A table is tallied part by part, the tallies add up to one ruling, and the ruling is applied to
each part. A table in memory is a single part.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice, counted, listed, quoted
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import ROUNDING, hostility_cut
from hostile_filter._tables.checks import WRONG

STRATEGIES = ("auto", "all", "majority", "not minority", "not majority")
# A flagged row is relabelled if another class is at least this likely, and dropped otherwise.
LIKELY_ENOUGH = 0.5


@dataclass(frozen=True, kw_only=True)
class Policy:
    action: str = "remove"
    delta: float | str = "auto"
    n_remove: float | None = None
    sampling_strategy: Any = "auto"
    min_class_size: int = 5
    threshold: float = 0.5

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, Real) and 0 < self.threshold <= 1):
            raise ValueError(f"threshold must be a number in (0, 1], not {self.threshold!r}.")

    @property
    def by_error(self) -> bool:
        """Whether rows are flagged by error probability, rather than by hostility."""
        return self.delta == "auto" and self.n_remove is None

    def cut(self, sizes: np.ndarray) -> float:
        return self.threshold if self.delta == "auto" else hostility_cut(self.delta, sizes)

    def suspicion(self, scores: Scores) -> np.ndarray:
        return scores.error_probability if self.by_error else scores.hostility


@dataclass(frozen=True)
class Tally:
    """Counts by class. Candidates are the rows that would be flagged if no class were protected."""

    by_class: pd.DataFrame
    # Each class's least suspect candidates, which its floor may save: position, code, suspicion.
    mildest: pd.DataFrame

    @classmethod
    def of(
        cls, scores: Scores, positions: np.ndarray, candidates: np.ndarray, policy: Policy,
        n_classes: int,
    ) -> "Tally":  # fmt: skip
        codes, checked = scores.codes, scores.checked
        by_class = {
            "rows": np.bincount(codes, minlength=n_classes),
            "candidates": np.bincount(codes[candidates], minlength=n_classes),
            "mislabelled": np.bincount(codes[scores.mislabelled], minlength=n_classes),
            "ambiguous": np.bincount(codes[scores.ambiguous], minlength=n_classes),
            "errors": np.bincount(codes, scores.error_probability, n_classes),
            "checked": np.bincount(codes[checked], minlength=n_classes),
            "found wrong": np.bincount(
                codes[checked], scores.error_probability[checked], n_classes
            ),
        }
        each = {"position": positions, "code": codes, "suspicion": policy.suspicion(scores)}
        mildest = pd.DataFrame({name: values[candidates] for name, values in each.items()})
        kept = _mildest_first(mildest).groupby("code").head(policy.min_class_size)
        return cls(pd.DataFrame(by_class), kept)

    @classmethod
    def total(cls, parts: Sequence["Tally"]) -> "Tally":
        by_class = pd.concat([part.by_class for part in parts]).groupby(level=0).sum()
        return cls(by_class, _mildest_first(pd.concat([part.mildest for part in parts])))


@dataclass(frozen=True)
class Ruling:
    policy: Policy
    cut: float
    # For each class: whether it may lose rows, how many it must keep, and how many it has.
    eligible: np.ndarray
    floors: np.ndarray
    sizes: np.ndarray
    # The positions of the candidates that a floor keeps.
    saved: np.ndarray
    notices: list[Notice]

    @classmethod
    def of(cls, tally: Tally, classes: np.ndarray, policy: Policy, cut: float) -> "Ruling":
        sizes = tally.by_class["rows"].to_numpy()
        eligible, floors = _eligible(classes, sizes, policy), sizes.clip(0, policy.min_class_size)
        wanted = tally.by_class["candidates"].to_numpy() * eligible
        excess = (wanted - (sizes - floors)).clip(0)
        places = tally.mildest.groupby("code").cumcount().to_numpy()
        saved = tally.mildest["position"].to_numpy()[places < excess[tally.mildest["code"]]]
        notices = []
        if len(saved):
            text = (
                f"Kept {counted(len(saved), 'flagged row')} of class {quoted(classes[excess > 0])},"
                f" so that no class falls below {counted(policy.min_class_size, 'row')}."
            )
            notices.append(Notice("class-floor", text))
        lost = (wanted - excess) / sizes.clip(1)
        if heavy := [f"'{classes[at]}' ({lost[at]:.0%})" for at in np.flatnonzero(lost > 0.5)]:
            text = f"Cleaning takes more than half of class {listed(heavy)}. Check those rows."
            notices.append(Notice("heavy-loss", text))
        return cls(policy, cut, eligible, floors, sizes, saved, notices)

    def apply(self, scores: Scores, positions: np.ndarray, candidates: np.ndarray) -> "Plan":
        exposed = (self.eligible & (self.sizes > self.floors))[scores.codes]
        exposed &= ~np.isin(positions, self.saved) & ~scores.checked
        flagged = candidates & exposed
        weighted = exposed if self.policy.by_error else flagged
        # A row that a person called wrong, without naming its class, always goes.
        rejected = scores.answers == WRONG
        weights = np.where(weighted, 1 - self.policy.suspicion(scores), ~rejected)
        relabelled = flagged & (self.policy.action == "relabel")
        relabelled &= scores.rival_probability >= LIKELY_ENOUGH
        codes = np.where(scores.answers >= 0, scores.answers, scores.codes)
        codes[relabelled] = scores.rival[relabelled]
        flagged |= rejected
        return Plan(flagged, flagged & ~relabelled, weights, codes, self)


@dataclass(frozen=True)
class Plan:
    flagged: np.ndarray
    # The flagged rows that get no new label, and so go unless they are weighted instead.
    dropped: np.ndarray
    weights: np.ndarray
    # Each row's class afterwards.
    codes: np.ndarray
    ruling: Ruling

    def sample_by_weight(self, rng: np.random.Generator) -> np.ndarray:
        """Keep each row with probability equal to its weight, and each class above its floor."""
        # Systematic sampling along the weights keeps the expected number of rows at every weight.
        codes = self.codes
        order = np.lexsort((rng.random(len(codes)), -self.weights, codes))
        steps = np.floor(np.cumsum(self.weights[order]) + rng.random())
        kept = (np.diff(steps, prepend=0) > 0) | (self.weights[order] == 1)
        kept |= _places_in_class(codes[order]) < self.ruling.floors[codes[order]]
        return np.sort(order[kept])


def past_cut(scores: Scores, policy: Policy, cut: float) -> np.ndarray:
    return (policy.suspicion(scores) >= cut - ROUNDING) & ~scores.checked


def make_plan(
    scores: Scores, classes: np.ndarray, policy: Policy, spared: np.ndarray
) -> tuple[Plan, Tally]:
    """Decide for a whole table at once. The rows at `spared` are never flagged."""
    positions, sizes = np.arange(len(scores.codes)), np.bincount(scores.codes, None, len(classes))
    allowed = ~scores.checked
    allowed[spared] = False
    if policy.n_remove is None:
        cut, notices = policy.cut(sizes), list[Notice]()
        candidates = past_cut(scores, policy, cut) & allowed
    else:
        allowed &= _eligible(classes, sizes, policy)[scores.codes]
        candidates, cut, notices = _most_hostile(scores, allowed, sizes, policy)
    tally = Tally.of(scores, positions, candidates, policy, len(classes))
    ruling = Ruling.of(tally, classes, policy, cut)
    ruling = replace(ruling, notices=notices + ruling.notices)
    return ruling.apply(scores, positions, candidates), tally


def _most_hostile(
    scores: Scores, allowed: np.ndarray, sizes: np.ndarray, policy: Policy
) -> tuple[np.ndarray, float, list[Notice]]:
    """Go down by hostility until `n_remove` rows are found that no floor will save."""
    amount, n_rows = policy.n_remove or 0, len(allowed)
    count = int(amount) if isinstance(amount, Integral) else round(amount * n_rows)
    if count >= n_rows:
        raise DataError(f"Cannot remove {count:,} rows from a table of {n_rows:,}. Ask for fewer.")
    rows = np.flatnonzero(allowed)
    rows = rows[np.argsort(-scores.hostility[rows], kind="stable")]
    codes = scores.codes[rows]
    removable = _places_in_class(codes) < (sizes - policy.min_class_size)[codes]
    reach = int(np.searchsorted(removable.cumsum(), count)) + (count > 0)
    candidates = np.zeros(n_rows, bool)
    candidates[rows[:reach]] = True
    taken = rows[:reach][removable[:reach]]
    text = f"Only {len(taken):,} of the {count:,} rows asked for may be removed."
    notices = [Notice("fewer-removed", text)] if len(taken) < count else []
    return candidates, float(scores.hostility[taken].min(initial=1)), notices


def _mildest_first(candidates: pd.DataFrame) -> pd.DataFrame:
    return candidates.iloc[np.lexsort((-candidates["position"], candidates["suspicion"]))]


def _places_in_class(codes: np.ndarray) -> np.ndarray:
    """Number the rows of each class from 0, in the order given."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    places = np.empty(len(codes), int)
    places[order] = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return places


def _eligible(classes: np.ndarray, sizes: np.ndarray, policy: Policy) -> np.ndarray:
    strategy, position = policy.sampling_strategy, np.arange(len(sizes))
    if isinstance(strategy, str):
        return {
            "auto": sizes >= (sizes.mean() if policy.delta == "minority" else 0),
            "all": sizes > 0,
            "majority": position == sizes.argmax(),
            "not minority": position != sizes.argmin(),
            "not majority": position != sizes.argmax(),
        }[strategy]
    names = classes.tolist()
    if unknown := [label for label in strategy if label not in names]:
        raise DataError(
            f"sampling_strategy names {quoted(unknown)}, but the classes are {quoted(names)}."
        )
    return np.array([label in strategy for label in names])
