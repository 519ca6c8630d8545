"""The checked rows may be too few, or no fair sample, to speak for the others."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import Notice, counted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._trust.doubt import Doubt


def unfair_review(scored: ModelledTable, _: Settings) -> Doubt | None:
    checks = scored.table.labels.checks
    if checks is None or not (why := _flaw(scored, checks)):
        return None
    text = (
        f"No interval for the noise rate: {why}. Check the rows that `review`, `score --sample` "
        "or to_check() choose."
    )
    return Doubt([Notice("no-interval", text)])


def is_fair(scored: ModelledTable, answers: np.ndarray) -> bool:
    return bool((answers != UNCHECKED).any()) and not _flaw(scored, answers)


def _flaw(scored: ModelledTable, answers: np.ndarray) -> str | None:
    rows = scored.table.originals
    answers, hostility = answers[rows], scored.scores.hostility[rows]
    checked, middle = answers != UNCHECKED, np.median(hostility)
    if checked.all():
        return None
    if checked.sum() < tuning.MIN_CHECKED:
        return f"{counted(int(checked.sum()), 'row')} checked, and it takes {tuning.MIN_CHECKED}"
    halves = hostility[checked] <= middle, hostility[checked] >= middle
    if min(half.sum() for half in halves) < tuning.MIN_CHECKED_IN_PART:
        return "the checked rows are no fair sample, as when only top suspects are checked"
    if (answers != scored.scores.codes[rows])[checked].all():
        return "every checked row was wrong, so the rows that were found right seem to be missing"
    return None
