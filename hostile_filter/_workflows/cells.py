"""Score a Dask frame, one cell of the feature space at a time.

Hostility is local. So the schema, the encoding and the noise model are learnt from a sample; the
space is cut into cells that each fit in memory; and the model scores every cell by itself. No
layer's clusters come near a cell's size, so cells need no summary of one another.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.decision import Decision, Mildest, Rule
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.frames import Layout, fit_spellings, read_frame
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, require
from hostile_filter._model.calibration import Rate
from hostile_filter._model.model import Model
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._partitions.hierarchy import Planes
from hostile_filter._runtime.progress import report
from hostile_filter._tables.columns import Style
from hostile_filter._tables.encoding import Encoder
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.kinds import PRESUMED_CLASSES
from hostile_filter._targets.spellings import count_cells
from hostile_filter._trust.doubts import score_and_doubt
from hostile_filter._trust.exceptions import Pattern, patterns_of
from hostile_filter._trust.noise_range import NoiseRange
from hostile_filter._workflows.cell_tasks import (
    Reader,
    Worker,
    draw_sample,
    no_results,
    place_rows,
    score_cell,
)

SAMPLE_SIZE, CELL_SIZE = 100_000, 200_000


@dataclass(frozen=True)
class Partitions:
    """A table in parts. `read` delays each part as a frame of the named columns."""

    # No rows, and all the columns.
    meta: pd.DataFrame
    read: Callable[[list[Hashable]], list[Any]]
    # Whether the format has missing values of its own, so that a word such as NA is a label.
    has_nulls: bool = False

    @classmethod
    def of(cls, frame: Any) -> "Partitions":
        # Dask's optimiser may merge partitions, and these must keep their numbers.
        parts = frame.to_delayed(optimize_graph=False)
        return cls(frame._meta, lambda names: [part[names] for part in parts])


@dataclass(frozen=True)
class Part:
    """One partition, and the scores of its labelled rows."""

    rows: pd.DataFrame
    start: int
    # An `Assessment`'s fields, each row's position and set of conflicts, and whether it is a copy.
    results: pd.DataFrame

    @classmethod
    def empty(cls, meta: pd.DataFrame) -> "Part":
        return cls(meta, 0, no_results())

    @property
    def scores(self) -> Assessment:
        return Assessment(**{f.name: self.results[f.name].to_numpy() for f in fields(Assessment)})

    @property
    def positions(self) -> np.ndarray:
        return self.results["position"].to_numpy()

    def decide(self, rule: Rule) -> Decision:
        return rule.decide(self.scores, self.positions, rule.proposed(self.scores))


class Learnt(NamedTuple):
    """What holds for the whole frame as it does for the sample."""

    model: Model
    doubts: list[Notice]
    patterns: list[Pattern]
    bounds: NoiseRange
    rate: Rate

    def noise(self, rate: float, found_wrong: float) -> NoiseRange:
        """Return the range of the whole frame, whose rows have this mean error probability."""
        return self.bounds.after(self.rate._replace(share=rate), found_wrong)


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
    learnt: Learnt

    def persist(self) -> "LazyScores":
        return replace(self, results=list(require("dask", "dask").persist(*self.results)))

    def rule(self, asked: DecisionSettings) -> Any:
        """Delay the rule, whose floors need a word from every partition."""
        rule = Rule.of(asked, self.reader.spellings.classes, self.sizes)
        delayed = require("dask", "dask").delayed
        return delayed(rule.with_floors)(self.each(_mildest, rule, features=False))

    def each(self, function: Callable[..., Any], *arguments: Any, features: bool) -> list[Any]:
        """Delay `function(part, *arguments)` for each partition. Not all need the `features`."""
        parts = self.parts if features else self.labels
        delayed = require("dask", "dask").delayed
        shared = [delayed(argument, traverse=False) for argument in arguments]
        return [
            delayed(_on_part)(function, rows, start, results, *shared)
            for rows, start, results in zip(parts, self.starts, self.results, strict=False)
        ]


def score_in_cells(
    table: Partitions, layout: Layout, settings: Settings, sample_size: int, cell_size: int
) -> LazyScores:
    dask, dd = require("dask", "dask"), require("dask.dataframe", "dask")
    layout, seed = layout.among(table.meta.columns), int(settings.generator().integers(2**31))
    if layout.target_type != "classes":
        layout = replace(layout, target_type=PRESUMED_CLASSES)  # Even an ordered Categorical.
    labels, style = table.read([layout.target]), Style(exact=layout.exact)

    report("Sampling")
    counts = dask.compute(*(dask.delayed(count_cells)(part[layout.target]) for part in labels))
    starts, total = np.cumsum([0, *(each.total() for each in counts)]), sum(counts, Counter[Any]())
    spellings = fit_spellings(
        total, table.meta[layout.target], style, table.has_nulls, layout.unlabelled
    )
    how = dask.delayed((layout, spellings, sample_size / max(starts[-1], 1)), traverse=False)
    unread = {*layout.ignore, *layout.id} - {layout.group}
    parts = table.read([name for name in table.meta if name not in unread])
    drawn = dask.compute(
        *(dask.delayed(draw_sample)(part, how, seed + at) for at, part in enumerate(parts))
    )
    sample = read_frame(joined(drawn).reindex(columns=table.meta.columns), layout, spellings, style)
    unread |= {column.name for column in sample.columns if not (column.used or column.chosen)}
    names = [name for name in table.meta if name not in unread]
    parts = table.read(names)
    reader = Reader(layout, spellings, Schema.of(sample))
    worker, learnt = _learn(sample, reader, settings, -(-starts[-1] // cell_size), seed)
    shared = dask.delayed(worker, traverse=False)

    placed = [
        dask.delayed(place_rows)(part, shared, at, starts[at]) for at, part in enumerate(parts)
    ]
    cells = _regroup(
        dd.from_delayed(placed, place_rows(table.meta[names], worker, 0, 0)),
        "cell",
        worker.cells.n_parts,
    )
    scored = [dask.delayed(score_cell)(cell, shared) for cell in cells]
    results = _regroup(dd.from_delayed(scored, no_results()), "part", len(parts))
    codes = spellings.read(pd.Series(list(total), dtype=object)).codes
    sizes = np.bincount(codes + 1, list(total.values()))[1:].astype(int)
    return LazyScores(parts, labels, starts, results, sizes, reader, sample, learnt)


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate rows. Categories stay categories, though each part may list its own."""
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # On empty columns.
        rows = pd.concat(filled, ignore_index=True)
    return rows.astype(
        {name: "category" for name, kind in filled[0].dtypes.items() if kind == "category"}
    )


