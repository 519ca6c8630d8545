"""Apply checked rows, or the knowledge that labels are judgements, to a scored table."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hostile_filter._messages import Notice
from hostile_filter._model.checking import AS_MODELLED, JUDGED, Lesson, Placer
from hostile_filter._model.noise_model import NoiseModel
from hostile_filter._model.scores import Scores
from hostile_filter._model.spot_check import no_interval
from hostile_filter._runtime.threads import serial_blas
from hostile_filter._tables.checks import UNCHECKED

# More checked rows than this, times classes, teach nothing new. So for the rows that give the rate.
MAX_CELLS, MIN_ROWS = 20_000, 300


@dataclass(frozen=True)
class Taught:
    """A model after its lesson, and the standard error of the noise rate where there is one."""

    model: NoiseModel
    rate: float
    deviation: float | None
    notices: list[Notice]


@dataclass(frozen=True)
class Pupil:
    """A model and the rows that it has scored without help. It can be taught again and again."""

    model: NoiseModel
    points: np.ndarray
    true_class_proba: np.ndarray
    scores: Scores
    judged: bool
    redundancy: float = 1

    @cached_property
    def _placer(self) -> Placer:
        return Placer.fit(self.points, self.model.relevance, len(self.model.separable))

    @cached_property
    def _shuffled(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(len(self.points))

    def teach(self, answers: np.ndarray) -> Taught:
        codes, is_checked = self.scores.codes, answers != UNCHECKED
        notices = no_interval(self.scores.hostility, codes, answers) if is_checked.any() else []
        is_sound = is_checked.any() and not notices
        n_wrong, n_open = int((answers != codes)[is_checked].sum()), int((~is_checked).sum())
        if not n_open or not (is_sound or self.model.separable.any()):
            errors = n_wrong + self.scores.error_probability[~is_checked].sum()
            return Taught(self.model, errors / len(codes), 0 if is_sound else None, notices)

        most, shuffled = max(MAX_CELLS // len(self.model.separable), MIN_ROWS), self._shuffled
        checked, others = (shuffled[is_checked[shuffled] == kind][:most] for kind in (True, False))
        # A few checks, or an unfair sample, must not unsettle a model that may be right.
        priors = [JUDGED] if self.judged else [AS_MODELLED, JUDGED] if is_sound else [AS_MODELLED]
        with serial_blas():
            known, unknown = (
                self.model.cases(
                    self._placer, self.points[rows], self.true_class_proba[rows], codes[rows]
                )
                for rows in (checked, others)
            )
            lesson = Lesson.learn(self._placer, known, answers[checked], priors)
            rate, variance, row_variance = lesson.error_rate(unknown)
        share = n_open / len(codes)
        deviation = share * np.sqrt(variance + row_variance * self.redundancy / n_open)
        model = replace(self.model, lesson=lesson, lesson_overrules=is_sound)
        overall = n_wrong / len(codes) + share * rate
        return Taught(model, overall, float(deviation) if is_sound else None, notices)
