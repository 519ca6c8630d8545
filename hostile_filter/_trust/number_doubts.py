"""The doubts about a table of numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._messages import Notice, counted
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.settings import Settings
from hostile_filter._targets.classes import Classes
from hostile_filter._targets.numbers import Numbers, in_words
from hostile_filter._targets.slips import RIGHT, WILD, slip_in_words
from hostile_filter._trust import near_copies, vouching
from hostile_filter._trust.doubt import Doubt, rate_unknown
from hostile_filter._trust.mixed_cores import dissent, is_explained
from hostile_filter._trust.witnesses import where_rows_gather, witnesses


def number_doubts(scored: NumberTable, settings: Settings) -> list[Doubt | None]:
    own = scored.reference or scored
    assert isinstance(own, NumberTable)
    return [
        _wide_spread(scored), _common_value(scored, own), _near_copies(own),
        _vouching_columns(own, settings, is_trusted=own is not scored),
    ]  # fmt: skip


def _wide_spread(scored: NumberTable) -> Doubt | None:
    """Rare slips stand out even so, and stay flagged."""
    mixture, rate = scored.mixture, scored.rate.share
    most = mixture.most_swapped + mixture.shares[WILD:].sum()
    if most <= max(tuning.MAX_IMPURITY_OVER_RATE * rate, tuning.MANY_ALIKE + tuning.HIDDEN_NOISE):
        return None
    why = f"the features predict them so loosely that {most:.0%} could belong to other rows."
    if (lumps := mixture.lumps[WILD:] * mixture.shares[WILD:]).any():
        kind = WILD + int(lumps.argmax())
        what = "far off" if kind == WILD else slip_in_words(kind, "")
        why = (
            f"about {mixture.shares[kind]:.0%} of the values stand apart ({what}). So many may be "
            "errors, or a second kind of row that the features do not show."
        )
    return Doubt([rate_unknown(why)])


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
        is_flagged = scored.scores.error_probability[has_it].mean() >= 0.5
        return Doubt([Notice("common-value", text)] * bool(is_flagged))
    if own.model.class_beliefs[-1] >= 0.5 or has_it.mean() < tuning.MANY_ALIKE:
        return _mixed_cores(scored, value) if own is scored else None
    text = (
        f"The {start} are taken as true, but the features do not say which rows have them. If they "
        f"mean no value, add --unlabelled {value} (in Python, make them missing)."
    )
    return Doubt([rate_unknown(f"{value} may be a placeholder."), Notice("common-value", text)])


def _mixed_cores(scored: NumberTable, value: str) -> Doubt | None:
    """The chances of a common value are learnt from the recorded values, so they absorb errors.

    Having it or not makes two classes, and their cores show how many that may be.
    """
    rows = scored.recorded.at(scored.evidence.sample)
    likeness = np.column_stack([1 - rows.common_chances, rows.common_chances])
    impurity = dissent(likeness, Classes(value, rows.is_common.astype(int), np.arange(2)))[0]
    if is_explained(impurity, scored.rate.share):
        return None
    why = (
        f"even where the features say best whether the value is {value}, {impurity:.0%} of the "
        "rows differ. That may be chance, or it may be errors."
    )
    return Doubt([rate_unknown(why)])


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
    rows, neighbours = near_copies.neighbours(evidence.rows, scored.hierarchy, wanted[:200])
    agrees = codes[neighbours] == codes[rows, None]
    excess = agrees[:, 0].sum() - agrees[:, near_copies.WIDER].mean(axis=1).sum()
    if excess * len(wanted) / max(len(rows), 1) < tuning.FEW_ROWS * len(sizes):
        return None
    return near_copies.doubt(scored, np.column_stack([rows, neighbours[:, 0]])[agrees[:, 0]])


def _vouching_columns(scored: NumberTable, settings: Settings, is_trusted: bool) -> Doubt | None:
    rate, (rows, table) = scored.rate.share, vouching.some_rows(scored)
    if (leaks := [column for column in table.columns if column.leak]) and rate < tuning.MANY_ALIKE:
        return vouching.doubt(leaks, "that may have been worked out from them", has_options=False)
    suspects = [] if is_trusted else witnesses(table).circumstances
    if not (rest := vouching.without(table, suspects)):
        return None
    second = NumberTable.of(vouching.second_opinion(rest, settings), settings)
    # Leaving out an honest column makes some right values look odd, but seldom like slips.
    plain = replace(second.mixture, lumps=0 * second.mixture.lumps)
    is_odd = plain.posterior(second.recorded)[RIGHT] <= 0.1
    hidden = np.mean(is_odd & (scored.unchecked.error_probability[rows] < 0.5))
    if hidden < max(rate, tuning.HIDDEN_NOISE):
        return None
    suspects = where_rows_gather(suspects, is_odd)
    return vouching.doubt(
        suspects, f"without that, {hidden:.0%} more look wrong", has_options=False
    )