def _learn(
    sample: Table, reader: Reader, settings: Settings, n_cells: int, seed: int
) -> tuple[Worker, Learnt]:
    encoder = Encoder.fit(sample.without_copies(), settings.scaling)
    scored, doubts, bounds = score_and_doubt(sample, settings)
    assert isinstance(scored, ModelledTable)
    model, points, labels = scored.model, scored.points, sample.labels.at(np.empty(0, int))
    cells = Planes.fit(points, model.relevance, n_cells, seed)
    notices = [notice for doubt in doubts for notice in doubt.notices]
    learnt = Learnt(model, notices, patterns_of(doubts), bounds, scored.rate)
    return Worker(reader, encoder, model, labels, doubts, cells, seed), learnt


def _regroup(frame: Any, column: str, count: int) -> list[Any]:
    """Shuffle so that partition k holds the rows whose `column` is k."""
    # Task shuffles are redone piece by piece when a worker is lost.
    indexed = frame.set_index(column, divisions=list(range(count + 1)), shuffle_method="tasks")
    return list(indexed.to_delayed())


def _mildest(part: Part, rule: Rule) -> Mildest:
    return rule.mildest(part.scores, part.positions, rule.proposed(part.scores))


def _on_part(
    function: Callable[..., Any],
    rows: pd.DataFrame,
    start: int,
    results: pd.DataFrame,
    *arguments: Any,
) -> Any:
    return function(Part(rows, start, results.sort_values("position")), *arguments)
