"""A class such as -1 may only stand for "no label"."""

import numpy as np

from hostile_filter._messages import Notice
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._tables.containers import text_of
from hostile_filter._trust.doubt import Doubt

NAMES = frozenset("-1 -9 -99 -100 -999 99 999 - none unknown unlabelled unlabeled tbd todo".split())


def placeholder_class(scored: ModelledTable) -> Doubt | None:
    """Its name is not enough, since -1 is often a class. It must also have no region of its own."""
    labels, beliefs = scored.table.labels, scored.model.class_beliefs
    if len(labels.classes) < 3 or scored.reference or not (beliefs >= 0.5).any():
        return None
    for code, name in enumerate(map(text_of, labels.classes)):
        if name.lower() not in NAMES:
            continue
        own = labels.codes == code
        if np.mean(scored.shares[own, code]) < 2 * np.mean(scored.shares[~own, code]):
            text = (
                f"The rows of class '{name}' lie among all the other classes, and are not flagged. "
                f"If '{name}' means no label, add --unlabelled {name} (in Python, make it missing)."
            )
            return Doubt([Notice("placeholder-class", text)], classes=[code])
    return None
