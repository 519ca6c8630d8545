"""A review of one row at a time, saved after every answer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hostile_filter._decision.checking import sampler
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._files.dataset import Dataset
from hostile_filter._files.review import Reviews
from hostile_filter._messages import Notice
from hostile_filter._model.calibration import interval
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._report import explanations
from hostile_filter._report.findings import Name, ShownSuspect, SimilarRow
from hostile_filter._saving import save
from hostile_filter._tables.roles import Role
from hostile_filter._targets.labels import UNCHECKED, WRONG
from hostile_filter._trust.unfair_review import is_fair
from hostile_filter._workflows.scoring import analyse_file

N_SIMILAR = 3


@dataclass(frozen=True)
class Question:
    row: ShownSuspect
    similar: list[SimilarRow]
    # The other classes' codes and names, the likeliest first.
    others: list[tuple[int, Name]]


@dataclass(frozen=True)
class Standing:
    checked: int
    wrong: int
    # None while the rate cannot be told.
    noise_rate: float | None
    noise_interval: tuple[float, float] | None


class Review:
    """The dataset must already hold the answers of the file at `path`, if that exists."""

    def __init__(self, dataset: Dataset, reviews: Reviews, settings: Settings, path: str) -> None:
        self._dataset, self._reviews, self._path = dataset, reviews, path
        analysis = analyse_file(dataset, settings, DecisionSettings())
        self._scored, self._scores, self._judged = analysis.scored, analysis.scores, settings.judged
        scored = analysis.scored
        self.notices: list[Notice] = dataset.notices + analysis.summary.doubts
        self._can_tell = analysis.summary.can_tell
        self._reasons = explanations.Reasons(scored.table, scored.model)
        self._queue, self._place = sampler(scored, settings)(len(scored.table.rows)), 0
        self._answers = scored.scores.answers.copy()
        self._sheet = reviews.open(path) if Path(path).exists() else reviews.sheet([], path)
        self._lines = {row: at for at, row in reviews.positions(self._sheet, path).items()}
        # The sheet as it was before each row that has been answered or skipped.
        self._history: list[pd.DataFrame] = []

    @property
    def classes(self) -> list[Name]:
        return list(self._scored.table.labels.classes.tolist())

    @property
    def id_columns(self) -> list[str]:
        return self._named({Role.IDENTIFIER, Role.GROUP})

    @property
    def text_columns(self) -> list[str]:
        return self._named({Role.TEXT})

    @property
    def other_columns(self) -> list[str]:
        """The features, with those that would help a person most first."""
        ranked = (self._scored.table.columns[position] for position in self._reasons.ranking.order)
        return [str(column.name) for column in ranked if column.is_scalar]

    def _named(self, roles: set[Role]) -> list[str]:
        return [str(column.name) for column in self._scored.table.columns if column.role in roles]

    def question(self) -> Question | None:
        if self._place == len(self._queue):
            return None
        scored, row, cells = self._scored, self._queue[self._place], self._dataset.source.cells
        described = self._reasons.describe(scored.table, self._scores, [row])
        order = np.lexsort(
            (-scored.shares[row], np.arange(scored.shares.shape[1]) != scored.scores.rival[row])
        )
        classes = scored.table.labels.classes.tolist()
        return Question(
            explanations.with_values(described, cells)[0],
            explanations.similar_rows(scored, row, cells, N_SIMILAR),
            [(code, classes[code]) for code in order.tolist() if code != scored.scores.codes[row]],
        )

    def keep(self, question: Question) -> None:
        self._answer(question, self._scored.scores.codes[self._queue[self._place]], "do: keep")

    def drop(self, question: Question) -> None:
        self._answer(question, WRONG, "do: drop")

    def relabel(self, question: Question, code: int) -> None:
        self._answer(
            question, code, self._reviews.spelling(self._scored.table.labels.classes[code])
        )

    def skip(self) -> None:
        self._history.append(self._sheet)
        self._place += 1

    def undo(self) -> None:
        if self._history:
            self._place -= 1
            self._answers[self._queue[self._place]] = UNCHECKED
            if (before := self._history.pop()) is not self._sheet:
                self._save(before)

    def standing(self) -> Standing:
        scored, checked = self._scored, self._answers != UNCHECKED
        assert isinstance(scored, ModelledTable)
        wrong = int((self._answers != scored.scores.codes)[checked].sum())
        if not checked.any():
            return Standing(0, 0, scored.noise_rate if self._can_tell else None, None)
        fair = is_fair(scored, self._answers)
        _, rate, deviation = scored.calibration(self._answers, self._judged, fair)
        known = rate if self._can_tell or fair else None
        return Standing(int(checked.sum()), wrong, known, interval(rate, deviation))

    def _answer(self, question: Question, answer: int, decision: str) -> None:
        decision, line = self._reviews.plainly(decision), self._lines.get(question.row.row - 1)
        if line is None:
            new = self._reviews.sheet([question.row], self._path).assign(decision=decision)
            sheet = pd.concat([self._sheet.astype(object), new.astype(object)], ignore_index=True)
        else:
            sheet = self._sheet.copy()
            sheet.loc[line, "decision"] = decision
        before = self._sheet
        self._save(sheet)
        self._history.append(before)
        self._answers[self._queue[self._place]] = answer
        self._place += 1

    def _save(self, sheet: pd.DataFrame) -> None:
        save({self._path: self._reviews.as_bytes(sheet, self._path)})
        self._sheet = sheet
