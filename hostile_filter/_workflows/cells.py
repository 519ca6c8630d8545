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
from hostile_filter._decision.conflicts import conflict_sets
from hostile_filter._decision.decision import Decision, Rule
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._evidence.interface import Rows
from hostile_filter._inputs.frames import Layout, fit_spellings, group_keys, read_frame
from hostile_filter._inputs.probabilities import read_probabilities
from hostile_filter._inputs.table import Table, read_further
from hostile_filter._messages import Notice, require
from hostile_filter._model.model import Model
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._partitions.hierarchy import Planes
from hostile_filter._runtime.progress import report
from hostile_filter._runtime.threads import serial_blas
from hostile_filter._tables.columns import Style, read_column
from hostile_filter._tables.copies import Copies, find_copies
from hostile_filter._tables.duplicates import find_twins
from hostile_filter._tables.encoding import Encoder, text_matrix
from hostile_filter._tables.groups import Groups
from hostile_filter._tables.roles import Role
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.checks import read_answers, shared_answers
from hostile_filter._targets.labels import UNCHECKED, Labels
from hostile_filter._targets.spellings import Spellings, count_cells
from hostile_filter._trust.doubt import Doubt
from hostile_filter._trust.doubts import score_and_doubt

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
class Reader:
    """Reads any rows of the frame as the sample was read."""

    layout: Layout
    spellings: Spellings
    schema: Schema

    def read(self, rows: pd.DataFrame, first_row: int = 0) -> Table:
        labels = self.spellings.read(rows[self.layout.target])
        table = read_further(
            self.schema, rows.drop(columns=[self.layout.target]), labels, first_row
        )
        if (name := self.layout.verified_column) is not None:
            answers = read_answers(rows[name], table.labels.classes, len(rows))
            table = replace(
                table, labels=replace(table.labels, checks=answers[table.rows - first_row])
            )
        return table


@dataclass(frozen=True)
class Part:
    """One partition, and the scores of its labelled rows."""

    rows: pd.DataFrame
    start: int
    # An `Assessment`'s fields, each row's position and set of conflicts, and whether it is a copy.
    results: pd.DataFrame

    @classmethod
    def empty(cls, meta: pd.DataFrame) -> "Part":
        return cls(meta, 0, _no_results())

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
    rate_deviation: float | None


@dataclass(frozen=True)
class ScoredFrame:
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

    def persist(self) -> "ScoredFrame":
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


@dataclass(frozen=True)
class _Worker:
    """All that a worker needs: nothing in it grows with the table."""

    reader: Reader
    encoder: Encoder
    model: Model
    # The kind of labels, with no rows, and the doubts about whole classes.
    labels: Labels
    doubts: list[Doubt]
    cells: Planes
    seed: int


