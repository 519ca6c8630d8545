"""Clean a file, by its scores or by a person's decisions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._decision.analysis import Outcome
from hostile_filter._decision.plan import Plan, Policy
from hostile_filter._files import formats
from hostile_filter._files.dataset import Dataset
from hostile_filter._files.review import read_decisions
from hostile_filter._files.source import Selection, Source
from hostile_filter._messages import DataError, Notice
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings
from hostile_filter._report import summaries
from hostile_filter._report.findings import Cleaning
from hostile_filter._saving import save
from hostile_filter._tables.columns import WEIGHT_COLUMN, Column
from hostile_filter._workflows.scoring import analyse_file

WEIGHT_DIGITS = 4


@dataclass(frozen=True)
class Request:
    """What to do with the flagged rows, and where the kept and the removed rows go."""

    action: str
    output: str
    removed: str | None

    def check(self, names: Iterable[str]) -> None:
        if self.action == "reweight" and WEIGHT_COLUMN in names:
            raise DataError(f"The table already has a column '{WEIGHT_COLUMN}'. Rename it first.")

    def class_totals(self, plan: Plan, scores: Scores) -> np.ndarray:
        """Return each class's rows, or weight, after cleaning."""
        weights = plan.weights if self.action == "reweight" else ~plan.flagged
        return np.bincount(scores.codes, weights, len(plan.ruling.sizes))


def by_scores(dataset: Dataset, settings: Settings, policy: Policy, request: Request) -> Cleaning:
    source, table = dataset.source, dataset.table
    request.check(source.frame)
    analysis = analyse_file(dataset, settings, policy)
    everything, flagged = np.arange(len(source.frame)), table.rows[analysis.plan.flagged]
    if request.action == "reweight":
        weights = np.ones(len(everything))
        weights[table.rows] = analysis.plan.weights.round(WEIGHT_DIGITS)
        kept = Selection(everything, extra=(WEIGHT_COLUMN, weights))
    else:
        kept = Selection(np.delete(everything, flagged))
    _write(source, kept, flagged, request)
    findings = cleaning_findings(
        analysis.outcome, request, len(everything), flagged, table.columns,
        request.class_totals(analysis.plan, analysis.estimate.scores),
        dataset.notices + analysis.notices,
    )  # fmt: skip
    return replace(findings, reference=summaries.reference_use(analysis.estimate))


def cleaning_findings(
    outcome: Outcome,
    request: Request,
    n_rows: int,
    flagged: np.ndarray | None,
    columns: list[Column],
    after: np.ndarray,
    notices: list[Notice],
) -> Cleaning:
    ruling = outcome.ruling
    n_flagged = int(ruling.flagged.sum())
    n_removed = n_flagged if request.action == "remove" else 0
    return Cleaning(
        notices=notices,
        action=request.action,
        rows=n_rows,
        kept=n_rows - n_removed,
        removed=n_removed,
        flagged=n_flagged,
        relabelled=0,
        unlabelled=n_rows - int(ruling.sizes.sum()),
        flagged_rows=None if flagged is None else (flagged + 1).tolist(),
        classes=summaries.class_counts(outcome.classes, ruling.sizes, ruling.flagged, after),
        columns=summaries.column_uses(columns),
        delta=ruling.cut,
        noise_rate=outcome.noise_rate,
        can_tell=outcome.can_tell,
        output=request.output,
    )


def by_decisions(dataset: Dataset, review: str, encoding: str, request: Request) -> Cleaning:
    table, n_rows = dataset.table, len(dataset.source.frame)
    decisions = read_decisions(review, dataset, encoding)
    dropped = np.array(decisions.dropped, int)
    kept = Selection(np.delete(np.arange(n_rows), dropped), labels=decisions.labels)
    _write(dataset.source, kept, dropped, request)
    notices = list(dataset.notices)
    if not (decisions.kept or decisions.dropped or decisions.labels):
        text = f"The decision column of '{review}' is empty, so nothing changed."
        notices.append(Notice("no-decisions", text))
    labels = table.labels
    lost = np.bincount(labels.codes[np.isin(table.rows, dropped)], minlength=len(labels.classes))
    return Cleaning(
        notices=notices,
        action="remove",
        rows=n_rows,
        kept=len(kept.rows),
        removed=len(dropped),
        flagged=len(dropped),
        relabelled=len(kept.labels),
        unlabelled=n_rows - len(table.rows),
        flagged_rows=(dropped + 1).tolist(),
        classes=summaries.class_counts(labels.classes, labels.sizes, lost, labels.sizes - lost),
        columns=summaries.column_uses(table.columns),
        delta=None,
        noise_rate=None,
        can_tell=None,
        output=request.output,
    )


def _write(source: Source, kept: Selection, removed: np.ndarray, request: Request) -> None:
    parts = {request.output: kept} | (
        {request.removed: Selection(removed)} if request.removed else {}
    )
    save({path: formats.render(source, part, path) for path, part in parts.items()})
