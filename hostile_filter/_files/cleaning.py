"""Turn scores or reviewed decisions into the rows of a file to keep and to remove."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._audit.summaries import Record, class_records, column_records
from hostile_filter._decision.plan import Policy, analyse
from hostile_filter._files.dataset import Dataset
from hostile_filter._files.review import read_decisions
from hostile_filter._files.source import Selection
from hostile_filter._messages import DataError
from hostile_filter.measures._hostility.estimate import Settings

WEIGHT_COLUMN = "sample_weight"


@dataclass(frozen=True)
class Outcome:
    kept: Selection
    removed: Selection
    summary: Record
    notices: list[str]


def refuse_second_weights(names: list[str]) -> None:
    if WEIGHT_COLUMN in names:
        raise DataError(f"The table already has a column '{WEIGHT_COLUMN}'. Rename it first.")


def by_scores(dataset: Dataset, settings: Settings, policy: Policy, action: str) -> Outcome:
    table, everything = dataset.table, np.arange(len(dataset.source.frame))
    if action == "reweight":
        refuse_second_weights(list(dataset.source.frame))
    analysis = analyse(table, settings, policy)
    flagged = table.rows[analysis.plan.flagged]
    if action == "reweight":
        weights = np.ones(len(everything))
        weights[table.rows] = analysis.plan.weights.round(4)
        kept, removed = Selection(everything, extra=(WEIGHT_COLUMN, weights)), everything[:0]
    else:
        kept, removed = Selection(np.delete(everything, flagged)), flagged
    summary = _summary(dataset, action, kept, flagged) | {
        "delta": analysis.plan.delta,
        "noise_rate": analysis.diagnosis.noise_rate,
    }
    return Outcome(kept, Selection(removed), summary, analysis.notices)


def by_decisions(dataset: Dataset, review: str, encoding: str) -> Outcome:
    decisions = read_decisions(review, dataset, encoding)
    dropped = np.array(decisions.dropped, int)
    kept = Selection(
        np.delete(np.arange(len(dataset.source.frame)), dropped), labels=decisions.labels
    )
    notices = []
    if not (decisions.kept or decisions.dropped or decisions.labels):
        notices.append(f"The decision column of '{review}' is empty, so nothing changed.")
    summary = _summary(dataset, "remove", kept, dropped) | {"delta": None, "noise_rate": None}
    return Outcome(kept, Selection(dropped), summary, notices)


def _summary(dataset: Dataset, action: str, kept: Selection, flagged: np.ndarray) -> Record:
    table, n_rows = dataset.table, len(dataset.source.frame)
    return {
        "action": action,
        "rows": n_rows,
        "kept": len(kept.rows),
        "removed": n_rows - len(kept.rows),
        "flagged": len(flagged),
        "relabelled": len(kept.labels),
        "unlabelled": n_rows - len(table.rows),
        "flagged_rows": (flagged + 1).tolist(),
        "classes": class_records(table, flagged=np.isin(table.rows, flagged)),
        "columns": column_records(table),
    }
