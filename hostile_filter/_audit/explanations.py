"""Why a row is suspect: in one line, or in full."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from hostile_filter._audit.summaries import Record, class_names
from hostile_filter._decision.plan import Analysis
from hostile_filter._messages import DataError
from hostile_filter._runtime import slices
from hostile_filter._tables.columns import Column
from hostile_filter._tables.containers import text_of
from hostile_filter.measures._f5.ranking import rank
from hostile_filter.measures._f5.rounds import Interval, cell_rule, holds

# The original cells of the rows at these positions in the input.
Cells = Callable[[np.ndarray], pd.DataFrame]

MISLABELLED, AMBIGUOUS, FINE = "likely mislabelled", "ambiguous", "looks right"
CLUE_ROUNDS = 3


class Explainer:
    """Rows are positions in the analysed table; records number them as the input does."""

    def __init__(self, analysis: Analysis, cells: Cells) -> None:
        self.table, self.estimate, self.diagnosis = (
            analysis.table,
            analysis.estimate,
            analysis.diagnosis,
        )
        self.cells, self.names = cells, class_names(analysis.table)
        self.mislabelled = self.diagnosis.error_probability >= 0.5
        # Where nothing can be told, a hostile row is just a row of a small class.
        told = self.diagnosis.distinct[self.table.labels.codes]
        self.ambiguous = ~self.mislabelled & told & (self.diagnosis.hostility >= 0.5)

    def suspects(self, top: int | None = None) -> list[Record]:
        """Describe the suspects, the likeliest to be wrong first."""
        rows = np.flatnonzero(self.mislabelled | self.ambiguous)
        order = np.lexsort(
            (-self.diagnosis.hostility[rows], -self.diagnosis.error_probability[rows])
        )
        return [self._finding(row) for row in rows[order][:top]]

    def with_values(self, records: list[Record]) -> list[Record]:
        cells = self.cells(np.array([record["row"] - 1 for record in records], int))
        columns = {
            str(name): [text_of(c).strip() for c in col.tolist()] for name, col in cells.items()
        }
        return [
            record | {"values": {name: texts[at] for name, texts in columns.items()}}
            for at, record in enumerate(records)
        ]

    def explain(self, number: int, n_similar: int = 5) -> Record:
        row = int(np.searchsorted(self.table.rows, number - 1))
        if row == len(self.table.rows) or self.table.rows[row] != number - 1:
            raise DataError(f"Row {number} has no label, so it was not scored. Choose another.")
        hierarchy, codes = self.estimate.hierarchy, self.table.labels.codes
        surroundings = [
            {
                "layer": layer + 1,
                "rows": round(len(codes) / len(hierarchy.layer_counts(layer))),
                "shares": [
                    {"class": self.names[code], "share": float(shares[code])}
                    for code in np.argsort(-shares, kind="stable")
                ],
            }
            for layer, shares in enumerate(self.estimate.layer_shares(np.array([row]))[:, 0])
        ]
        nearest, distances = self._nearest(row, n_similar)
        similar = [
            {
                "row": int(self.table.rows[at] + 1),
                "label": self.names[codes[at]],
                "distance": float(far),
            }
            for at, far in zip(nearest, distances, strict=True)
        ]
        finding, *similar = self.with_values([self._finding(row), *similar])
        return finding | {"surroundings": surroundings, "similar": similar}

    def _finding(self, row: int) -> Record:
        diagnosis, own = self.diagnosis, self.table.labels.codes[row]
        shares = self.estimate.shares[row]
        rival = diagnosis.suggested[row]
        if rival == own:
            rival = np.where(np.arange(len(shares)) == own, -1, shares).argmax()
        reason = (
            f"Rows like it are {shares[rival]:.0%} '{self.names[rival]}' "
            f"and {shares[own]:.0%} '{self.names[own]}'"
        )
        kind = MISLABELLED if self.mislabelled[row] else AMBIGUOUS if self.ambiguous[row] else FINE
        if kind != FINE and (clue := self._clue(row, own, rival)):
            reason += f"; {clue} points to '{self.names[rival]}'"
        return {
            "row": int(self.table.rows[row] + 1),
            "label": self.names[own],
            "suggestion": self.names[diagnosis.suggested[row]],
            "confidence": float(diagnosis.confidence[row]),
            "error_probability": float(diagnosis.error_probability[row]),
            "hostility": float(diagnosis.hostility[row]),
            "kind": kind if diagnosis.distinct[own] else "cannot tell",
            "reason": reason,
        }

    @cached_property
    def _rules(self) -> list[tuple[Column, list[Interval | None]]]:
        """The leading features, each with an interval for every class."""
        if self.table.wide_sparse is not None:
            return []
        ranking, classes = rank(self.table, "tolerant"), self.table.labels.classes.tolist()
        columns = {column.name: column for column in self.table.columns}
        rounds = ranking.rounds.head(min(ranking.cut, CLUE_ROUNDS))
        return [
            (columns[feature], [intervals.get(label) for label in classes])
            for feature, intervals in zip(rounds["feature"], rounds["intervals"], strict=True)
        ]

    def _clue(self, row: int, own: int, rival: int) -> str | None:
        for column, intervals in self._rules:
            if holds(intervals[rival], column, row) and not holds(intervals[own], column, row):
                return cell_rule(column, row)
        return None

    def _nearest(self, row: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        points, ensemble = self.estimate.points, self.estimate.ensemble
        weights = ensemble.relevance if ensemble else np.ones(points.shape[1], np.float32)
        distances = np.concatenate(
            [(points[block] - points[row]) ** 2 @ weights for block in slices(len(points), 50_000)]
        )
        nearest = np.argsort(distances, kind="stable")[: count + 1]
        nearest = nearest[nearest != row][:count]
        return nearest, np.sqrt(distances[nearest])
