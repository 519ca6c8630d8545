"""Try a cleaning on the checked rows themselves, each with its own answer hidden."""

from typing import NamedTuple

import numpy as np

from hostile_filter._decision.analysis import analyse
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.table import Table
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scoring import score_table
from hostile_filter._model.settings import Settings
from hostile_filter._report.folds import FOLDS
from hostile_filter._runtime.progress import reporting_to
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._targets.numbers import are_same
from hostile_filter._trust.doubts import with_whole_record
from hostile_filter._trust.sampling import CheckList
from hostile_filter._trust.unfair_review import fair_sample


class Tally(NamedTuple):
    # Wrong labels that are mended or removed, and right ones that are changed or removed.
    mended: int
    broken: int


def with_its_sample(table: Table, settings: Settings) -> Table:
    """Record which checked rows are a fair sample, since a part of the table could not tell."""
    if table.labels.checks is None:
        return table
    scored = score_table(table, settings)
    scored = with_whole_record(scored, settings) if isinstance(scored, ModelledTable) else scored
    sample = fair_sample(scored, table.labels.answers, CheckList.of(scored, settings))
    return table.with_sample(np.isin(np.arange(len(table.rows)), sample.rows))


def tally(table: Table, settings: Settings, asked: DecisionSettings, sample: np.ndarray) -> Tally:
    answers, given = table.labels.answers, table.labels.codes
    truth = table.labels.best_targets
    mended = broken = 0
    for hidden in np.array_split(settings.generator().permutation(sample), FOLDS):
        others = answers.copy()
        others[hidden] = UNCHECKED
        with reporting_to(None):
            analysis = analyse(table.with_answers(others), settings, asked)
        decision, after = analysis.decision, analysis.scores.after(analysis.decision)
        rows = hidden[(decision.flagged | decision.changed)[hidden]]
        is_right = answers[rows] == given[rows]
        is_true = are_same(after[rows] + 0, truth[rows] + 0).all(axis=tuple(range(1, after.ndim)))
        is_mended = decision.dropped[rows] | is_true
        mended, broken = mended + (is_mended & ~is_right).sum(), broken + is_right.sum()
    return Tally(int(mended), int(broken))
