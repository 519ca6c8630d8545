"""The doubts about a table of numbers."""

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._messages import Notice, counted
from hostile_filter._model.number_table import NumberTable
from hostile_filter._targets.numbers import Numbers, in_words
from hostile_filter._trust import near_copies
from hostile_filter._trust.doubt import Doubt


def number_doubts(scored: NumberTable) -> list[Doubt | None]:
    own = scored.reference or scored
    assert isinstance(own, NumberTable)
    return [_common_value(scored, own), _near_copies(own)]


def _common_value(scored: NumberTable, own: NumberTable) -> Doubt | None:
    labels = scored.table.labels
    assert isinstance(labels, Numbers)
    if labels.common is None or not (has_it := labels.values == labels.common).any():
        return None
    value = in_words(labels.common)
    start = f"{counted(has_it.sum(), 'value')} of exactly {value}"
    if not own.recorded.common_share:
        text = (
            f"The {start} look like placeholders. If they mean no value, add --unlabelled {value}."
        )
        is_flagged = labels.common != 0 and scored.is_suspect[has_it].mean() >= 0.5
        return Doubt([Notice("common-value", text)]) if is_flagged else None
    if own.model.class_beliefs[-1] >= 0.5 or has_it.mean() < tuning.MANY_ALIKE:
        return None
    text = (
        f"The {start} are taken as true, but the features do not say which rows have them. If they "
        f"mean no value, add --unlabelled {value} (in Python, make them missing)."
    )
    return Doubt([Notice("common-value", text)], high=float(has_it.mean()))


def _near_copies(scored: NumberTable) -> Doubt | None:
    """Unrelated rows seldom have the very same number, however near they lie."""
    labels, evidence = scored.distinct.labels, scored.evidence
    assert isinstance(labels, Numbers)
    codes = pd.factorize(labels.values)[0]
    sizes = np.bincount(codes)[codes[evidence.sample]]
    is_rare = sizes <= max(tuning.MANY_ALIKE * len(codes), tuning.MIN_CHECKED / 2)
    wanted = np.random.default_rng(0).permutation(evidence.sample[is_rare & (sizes > 1)])
    if len(wanted) < tuning.FEW_ROWS * len(sizes):
        return None
    rows, neighbours, _ = near_copies.neighbours(evidence.rows, scored.hierarchy, wanted[:200])
    agrees = codes[neighbours] == codes[rows, None]
    excess = agrees[:, 0].sum() - agrees[:, near_copies.WIDER].mean(axis=1).sum()
    if excess * len(wanted) / max(len(rows), 1) < tuning.FEW_ROWS * len(sizes):
        return None
    return near_copies.doubt(scored, np.column_stack([rows, neighbours[:, 0]])[agrees[:, 0]])
