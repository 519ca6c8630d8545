"""Why a row is suspect: in one line, or in full."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from hostile_filter._decision.analysis import Analysis
from hostile_filter._decision.assessment import Assessment, Kind
from hostile_filter._decision.numbers import NumberAssessment
from hostile_filter._decision.summary import Summary
from hostile_filter._decision.tags import TagAssessment
from hostile_filter._inputs.by_tag import for_ranking
from hostile_filter._inputs.table import Table
from hostile_filter._intervals.rules import Interval, cell_rule, holds
from hostile_filter._model.model import Model
from hostile_filter._model.scored_table import ScoredTable
from hostile_filter._model.tag_table import TagTable
from hostile_filter._report.findings import (
    Layer,
    Share,
    ShownSuspect,
    SimilarRow,
    Suspect,
    plain,
)
from hostile_filter._report.labelling import item_at, tallied, votes_on
from hostile_filter._report.number_reasons import number_suspect
from hostile_filter._report.tag_findings import tag_suspect
from hostile_filter._report.words import TellingWords
from hostile_filter._runtime.arrays import slices
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._tables.containers import text_of
from hostile_filter._tables.roles import Role
from hostile_filter.measures._f5.ranking import Ranker, Ranking, rank

# The original cells of the rows at these positions in the input.
Cells = Callable[[np.ndarray], pd.DataFrame]

CLUE_ROUNDS, MAX_LIST_ITEMS = 3, 8


class Reasons:
    """Puts scores into words, with clues from the table that the model learnt from."""

    def __init__(self, learnt_from: Table, model: Model | None) -> None:
        self._learnt_from = learnt_from.without_copies()
        self._quotes_words = bool(model and model.text_tells)
        self._names = [plain(label) for label in learnt_from.labels.classes]

    def describe(self, table: Table, scores: Assessment, rows: Iterable[int]) -> list[Suspect]:
        if isinstance(scores, NumberAssessment):
            return [number_suspect(table, scores, row) for row in rows]
        return [self._suspect(table, scores, row) for row in rows]

    def _suspect(self, table: Table, scores: Assessment, row: int) -> Suspect:
        own, rival, kind = scores.codes[row], scores.rival[row], scores.kind(row)
        error, hostility = float(scores.error_probability[row]), float(scores.hostility[row])
        reason = (
            f"Rows like it are {scores.rival_share[row]:.0%} '{self._names[rival]}' "
            f"and {1 - hostility:.0%} '{self._names[own]}'"
        )
        wrong, votes = kind in (Kind.MISLABELLED, Kind.CHECKED_WRONG), votes_on(table, row)
        if (wrong or kind in (Kind.CONTRADICTED, Kind.AMBIGUOUS)) and table.has_features:
            if clue := self._clue(table, row, own, rival):
                reason += f"; {clue} points to '{self._names[rival]}'"
            if found := self._quotes_words and self._words.pointing(table, row, own, rival):
                quotes, verb = (
                    ", ".join(f'"{word}"' for word in found),
                    "points" if len(found) == 1 else "point",
                )
                reason += f"; {quotes} {verb} to '{self._names[rival]}'"
        if table.labels.items:
            reason = tallied(votes) + f". {reason}" * table.has_features
        elif votes and votes[0].annotator is not None:
            reason += f"; labelled by '{votes[0].annotator}'"
        return Suspect(
            row=int(table.rows[row] + 1),
            label=self._names[own],
            suggestion=self._names[rival if wrong else own],
            alternative=self._names[rival],
            confidence=float(scores.rival_probability[row]) if wrong else 1 - error,
            error_probability=error,
            hostility=hostility,
            kind=kind,
            reason=reason,
            item=item_at(table, table.rows[row]),
            votes=votes,
        )

    @cached_property
    def _words(self) -> TellingWords:
        return TellingWords.fit(self._learnt_from)

    @cached_property
    def ranking(self) -> Ranking:
        return rank(for_ranking(self._learnt_from), Ranker(refine=False))

    @cached_property
    def _rules(self) -> list[tuple[int, list[Interval | None]]]:
        """The positions of the leading features, each with an interval for every class."""
        table = self._learnt_from
        if table.wide_sparse is not None:
            return []
        ranking, classes = self.ranking, table.labels.classes.tolist()
        rounds = ranking.rounds.head(min(ranking.cut or 0, CLUE_ROUNDS))
        return [
            (position, [intervals.get(label) for label in classes])
            for position, intervals in zip(ranking.order, rounds["intervals"], strict=False)
        ]

    def _clue(self, table: Table, row: int, own: int, rival: int) -> str | None:
        for position, intervals in self._rules:
            column = table.columns[position]
            if holds(intervals[rival], column, row) and not holds(intervals[own], column, row):
                return cell_rule(column, row)
        return None


def describe(
    analysis: Analysis, rows: Iterable[int], reasons: Reasons | None = None
) -> list[Suspect]:
    scored = analysis.scored
    if isinstance(scored, TagTable) and isinstance(analysis.scores, TagAssessment):
        suspects = [tag_suspect(scored, analysis.scores, row) for row in rows]
    else:
        reasons = reasons or Reasons(scored.training, scored.model)
        suspects = reasons.describe(scored.table, analysis.scores, rows)
    return with_calibration(suspects, analysis.summary)


def with_calibration(suspects: list[Suspect], summary: Summary) -> list[Suspect]:
    answered = Kind.CHECKED_RIGHT, Kind.CHECKED_WRONG
    return [
        replace(each, calibrated=summary.is_calibrated or each.kind in answered)
        for each in suspects
    ]


def with_values(suspects: list[Suspect], cells: Cells) -> list[ShownSuspect]:
    values = row_values(cells, np.array([suspect.row - 1 for suspect in suspects], int))
    return [ShownSuspect(**vars(s), values=own) for s, own in zip(suspects, values, strict=True)]


def ids_of(table: Table, cells: Cells, positions: np.ndarray) -> list[str | None]:
    """Join each row's cells in the columns that were named as identifiers."""
    names = [c.name for c in table.columns if c.role is Role.IDENTIFIER and c.chosen]
    if not names or (found := cells(positions).filter(names)).empty:
        return [None] * len(positions)
    return [", ".join(map(_shown, row)) for row in found.astype(object).to_numpy()]


