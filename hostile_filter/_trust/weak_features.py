"""The features may say too little about the labels, or about one class."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import CANNOT_TELL, Notice, quoted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._trust.doubt import Doubt


def weak_features(scored: ModelledTable, sample: np.ndarray) -> Doubt | None:
    """A fair `sample` of checked rows lifts the doubt from each class that it has enough of."""
    labels, weak = scored.table.labels, scored.model.class_beliefs < 0.5
    is_hopeless = bool(weak.all())
    if len(sample):
        is_hopeless = False
        weak &= labels.at(sample).sizes < tuning.MIN_CHECKED_IN_CLASS
    if not weak.any():
        return None
    if is_hopeless:
        text = (
            "Cannot tell which labels are wrong: the features say little about the labels. "
            "The rows are still ordered by suspicion, but none is flagged."
        )
    else:
        text = (
            f"Cannot tell which labels are wrong in class {quoted(labels.classes[weak])}: too "
            "rare, or too like the other classes. Those rows are not flagged."
        )
    notice = Notice(CANNOT_TELL if is_hopeless else "cannot-tell-class", text)
    return Doubt([notice], classes=np.flatnonzero(weak).tolist())
