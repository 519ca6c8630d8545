"""The features may say too little about the labels, or about one class."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import CANNOT_TELL, Notice, quoted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._trust.doubt import Doubt
from hostile_filter._trust.unfair_review import is_fair


def weak_features(scored: ModelledTable, _: Settings) -> Doubt | None:
    labels, weak = scored.table.labels, scored.model.class_beliefs < 0.5
    is_hopeless = bool(weak.all())
    if is_fair(scored, labels.answers):
        is_hopeless = False
        weak &= labels.at(labels.answers != UNCHECKED).sizes < tuning.MIN_CHECKED_IN_PART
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
