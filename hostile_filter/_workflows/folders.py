"""Clean or score a Parquet folder on a Dask scheduler, by the same rules as a file in memory."""

import shutil
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._decision.analysis import Outcome
from hostile_filter._decision.cautions import category_notices, caution_rows
from hostile_filter._decision.conflicts import Conflicts
from hostile_filter._decision.effect import Effect
from hostile_filter._decision.plan import Plan, Policy, Ruling, Tally, past_cut
from hostile_filter._files import arrow
from hostile_filter._files.dataset import ADVICE
from hostile_filter._files.parquet_parts import Parts
from hostile_filter._files.source import Selection
from hostile_filter._messages import DataError, Notice, require
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings
from hostile_filter._report.explanations import Reasons
from hostile_filter._report.findings import Cleaning, Scoring
from hostile_filter._runtime.progress import report
from hostile_filter._saving import beside
from hostile_filter._tables.copies import copies_notices
from hostile_filter._tables.frames import Layout
from hostile_filter._tables.roles import WEIGHT_COLUMN, Role
from hostile_filter._tables.table import Table
from hostile_filter._workflows import cells
from hostile_filter._workflows.cells import Part, Reader, ScoredFrame
from hostile_filter._workflows.cleaning import (
    WEIGHT_DIGITS,
    Outputs,
    cleaning_findings,
    refuse_second_weights,
)
from hostile_filter._workflows.scoring import Listing, scoring_findings

# More flagged rows than this are counted, but not listed.
MAX_LISTED_ROWS = 1_000_000
# The seconds to wait for a scheduler that does not answer.
PATIENCE = 15


@dataclass(frozen=True)
class Job:
    folder: str
    address: str
    layout: Layout
    settings: Settings


@dataclass(frozen=True)
class _Summary:
    """What the calling process needs from one partition."""

    tally: Tally
    conflicts: Conflicts
    strays: list[Counter[str]]
    n_copies: int
    # The rows that the cautions look at.
    excerpt: Part


def clean(job: Job, policy: Policy, outputs: Outputs) -> Cleaning:
    folders = {Path(outputs.kept): True} | (
        {Path(outputs.removed): False} if outputs.removed else {}
    )
    for folder in folders:
        if str(folder) == "-" or folder.exists():
            raise DataError(f"With --scheduler the output is a new folder, and '{folder}' is not.")
    parts = Parts.of_path(job.folder)
    refuse_second_weights(parts.columns, policy)
    with _scored(parts, job) as scored:
        outcome, notices = _decide(scored, policy)
        is_listed = outcome.total("candidates") <= MAX_LISTED_ROWS
        each = scored.each(_effect, outcome.ruling, is_listed, features=False)
        effects, rows = zip(*_compute(each), strict=True)
        _write(parts, scored, outcome.ruling, folders)
    return cleaning_findings(
        outcome, Effect.total(effects), outputs, int(scored.starts[-1]),
        np.concatenate(rows) if is_listed else None, scored.sample.columns,
        parts.notices + notices,
    )  # fmt: skip


def score(job: Job, listing: Listing) -> Scoring:
    parts = Parts.of_path(job.folder)
    with _scored(parts, job) as scored:
        outcome, notices = _decide(scored, Policy())
        table, scores = _joined(
            _compute(scored.each(_likeliest, listing, features=True)), scored.reader
        )
    rows = scores.suspects(listing.top, listing.any_kind)
    suspects = Reasons(scored.sample, scored.learnt.model).describe(table, scores, rows)
    return scoring_findings(outcome, int(scored.starts[-1]), suspects, parts.notices + notices)


def _partitions(parts: Parts) -> cells.Partitions:
    delayed = require("dask", "dask").delayed

    def read(names: list[Any]) -> list[Any]:
        return [delayed(partial(_frame, parts.alone(piece)))(names) for piece in parts.pieces]

    meta = arrow.to_frame(parts.schema.empty_table().select(parts.columns))
    return cells.Partitions(meta, read, has_nulls=True)


def _frame(parts: Parts, names: list[str]) -> pd.DataFrame:
    return arrow.to_frame(parts.whole(False, names))


