"""A review of one row at a time, saved after every answer."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._decision.summary import Summary, class_counts
from hostile_filter._files import review_words as words
from hostile_filter._files.dataset import Dataset
from hostile_filter._files.review import Line, Reviews
from hostile_filter._files.review_numbers import NumberWords
from hostile_filter._messages import DataError, Notice
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_table import TagTable
from hostile_filter._report import explanations
from hostile_filter._report.findings import Name, ShownSuspect, SimilarRow, plain
from hostile_filter._targets.labels import UNCHECKED, WRONG
from hostile_filter._targets.tag_sets import TagSet
from hostile_filter._trust.noise_range import NoiseRange
from hostile_filter._trust.sampling import CheckList
from hostile_filter._trust.unfair_review import fair_sample
from hostile_filter._workflows.scoring import analyse_file
from hostile_filter._workflows.shown_columns import N_SIMILAR, ShownColumns

# The seconds for which a screen waits for the new estimate, before it shows the last one.
PATIENCE = 0.08


@dataclass(frozen=True)
class Question:
    row: ShownSuspect
    similar: list[SimilarRow]
    # The other classes' codes and names, the likeliest first. Or all the tags, the row's first.
    others: list[tuple[int, Name]]


@dataclass(frozen=True)
class Standing:
    checked: int
    wrong: int
    noise: NoiseRange


class Review:
    """The dataset must already hold the answers of the file at `path`, if that exists."""

    def __init__(
        self, dataset: Dataset, reviews: Reviews, settings: Settings, path: str, reviewer: str = ""
    ) -> None:
        self._dataset, self._reviews, self._path, self._reviewer = dataset, reviews, path, reviewer
        if not len(dataset.table.rows):
            raise DataError(
                "No row has a label to check. For a file of suggestions to fill in, use `score -o`."
            )
        analysis = analyse_file(dataset, settings, DecisionSettings())
        self._analysis, self._scored, self._judged = analysis, analysis.scored, settings.judged
        scored = analysis.scored
        self.notices: list[Notice] = dataset.notices + analysis.summary.doubts
        self._reasons = explanations.Reasons(scored.training, scored.model)
        self.columns = ShownColumns.of(dataset, scored, self._reasons)
        self._list, self._place = CheckList.of(scored, settings), 0
        self._queue, self._places = self._list.next(len(scored.table.rows))
        self._answers = scored.scores.answers.copy()
        # Each place in the queue that was answered or skipped, and the file's line for an answer.
        self._history: list[tuple[int, int | None]] = []
        # What was last written, which spares parsing it again after every key.
        self._saved: tuple[bytes, pd.DataFrame] | None = None
        self._latest, self._estimating = self.standing(), threading.Thread()

    @property
    def classes(self) -> list[Name]:
        """Numbers and tags have none."""
        labels = self._scored.table.labels
        return list(labels.classes.tolist()) if labels.has_classes else []

    @property
    def has_reference(self) -> bool:
        return self._dataset.reference is not None

    def question(self) -> Question | None:
        answered = {line.position for line in self._on_file()[1] if line.decision}
        positions = self._scored.table.rows[self._queue]
        while self._place < len(positions) and positions[self._place] in answered:
            self._place += 1
        if self._place == len(positions):
            return None
        scored, row, cells = self._scored, self._queue[self._place], self._dataset.named_cells
        described = explanations.describe(self._analysis, [row], self._reasons)
        known = self._dataset.reference or self._dataset
        return Question(
            explanations.with_values(described, cells)[0],
            explanations.similar_rows(scored, row, known.cells, N_SIMILAR),
            self._others(row),
        )

    def _others(self, row: int) -> list[tuple[int, Name]]:
        scored, classes = self._scored, self.classes
        if isinstance(scored, TagTable):
            order = np.lexsort((-scored.scores.errors[row], ~scored.scores.values[row]))
            return [(at, plain(scored.labels.tags[at])) for at in order.tolist()]
        is_other = np.arange(scored.shares.shape[1]) != scored.scores.rival[row]
        order = np.lexsort((-scored.shares[row], is_other))[: len(classes)]
        return [(at, classes[at]) for at in order.tolist() if at != scored.scores.codes[row]]

    def retag(self, question: Question, names: Iterable[Name]) -> None:
        """Answer with tags that differ from the row's."""
        self._answer(question, WRONG, self._reviews.words.for_class(TagSet(names)))

    def say(self, question: Question, word: str) -> None:
        """Answer with one of the words that name no class."""
        code = self._scored.scores.codes[self._queue[self._place]]
        answer = {words.RIGHT: code, words.WRONG_CLASS_UNKNOWN: WRONG}.get(word, UNCHECKED)
        self._answer(question, answer, self._reviews.words.for_action(word))

    def relabel(self, question: Question, code: int) -> None:
        self._answer(question, code, self._reviews.words.for_class(self.classes[code]))

    def correct(self, question: Question, typed: str) -> bool:
        """Answer with a number. Return False if the text is none."""
        own = self._reviews.words
        assert isinstance(own, NumberWords)
        if typed in (str(question.row.label), str(question.row.alternative)):
            typed = own.with_table_marks(typed)  # It was copied from the screen.
        if not (answer := own.named_class(typed, as_in_table=True)):
            return False
        if own.names(answer, float(question.row.label)):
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
        assert isinstance(scored, ModelledTable)
        sample = fair_sample(scored, answers, self._list)
        rate = scored.learn(answers, sample.rows, self._judged)[1]
        answered = replace(scored, scores=scored.scores.with_answers(answers), measured_rate=rate)
        return Standing(*self._counts(), self._analysis.doubted._replace(scored=answered).noise)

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
        empty = (at for at, e in enumerate(lines) if e.position == position and not e.decision)
        if (line := next(empty, len(lines))) == len(lines):
            new = self._reviews.sheet([question.row], self._path, [self._places[self._place]])
            sheet = pd.concat([sheet, new.astype(object)], ignore_index=True)
        sheet.loc[line, ["decision", "reviewer"]] = [decision, self._reviewer]
        self._save(sheet)
        self._history.append((self._place, line))
        self._answers[self._queue[self._place]] = answer
        self._place += 1
