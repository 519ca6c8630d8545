"""Even the rows most typical of a class may often have another label, more than noise explains."""

from collections.abc import Iterator

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._targets.labels import Labels
from hostile_filter._trust.doubt import Doubt, rate_unknown


def mixed_cores(scored: ModelledTable, _: Settings) -> Doubt | None:
    sample = scored.evidence.sample
    impurity, _dissenters = dissent(scored.proba[sample], scored.distinct.labels.at(sample))
    if is_explained(impurity, scored.rate.share):
        return None
    why = (
        f"even among the rows most typical of a class, {impurity:.0%} have another label. That may "
        "be overlap, or it may be errors."
    )
    # Where a core is mostly other labels, nothing shows which class is at home there.
    return Doubt([rate_unknown(why)], classes=range(scored.proba.shape[1] * (impurity > 0.5)))


def is_explained(impurity: float, rate: float) -> bool:
    return impurity <= min(max(tuning.MIN_IMPURITY, tuning.MAX_IMPURITY_OVER_RATE * rate), 0.5)


def dissent(likeness: np.ndarray, labels: Labels) -> tuple[float, np.ndarray]:
    """Return the noise rate, were every far label in a core wrong, and mark those rows."""
    codes, is_far = labels.codes, ~labels.record().near
    rate, dissents = 0.0, np.zeros(len(codes), bool)
    for label, (size, core) in enumerate(_cores(likeness, codes)):
        dissents[core] |= is_far[label, codes[core]]
        rate += size / len(codes) * is_far[label, codes[core]].mean()
    return rate, dissents


def _cores(likeness: np.ndarray, codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Give each class's size, and the rows that look most like it."""
    for own, size in zip(likeness.T, np.bincount(codes), strict=False):
        place = -max(int(size * tuning.CORE), min(size, 5), 1)
        yield size, np.flatnonzero(own >= np.partition(own, place)[place])
