"""Score a Dask frame, one region of the feature space at a time.

Hostility is local. So the schema, the encoding and the noise model are learnt from a sample; the
space is cut into regions that each fit in memory; and the model scores every region by itself.
Every cluster is far smaller than a region, so regions need no summary of one another.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._dask.tasks import (
    Reader,
    Worker,
    draw_sample,
    no_results,
    place_rows,
    score_placed_rows,
)
from hostile_filter._data.columns import Style
from hostile_filter._data.encoding import Encoder
from hostile_filter._data.schema import Schema
from hostile_filter._decision.decision import Decision, FloorCandidates, Rule
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.frames import Layout, read_frame, read_target
from hostile_filter._inputs.table import Table
from hostile_filter._messages import require
from hostile_filter._model.fit import Fit
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings
from hostile_filter._partitions.hierarchy import Planes
from hostile_filter._pipeline import Diagnosis, diagnose
from hostile_filter._runtime.progress import report
from hostile_filter._targets.raw import PRESUMED_CLASSES, count_cells

SAMPLE_SIZE, CELL_SIZE = 100_000, 200_000


@dataclass(frozen=True)
class Partitions:
    """A table in parts. `read` delays each part as a frame of the named columns."""

    # No rows, and all the columns.
    meta: pd.DataFrame
    read: Callable[[list[Hashable]], list[Any]]
    file_format: str = "dask"

    @classmethod
    def of(cls, frame: Any) -> Partitions:
        # Dask's optimiser may merge partitions, and these must keep their numbers.
        parts = frame.to_delayed(optimize_graph=False)
        return cls(frame._meta, lambda names: [part[names] for part in parts])


@dataclass(frozen=True)
class Part:
    """One partition, and the scores of its labelled rows."""

    rows: pd.DataFrame
    start: int
    # The fields of `Scores`, each row's position and set of conflicts, and whether it is a copy.
    results: pd.DataFrame

    @classmethod
    def empty(cls, meta: pd.DataFrame) -> Part:
        return cls(meta, 0, no_results())

    @property
    def scores(self) -> Scores:
        return Scores(
            **{field.name: self.results[field.name].to_numpy() for field in fields(Scores)}
        )

    @property
    def positions(self) -> np.ndarray:
        return self.results["position"].to_numpy()

    def decide(self, rule: Rule) -> Decision:
        return rule.decide(self.scores, self.positions, rule.proposed(self.scores))


@dataclass(frozen=True)
class LazyScores:
    """The lazy scores of a frame, and what the calling process learnt on the way."""

    # Each partition's columns that are read, and its target alone.
    parts: list[Any]
    labels: list[Any]
    starts: np.ndarray
    results: list[Any]
    # The rows of each class.
    sizes: np.ndarray
    reader: Reader
    sample: Table
    # What holds for the whole frame as it does for the sample.
    diagnosis: Diagnosis

    def persist(self) -> LazyScores:
        return replace(self, results=list(require("dask", "dask").persist(*self.results)))

    def rule(self, asked: DecisionSettings) -> Any:
        """Delay the rule, whose floors depend on the scores of every partition."""
        rule = Rule.of(asked, self.reader.no_labels, self.sizes)
        delayed = require("dask", "dask").delayed
        return delayed(rule.with_floors)(self.map_parts(_floor_candidates, rule, features=False))

    def map_parts(self, function: Callable[..., Any], *arguments: Any, features: bool) -> list[Any]:
        """Delay `function(part, *arguments)` for each partition. Not all need the `features`."""
        parts = self.parts if features else self.labels
        delayed = require("dask", "dask").delayed
        shared = [delayed(argument, traverse=False) for argument in arguments]
        return [
            delayed(_on_part)(function, rows, start, results, *shared)
            for rows, start, results in zip(parts, self.starts, self.results, strict=False)
        ]


def score_in_regions(
    table: Partitions, layout: Layout, settings: Settings, sample_size: int, region_size: int
) -> LazyScores:
    dask, dd = require("dask", "dask"), require("dask.dataframe", "dask")
    layout, seed = layout.among(table.meta.columns), int(settings.generator().integers(2**31))
    if layout.target_type != "classes":
        layout = replace(layout, target_type=PRESUMED_CLASSES)  # Even an ordered Categorical.
    labels, style = table.read([layout.target]), Style(exact=layout.exact)

    report("Sampling")
    counts = dask.compute(*(dask.delayed(count_cells)(part[layout.target]) for part in labels))
    starts, total = (
        np.cumsum([0, *(count.total() for count in counts)]),
        sum(counts, Counter[Any]()),
    )
    no_labels = read_target(table.meta, layout, style, file_format=table.file_format, counts=total)
    reader = Reader(layout, no_labels)
    sampling = dask.delayed(reader, traverse=False), sample_size / max(starts[-1], 1)
    unread = {*layout.ignore, *layout.id} - {layout.group}
    parts = table.read([name for name in table.meta if name not in unread])
    drawn = dask.compute(
        *(dask.delayed(draw_sample)(part, *sampling, seed + at) for at, part in enumerate(parts))
    )
    rows = joined(drawn).reindex(columns=table.meta.columns)
    sample = read_frame(
        rows,
        layout,
        read_target(rows, layout, style, file_format=table.file_format, counts=total),
        style,
    )
    unread |= {column.name for column in sample.columns if not (column.used or column.chosen)}
    names = [name for name in table.meta if name not in unread]
    parts = table.read(names)
    reader = replace(reader, schema=Schema.of(sample))
    worker, diagnosis = _learn(sample, reader, settings, -(-starts[-1] // region_size), seed)
    shared = dask.delayed(worker, traverse=False)

    placed = [
        dask.delayed(place_rows)(part, shared, at, starts[at]) for at, part in enumerate(parts)
    ]
    regions = _regroup(
        dd.from_delayed(placed, place_rows(table.meta[names], worker, 0, 0)),
        "region",
        worker.regions.n_parts,
    )
    scored = [dask.delayed(score_placed_rows)(region, shared) for region in regions]
    results = _regroup(dd.from_delayed(scored, no_results()), "part", len(parts))
    codes = reader.labels(pd.Series(list(total), dtype=object).to_frame(layout.target)).codes
    sizes = np.bincount(codes + 1, list(total.values()))[1:].astype(int)
    return LazyScores(parts, labels, starts, results, sizes, reader, sample, diagnosis)


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate rows. Categories stay categories, though each part may list its own."""
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # On empty columns.
        rows = pd.concat(filled, ignore_index=True)
    return rows.astype(
        {name: "category" for name, kind in filled[0].dtypes.items() if kind == "category"}
    )


