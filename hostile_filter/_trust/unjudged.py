"""Name the classes and tags of which the features say too little. They are never flagged."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import Notice, quoted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.tag_table import TagTable
from hostile_filter._trust.doubt import Doubt


def unjudged_classes(scored: ModelledTable, sample: np.ndarray) -> Doubt | None:
    """A fair `sample` speaks for each class that it has enough of.

    Where the features say too little of every class, the range says so.
    """
    labels, is_weak = scored.table.labels, scored.model.class_beliefs < 0.5
    if is_weak.all():
        return None
    is_weak &= labels.at(sample).sizes < tuning.MIN_CHECKED_IN_CLASS
    text = (
        f"The class {quoted(labels.classes[is_weak])} is too rare, or too like the other classes, "
        "for the features to show which of its labels are wrong. Its rows are kept."
    )
    notice = Notice("cannot-tell-class", text)
    return Doubt([notice], classes=np.flatnonzero(is_weak).tolist()) if is_weak.any() else None


def unjudged_tags(scored: TagTable) -> Doubt:
    tags, notices = scored.labels.tags, []
    is_rare = ~np.isin(np.arange(len(tags)), scored.judged)
    if is_rare.any():
        text = (
            f"Left the tag {quoted(tags[is_rare])} alone. To judge a tag, at least "
            f"{tuning.MIN_TAG_ROWS} rows must have it, and as many must lack it."
        )
        notices.append(Notice("rare-tags", text))
    if (is_weak := (scored.tag_beliefs < 0.5) & ~is_rare).any():
        text = (
            f"The features say too little about the tag {quoted(tags[is_weak])} to show where it "
            "is wrong."
        )
        notices.append(Notice("cannot-tell-class", text))
    return Doubt(notices, high=float(is_rare.all()))