@contextmanager
def _scored(parts: Parts, job: Job) -> Iterator[ScoredFrame]:
    layout, distributed = job.layout.among(parts.columns), require("distributed", "dask")
    try:
        client = distributed.Client(job.address, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise DataError(
            f"No Dask scheduler answers at '{job.address}' ({error}). Start one."
        ) from None
    with client:
        try:
            sizes = cells.SAMPLE_SIZE, cells.CELL_SIZE
            yield cells.score_in_cells(_partitions(parts), layout, job.settings, *sizes).persist()
        except distributed.KilledWorker:
            raise DataError(
                f"The workers at '{job.address}' died several times. Give them more memory."
            ) from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise DataError(
                f"Lost the Dask scheduler at '{job.address}'. Start it, and run the command again."
            ) from None


def _decide(scored: ScoredFrame, policy: Policy) -> tuple[Outcome, list[Notice]]:
    report("Scoring on the cluster")
    reader, sample = scored.reader, scored.sample
    parts: list[_Summary] = _compute(
        scored.each(_summarise, reader, policy, scored.n_labelled, features=True)
    )
    tally, classes = Tally.total([part.tally for part in parts]), sample.labels.classes
    ruling = Ruling.of(tally, classes, policy, policy.cut(sample.labels.sizes))
    table, scores = _joined([part.excerpt for part in parts], reader)
    flagged = ruling.apply(scores, table.rows, past_cut(scores, policy, ruling.cut)).flagged
    outcome = Outcome(
        classes,
        tally,
        ruling,
        Conflicts.total([part.conflicts for part in parts]),
        float(tally.by_class["errors"].sum() / scored.n_labelled),
        scored.learnt.rate_deviation,
        scored.learnt.limits,
        category_notices(table, np.arange(len(flagged)), flagged, policy),
    )
    # A level that the sample missed is no fault of the table.
    columns = [
        replace(column, strays=sum((part.strays[at] for part in parts), Counter()))
        if column.role is not Role.CATEGORY
        else column
        for at, column in enumerate(sample.columns)
    ]
    notices = replace(sample, columns=columns, copies=None).notices(ADVICE)
    return outcome, notices + copies_notices(sum(p.n_copies for p in parts)) + outcome.notices


def _summarise(part: Part, reader: Reader, policy: Policy, n_labelled: int) -> _Summary:
    scores, positions, n_classes = part.scores, part.positions, len(reader.schema.classes)
    candidates = past_cut(scores, policy, policy.cut(np.ones(n_classes)))
    return _Summary(
        Tally.of(scores, positions, candidates, policy, n_classes),
        Conflicts.of(part.results["conflict"].to_numpy(), scores.codes, positions),
        [column.strays for column in reader.read(part.rows).columns],
        int(part.results["copy"].sum()),
        _excerpt(part, caution_rows(positions, n_labelled)),
    )


def _likeliest(part: Part, listing: Listing) -> Part:
    return _excerpt(part, np.sort(part.scores.suspects(listing.top, listing.any_kind)))


def _excerpt(part: Part, chosen: np.ndarray) -> Part:
    """Keep some of the labelled rows, each beside its results."""
    return Part(part.rows.iloc[part.positions[chosen] - part.start], 0, part.results.iloc[chosen])


def _joined(excerpts: list[Part], reader: Reader) -> tuple[Table, Scores]:
    results = pd.concat([excerpt.results for excerpt in excerpts])
    table = reader.read(cells.joined([excerpt.rows for excerpt in excerpts]))
    return replace(table, rows=results["position"].to_numpy()), Scores.from_frame(results)


def _plan(part: Part, ruling: Ruling) -> Plan:
    scores = part.scores
    return ruling.apply(scores, part.positions, past_cut(scores, ruling.policy, ruling.cut))


def _effect(part: Part, ruling: Ruling, is_listed: bool) -> tuple[Effect, np.ndarray]:
    plan = _plan(part, ruling)
    return Effect.of(plan, part.scores), part.positions[plan.flagged & is_listed]


def _selection(part: Part, ruling: Ruling, spelt: np.ndarray, keep: bool) -> Selection:
    """Return the rows as they are kept, or else the removed and the changed ones as they were."""
    plan, labelled, every = (
        _plan(part, ruling),
        part.positions - part.start,
        np.arange(len(part.rows)),
    )
    changed, dropped = plan.codes != part.scores.codes, labelled[plan.dropped]
    if not keep:
        return Selection(np.union1d(dropped, labelled[changed]))
    labels = dict(zip(labelled[changed].tolist(), spelt[plan.codes[changed]], strict=True))
    if ruling.policy.action == "reweight":
        weights = np.ones(len(every))
        weights[labelled] = plan.weights.round(WEIGHT_DIGITS)
        return Selection(every, labels=labels, extra=(WEIGHT_COLUMN, weights))
    return Selection(np.delete(every, dropped), labels=labels)


def _write(parts: Parts, scored: ScoredFrame, ruling: Ruling, outputs: dict[Path, bool]) -> None:
    report("Writing")
    delayed, reader = require("dask", "dask").delayed, scored.reader
    staged = {folder: beside(folder.resolve()) for folder in outputs}
    try:
        for folder, keep in outputs.items():
            staged[folder].mkdir()
            chosen = scored.each(_selection, ruling, reader.spellings.cells, keep, features=False)
            writes = []
            for at, (piece, selection) in enumerate(zip(parts.pieces, chosen, strict=True)):
                # Numbers of one length keep the files in order for any reader.
                path = staged[folder] / f"part.{at:0{len(str(len(chosen)))}}.parquet"
                write = partial(_write_part, parts.alone(piece), str(reader.layout.target), path)
                writes.append(delayed(write)(selection))
            _compute(writes)
        for folder, part in staged.items():
            part.rename(folder)
    finally:
        for part in staged.values():
            shutil.rmtree(part, ignore_errors=True)


def _write_part(parts: Parts, target: str, path: Path, selection: Selection) -> None:
    """The rows go from file to file in Arrow, so that no conversion can change them."""
    table = arrow.select(parts.whole(False), selection, target, {target: target})
    require("pyarrow.parquet", "dask").write_table(table, path)


def _compute(delayed: list[Any]) -> list[Any]:
    return list(require("dask", "dask").compute(*delayed))