def _learn(
    sample: Table, reader: Reader, settings: Settings, n_regions: int, seed: int
) -> tuple[Worker, Diagnosis]:
    encoder = Encoder.fit_transform(sample.without_copies(), settings.scaling).encoder
    diagnosis = diagnose(sample, settings)
    scored = diagnosis.scored
    assert isinstance(scored, Fit)
    model, points, labels = scored.model, scored.points, sample.labels.at(np.empty(0, int))
    regions = Planes.fit(points, model.relevance, n_regions, seed)
    return Worker(reader, encoder, model, labels, diagnosis.diagnostics, regions, seed), diagnosis


def _regroup(frame: Any, column: str, count: int) -> list[Any]:
    """Shuffle so that partition k holds the rows whose `column` is k."""
    # Task shuffles are redone piece by piece when a worker is lost.
    indexed = frame.set_index(column, divisions=list(range(count + 1)), shuffle_method="tasks")
    return list(indexed.to_delayed())


def _floor_candidates(part: Part, rule: Rule) -> FloorCandidates:
    return rule.floor_candidates(part.scores, part.positions, rule.proposed(part.scores))


def _on_part(
    function: Callable[..., Any],
    rows: pd.DataFrame,
    start: int,
    results: pd.DataFrame,
    *arguments: Any,
) -> Any:
    return function(Part(rows, start, results.sort_values("position")), *arguments)
