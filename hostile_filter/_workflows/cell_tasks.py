"""What a Dask worker does with one partition or one cell. See `cells` for the whole job."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.conflicts import conflict_sets
from hostile_filter._evidence.interface import Rows
from hostile_filter._inputs.frames import Layout, group_keys
from hostile_filter._inputs.probabilities import read_probabilities
from hostile_filter._inputs.table import Table, read_further
from hostile_filter._model.model import Model
from hostile_filter._partitions.hierarchy import Planes
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._tables.columns import read_column
from hostile_filter._tables.copies import Copies, find_copies
from hostile_filter._tables.duplicates import find_twins
from hostile_filter._tables.encoding import Encoder, text_matrix
from hostile_filter._tables.groups import Groups
from hostile_filter._tables.roles import Role
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.checks import read_answers, shared_answers
from hostile_filter._targets.labels import UNCHECKED, Labels
from hostile_filter._targets.spellings import Spellings
from hostile_filter._trust.doubt import Doubt
from hostile_filter._trust.exceptions import withheld_rows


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
class Worker:
    """All that a worker needs: nothing in it grows with the table."""

    reader: Reader
    encoder: Encoder
    model: Model
    # The kind of labels, with no rows, and the doubts about whole classes.
    labels: Labels
    doubts: list[Doubt]
    cells: Planes
    seed: int


def draw_sample(
    part: pd.DataFrame, how: tuple[Layout, Spellings, float], seed: int
) -> pd.DataFrame:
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


def place_rows(part: pd.DataFrame, worker: Worker, number: int, start: int) -> pd.DataFrame:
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
    placed["exceptional"] = withheld_rows(worker.doubts, table)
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


def score_cell(cell: pd.DataFrame, worker: Worker) -> pd.DataFrame:
    if cell.empty:
        return no_results()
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
        gap_marks=worker.encoder.gap_marks,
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
    assessed = Assessment.beside(
        scores.with_answers(answers),
        worker.doubts,
        twins,
        model.pool.prior,
        cell["exceptional"].to_numpy(),
    )
    return pd.DataFrame(vars(assessed)).assign(
        position=positions,
        conflict=conflict_sets(twins, codes, positions),
        copy=own[copies.places] != np.arange(len(codes)),
        part=cell["part"].to_numpy(),
    )


def no_results() -> pd.DataFrame:
    types = {
        "codes rival answers": np.int32,
        "hostility error_probability": float,
        "rival_probability rival_share": np.float32,
        "unknown tied exceptional isolated copy": bool,
        "position conflict part": np.int64,
    }
    empty = {name: np.empty(0, kind) for names, kind in types.items() for name in names.split()}
    return pd.DataFrame(empty)[
        [*(f.name for f in fields(Assessment)), "position", "conflict", "copy", "part"]
    ]
