"""Name the classes and tags of which the features say too little. The model never flags them."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import Notice, quoted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.tag_table import TagTable


def unjudged_classes(scored: ModelledTable) -> list[Notice]:
    """Where that holds of all of them, the range says so."""
    is_weak = scored.model.class_beliefs < 0.5
    if is_weak.all() or not is_weak.any():
        return []
    text = (
        f"The class {quoted(scored.table.labels.classes[is_weak])} is too rare, or too like the "
        "other classes, for the features to show which of its labels are wrong."
    )
    return [Notice("cannot-tell-class", text)]


def unjudged_tags(scored: TagTable) -> list[Notice]:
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
    return notices
