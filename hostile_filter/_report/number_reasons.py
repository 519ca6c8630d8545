"""Why a number is suspect."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._decision.assessment import Kind
from hostile_filter._decision.numbers import NumberAssessment
from hostile_filter._inputs.table import Table
from hostile_filter._model.number_table import NumberTable
from hostile_filter._report.findings import Suggestion, Suspect
from hostile_filter._targets.numbers import as_number, in_words
from hostile_filter._targets.slips import PLACEHOLDER, slip_in_words


def number_suspect(table: Table, scores: NumberAssessment, row: int) -> Suspect:
    value, kind, error = scores.values[row], scores.kind(row), float(scores.error_probability[row])
    expected, low, high = _rounded(scores.expected[row], scores.low[row], scores.high[row])
    reason = f"Rows like it have about {expected:,} ({low:,} to {high:,})"
    is_wrong = kind in (Kind.MISLABELLED, Kind.CHECKED_WRONG)
    is_mended = is_wrong and scores.rival_probability[row] >= tuning.SURE_TO_RELABEL
    slip = slip_in_words(scores.slip[row], in_words(value)) if kind is Kind.MISLABELLED else None
    slip = slip if is_mended or scores.slip[row] == PLACEHOLDER else None
    alternative = as_number(scores.mended[row]) if is_mended else expected
    return Suspect(
        row=int(table.rows[row] + 1),
        label=as_number(value),
        suggestion=alternative if is_wrong else as_number(value),
        alternative=alternative,
        confidence=float(scores.confidence[row]),
        error_probability=error,
        hostility=float(scores.hostility[row]),
        kind=kind,
        reason=reason + f"; {slip}" * bool(slip),
        expected=expected,
        expected_range=(low, high),
        slip=slip,
    )


def number_suggestions(scored: NumberTable) -> list[Suggestion]:
    """The confidence is that of the range."""
    assert scored.table.unlabelled
    found = map(_rounded, *scored.expected(scored.unlabelled_places))
    return [
        Suggestion(row + 1, expected, 0.9, expected_range=(low, high))
        for row, (expected, low, high) in zip(
            scored.table.unlabelled.rows.tolist(), found, strict=True
        )
    ]


def _rounded(expected: float, low: float, high: float) -> tuple[float, ...]:
    """Keep the digits that the width of the range gives a meaning to."""
    digits = 1 - int(np.floor(np.log10(high - low))) if 0 < high - low < np.inf else 12
    return tuple(as_number(round(float(each), digits)) for each in (expected, low, high))