def with_ids(suspects: list[Suspect], table: Table, cells: Cells) -> list[Suspect]:
    ids = ids_of(table, cells, np.array([each.row - 1 for each in suspects], int))
    return [replace(each, id=own) for each, own in zip(suspects, ids, strict=True)]


def row_values(cells: Cells, positions: np.ndarray) -> list[dict[str, str]]:
    columns = {
        str(name): [_shown(cell) for cell in column.tolist()]
        for name, column in cells(positions).items()
    }
    return [{name: texts[at] for name, texts in columns.items()} for at in range(len(positions))]


def _shown(cell: object) -> str:
    if isinstance(cell, list | np.ndarray) and len(cell) > MAX_LIST_ITEMS:
        return f"a list of {len(cell):,} values"
    return text_of(cell).strip()


def layers(scored: ScoredTable, row: int) -> list[Layer]:
    return [
        Layer(
            layer + 1,
            round(len(scored.training.rows) / len(scored.hierarchy.layer_counts(layer))),
            ranked_shares(scored, shares),
        )
        for layer, shares in enumerate(scored.layer_shares(scored.places[[row]])[:, 0])
    ]


def ranked_shares(scored: ScoredTable, shares: np.ndarray) -> list[Share]:
    classes = scored.table.labels.classes
    return [Share(plain(classes[c]), float(shares[c])) for c in np.argsort(-shares, kind="stable")]


@quiet_products()
def similar_rows(scored: ScoredTable, row: int, cells: Cells, count: int = 5) -> list[SimilarRow]:
    """List the nearest training rows. `cells` must be of those rows' table."""
    table, place = scored.training, scored.places[row]
    if not table.has_features:
        return []
    distances = np.concatenate(
        [
            (scored.points[block] - scored.points[place]) ** 2 @ scored.relevance
            for block in slices(len(table.rows), 50_000)
        ]
    )
    if place < len(distances):
        distances[table.groups.codes == table.groups.codes[place] if table.groups else place] = (
            np.inf
        )
    near = np.flatnonzero(
        distances <= np.partition(distances, at := min(count, len(distances) - 1))[at]
    )
    nearest = near[np.argsort(distances[near], kind="stable")[:count]]
    nearest = nearest[np.isfinite(distances[nearest])]
    labels = table.labels.given(nearest)
    return [
        SimilarRow(int(table.rows[at] + 1), plain(label), float(np.sqrt(distances[at])), values)
        for at, label, values in zip(
            nearest, labels, row_values(cells, table.rows[nearest]), strict=True
        )
    ]
