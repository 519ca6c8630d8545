"""A review of one row at a time, saved after every answer."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._decision.summary import Summary, class_counts
from hostile_filter._diagnostics.noise_range import NoiseRange
from hostile_filter._diagnostics.sample_bias import fair_sample
from hostile_filter._diagnostics.sampling import CheckList
from hostile_filter._files.dataset import Dataset
from hostile_filter._findings import Name, ShownSuspect, SimilarRow
from hostile_filter._messages import DataError, Notice
from hostile_filter._model.fit import Fit
from hostile_filter._model.settings import Settings
from hostile_filter._pipeline import analyse
from hostile_filter._report import explanations
from hostile_filter._report.clues import Clues
from hostile_filter._review import answers as words
from hostile_filter._review.answers import Choice
from hostile_filter._review.sheets import Line, Reviews
from hostile_filter._review.shown_columns import N_SIMILAR, ShownColumns
from hostile_filter._targets.protocol import UNCHECKED, WRONG

# The seconds for which a screen waits for the new estimate, before it shows the last one.
PATIENCE = 0.08


@dataclass(frozen=True)
class Question:
    row: ShownSuspect
    similar: list[SimilarRow]
    # What the reviewer can pick, the likeliest first.
    others: list[Choice]


@dataclass(frozen=True)
class Standing:
    """The answers so far, and the noise range that follows from them."""

    checked: int
    wrong: int
    noise: NoiseRange


class Review:
    """The dataset must already hold the answers of the file at `path`, if that exists."""

    def __init__(self, dataset: Dataset, reviews: Reviews, settings: Settings, path: str) -> None:
        self._dataset, self._reviews, self._path = dataset, reviews, path
        self.briefing = reviews.briefing
        if not len(dataset.table.rows):
            raise DataError(
                "No row has a label to check. For a file of suggestions to fill in, use `score -o`."
            )
        analysis = analyse(dataset.table, settings, DecisionSettings(), dataset.reference_table)
        scored = analysis.scored
        self._analysis, self._scored, self._judged = analysis, scored, settings.judged
        self.has_reference = dataset.reference is not None
        self.notices: list[Notice] = dataset.notices + analysis.summary.diagnostics
        self._clues, self.format = Clues(scored), reviews.words
        self.columns = ShownColumns.of(dataset, scored, self._clues)
        self._list, self._place = CheckList.of(scored, settings), 0
        self._queue, self._places = self._list.next(
            len(scored.table.rows), scored.table.predictions
        )
        self._answers = scored.scores.answers.copy()
        # Each place in the queue that was answered or skipped, and the file's line for an answer.
        self._history: list[tuple[int, int | None]] = []
        # What was last written, so that it need not be parsed again after every key.
        self._saved: tuple[bytes, pd.DataFrame] | None = None
        self._latest, self._estimating = self.standing(), threading.Thread()

    def question(self) -> Question | None:
        answered = {line.position for line in self._on_file()[1] if line.decision}
        positions = self._scored.table.rows[self._queue]
        while self._place < len(positions) and positions[self._place] in answered:
            self._place += 1
        if self._place == len(positions):
            return None
        scored, row, cells = self._scored, self._queue[self._place], self._dataset.named_cells
        described = explanations.describe(scored, self._analysis.summary, [row], self._clues)
        known = self._dataset.reference or self._dataset
        (shown,) = explanations.with_values(described, cells)
        if self.briefing.is_blind:
            return Question(shown, [], self.format.choices)
        return Question(
            shown,
            explanations.similar_rows(scored, row, known.cells, N_SIMILAR),
            self.format.likeliest_choices(scored, row),
        )

    def retag(self, question: Question, names: set[Name]) -> None:
        if names == set(question.row.tags or ()):
            self.say(question, words.RIGHT)
        else:
            self._answer(question, WRONG, self.format.for_choices(names))

    def say(self, question: Question, word: str) -> None:
        """Answer with one of the words that name no class."""
        code = self._scored.scores.codes[self._queue[self._place]]
        answer = {words.RIGHT: code, words.WRONG_CLASS_UNKNOWN: WRONG}.get(word, UNCHECKED)
        self._answer(question, answer, self.format.for_action(word))

    def relabel(self, question: Question, choice: Choice) -> None:
        self._answer(question, choice.code, choice.decision)

    def correct(self, question: Question, typed: str) -> bool:
        """Answer with a typed value. Return False if the text is no valid value."""
        if typed in (str(question.row.label), str(question.row.alternative)):
            typed = self.format.as_typed(typed)
        if not (answer := self.format.parse_decision(typed)):
            return False
        if self.format.names(answer, self._reviews.given[question.row.row - 1]):
            self.say(question, words.RIGHT)
        else:
            self._answer(question, WRONG, typed)
        return True

    def skip(self) -> None:
        self._history.append((self._place, None))
        self._place += 1

    def undo(self) -> None:
        if not self._history:
            return
        self._place, line = self._history.pop()
        self._answers[self._queue[self._place]] = UNCHECKED
        if line is not None:
            sheet, _ = self._on_file()
            sheet.loc[line, ["decision", "reviewer"]] = ""
            self._save(sheet)

    def standing(self) -> Standing:
        scored, answers = self._scored, self._answers.copy()
        assert isinstance(scored, Fit)
        sample = fair_sample(scored, answers, self._list)
        rate = scored.learn(answers, sample.rows, self._judged)[1]
        answered = replace(scored, scores=scored.scores.with_answers(answers), measured_rate=rate)
        return Standing(*self._counts(), replace(self._analysis.diagnosis, scored=answered).noise)

    def latest_standing(self) -> Standing:
        """With many classes the estimate takes seconds, so it may lag behind the counts."""

        def estimate() -> None:
            self._latest = self.standing()

        if not self._estimating.is_alive():
            self._estimating = threading.Thread(target=estimate, daemon=True)
            self._estimating.start()
            self._estimating.join(PATIENCE)
        return Standing(*self._counts(), self._latest.noise)

    def final_standing(self) -> tuple[Standing, Summary]:
        if self._estimating.is_alive():
            self._estimating.join()
        standing, analysis = self.standing(), self._analysis
        scores = analysis.scores.with_answers(self._answers)
        counts = class_counts(scores, analysis.decision, analysis.summary.rule)
        return standing, replace(analysis.summary, noise=standing.noise, by_class=counts)

    def _counts(self) -> tuple[int, int]:
        checked = self._answers != UNCHECKED
        return int(checked.sum()), int((self._answers != self._scored.scores.codes)[checked].sum())

    def _on_file(self) -> tuple[pd.DataFrame, list[Line]]:
        """Look at the file each time: another review may be writing to it too."""
        reviews, path = self._reviews, self._path
        if not Path(path).exists():
            sheet = reviews.sheet([], path)
        elif self._saved and self._saved[0] == Path(path).read_bytes():
            sheet = self._saved[1]
        else:
            sheet = reviews.open(path)
        return sheet.astype(object), reviews.lines(sheet, path)

    def _save(self, sheet: pd.DataFrame) -> None:
        self._saved = self._reviews.save(sheet, self._path), sheet

    def _answer(self, question: Question, answer: int, decision: str) -> None:
        (sheet, lines), position = self._on_file(), question.row.row - 1
        empty = (
            at
            for at, entry in enumerate(lines)
            if entry.position == position and not entry.decision
        )
        if (line := next(empty, len(lines))) == len(lines):
            new = self._reviews.sheet([question.row], self._path, [self._places[self._place]])
            sheet = pd.concat([sheet, new.astype(object)], ignore_index=True)
        sheet.loc[line, ["decision", "reviewer"]] = [decision, self.briefing.reviewer]
        self._save(sheet)
        self._history.append((self._place, line))
        self._answers[self._queue[self._place]] = answer
        self._place += 1