def score_in_cells(
    table: Partitions, layout: Layout, settings: Settings, sample_size: int, cell_size: int
) -> ScoredFrame:
    dask, dd = require("dask", "dask"), require("dask.dataframe", "dask")
    layout, seed = layout.among(table.meta.columns), int(settings.generator().integers(2**31))
    layout = replace(layout, target_type="classes")  # Even an ordered Categorical.
    labels, style = table.read([layout.target]), Style(exact=layout.exact)

    report("Sampling")
    counts = dask.compute(*(dask.delayed(_count)(part, layout.target) for part in labels))
    starts, total = np.cumsum([0, *(each.total() for each in counts)]), sum(counts, Counter[Any]())
    spellings = fit_spellings(
        total, table.meta[layout.target], style, table.has_nulls, layout.unlabelled
    )
    how = dask.delayed((layout, spellings, sample_size / max(starts[-1], 1)), traverse=False)
    unread = {*layout.ignore, *layout.id} - {layout.group}
    parts = table.read([name for name in table.meta if name not in unread])
    drawn = dask.compute(
        *(dask.delayed(_sample)(part, how, seed + at) for at, part in enumerate(parts))
    )
    sample = read_frame(joined(drawn).reindex(columns=table.meta.columns), layout, spellings, style)
    unread |= {column.name for column in sample.columns if not (column.used or column.chosen)}
    names = [name for name in table.meta if name not in unread]
    parts = table.read(names)
    reader = Reader(layout, spellings, Schema.of(sample))
    worker, learnt = _learn(sample, reader, settings, -(-starts[-1] // cell_size), seed)
    shared = dask.delayed(worker, traverse=False)

    placed = [dask.delayed(_place)(part, shared, at, starts[at]) for at, part in enumerate(parts)]
    cells = _regroup(
        dd.from_delayed(placed, _place(table.meta[names], worker, 0, 0)),
        "cell",
        worker.cells.n_parts,
    )
    scored = [dask.delayed(_score_cell)(cell, shared) for cell in cells]
    results = _regroup(dd.from_delayed(scored, _no_results()), "part", len(parts))
    codes = spellings.read(pd.Series(list(total), dtype=object)).codes
    sizes = np.bincount(codes + 1, list(total.values()))[1:].astype(int)
    return ScoredFrame(parts, labels, starts, results, sizes, reader, sample, learnt)


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate rows. Categories stay categories, though each part may list its own."""
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # On empty columns.
        rows = pd.concat(filled, ignore_index=True)
    return rows.astype(
        {name: "category" for name, kind in filled[0].dtypes.items() if kind == "category"}
    )


def _count(part: pd.DataFrame, target: Hashable) -> Counter[Any]:
    return count_cells(part[target])


def _sample(part: pd.DataFrame, how: tuple[Layout, Spellings, float], seed: int) -> pd.DataFrame:
    """Draw the same share of each class, at least one row of it, and the checked rows."""
    layout, spellings, share = how
    shuffled = np.random.default_rng(seed).permutation(len(part))
    codes = pd.Series(spellings.read(part[layout.target]).codes[shuffled])
    by_class = codes.groupby(codes)
    drawn = (codes >= 0) & (by_class.cumcount() < share * by_class.transform("size"))
    if layout.verified_column is not None:
        answers = read_answers(part[layout.verified_column], spellings.classes, len(part))
        checked = pd.Series(answers[shuffled] != UNCHECKED)
        drawn |= (codes >= 0) & checked & (checked.cumsum() <= share * len(part))
    return part.iloc[np.sort(shuffled[drawn])]


def _learn(
    sample: Table, reader: Reader, settings: Settings, n_cells: int, seed: int
) -> tuple[_Worker, Learnt]:
    encoder = Encoder.fit(sample.without_copies(), settings.scaling)
    scored, doubts = score_and_doubt(sample, settings)
    assert isinstance(scored, ModelledTable)
    model, points, labels = scored.model, scored.points, sample.labels.at(np.empty(0, int))
    cells = Planes.fit(points, model.relevance, n_cells, seed)
    learnt = Learnt(model, [n for doubt in doubts for n in doubt.notices], scored.rate.deviation)
    return _Worker(reader, encoder, model, labels, doubts, cells, seed), learnt


def _place(part: pd.DataFrame, worker: _Worker, number: int, start: int) -> pd.DataFrame:
    """Encode a partition's labelled rows, and name the cell that each belongs to."""
    table = worker.reader.read(part, start)
    points = worker.encoder.points(table)
    cells = worker.cells.part_of(points)
    placed = (
        pd.DataFrame(points)
        .add_prefix("x")
        .assign(
            code=table.labels.codes, position=table.rows, part=number, cell=cells.astype(np.int64)
        )
    )
    if table.labels.checks is not None:
        placed["answer"] = table.labels.checks
    for at, column in enumerate(table.texts):
        placed[f"t{at}"] = pd.array([*column.levels, ""], "string[pyarrow]")[column.values]
    layout = worker.reader.layout
    given = layout.probabilities(part)
    if (
        proba := read_probabilities(given, table.labels.classes, len(part), table.rows - start)
    ) is not None:
        placed = placed.join(pd.DataFrame(proba).add_prefix("p"))
    if (group := layout.group) is not None:
        keys = group_keys(part[group], layout.exact).iloc[table.rows - start]
        hashes = pd.util.hash_array(keys.fillna("").to_numpy(object)).view(np.int64)
        placed["group"] = np.where(keys.isna(), table.rows, hashes)
    return placed


def _regroup(frame: Any, column: str, count: int) -> list[Any]:
    """Shuffle so that partition k holds the rows whose `column` is k."""
    # Task shuffles are redone piece by piece when a worker is lost.
    indexed = frame.set_index(column, divisions=list(range(count + 1)), shuffle_method="tasks")
    return list(indexed.to_delayed())


def _score_cell(cell: pd.DataFrame, worker: _Worker) -> pd.DataFrame:
    if cell.empty:
        return _no_results()
    # Rows arrive in any order; the result must not depend on it.
    cell, model = cell.sort_values("position"), worker.model
    points = np.array(cell.filter(regex=r"^x\d"), np.float32, order="C")
    codes, positions = np.array(cell["code"], np.int32), cell["position"].to_numpy()
    texts = [
        read_column(name, each, Role.TEXT) for name, each in cell.filter(regex=r"^t\d").items()
    ]
    keys = [*points.T, *(column.keys for column in texts)]
    twins = find_twins(keys)
    copies = find_copies(twins, codes, keys) or Copies.none(len(codes))
    own = copies.originals
    groups = Groups.of(cell["group"].to_numpy()[own]) if "group" in cell else None
    text = text_matrix(texts, worker.encoder.vocabularies)
    proba = np.array(cell.filter(regex=r"^p\d"), np.float32)[own] if "p0" in cell else None
    rows = Rows(
        points[own],
        codes[own],
        model.pool.prior,
        text=None if text is None else text[own],
        proba=proba,
    ).in_groups(groups)
    if len(own if groups is None else groups.sizes) > 1:
        proba = model.surroundings(rows, worker.seed + int(cell.index[0]))
    else:  # No row is left to give evidence on these.
        proba = np.tile(model.pool.prior.astype(np.float32), (len(own), 1))
    labels, twins_left = (
        replace(worker.labels, codes=rows.codes, checks=None),
        twins.take(own, len(codes)),
    )
    with serial_blas():
        scores = model.score(proba, labels, rows.points, twins_left)[0].take(copies.places)
    answers = (
        shared_answers(np.array(cell["answer"], np.int32), copies) if "answer" in cell else None
    )
    assessed = Assessment.beside(scores.with_answers(answers), worker.doubts, twins)
    return pd.DataFrame(vars(assessed)).assign(
        position=positions,
        conflict=conflict_sets(twins, codes, positions),
        copy=own[copies.places] != np.arange(len(codes)),
        part=cell["part"].to_numpy(),
    )


def _no_results() -> pd.DataFrame:
    types = {
        "codes rival answers": np.int32,
        "hostility error_probability": float,
        "rival_probability rival_share": np.float32,
        "unknown tied copy": bool,
        "position conflict part": np.int64,
    }
    empty = {name: np.empty(0, kind) for names, kind in types.items() for name in names.split()}
    return pd.DataFrame(empty)[
        [*(f.name for f in fields(Assessment)), "position", "conflict", "copy", "part"]
    ]


def _mildest(part: Part, rule: Rule) -> pd.DataFrame:
    return rule.mildest(part.scores, part.positions, rule.proposed(part.scores))


def _on_part(
    function: Callable[..., Any],
    rows: pd.DataFrame,
    start: int,
    results: pd.DataFrame,
    *arguments: Any,
) -> Any:
    return function(Part(rows, start, results.sort_values("position")), *arguments)
