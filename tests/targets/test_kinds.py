from dataclasses import dataclass, replace

import numpy as np

from hostile_filter import score_labels
from hostile_filter._targets import kinds
from hostile_filter._targets.classes import Classes, NoiseMatrix


@dataclass(frozen=True)
class OneWay(NoiseMatrix):
    """Class 0 may be recorded as 1, and never the reverse."""

    def matrix(self, noise):
        return np.array([super().matrix(noise)[0], [1e-9, 1]])


class Alarms(Classes):
    @classmethod
    def read(cls, y):
        return replace(super().read(y["alarms"]), name="alarms") if isinstance(y, dict) else None

    def record(self):
        return OneWay(self.codes, 2)


def test_a_new_kind_of_target_needs_only_its_line_in_the_list(blobs, flipped, monkeypatch):
    monkeypatch.setattr(kinds, "KINDS", [Alarms, *kinds.KINDS])
    X, y = blobs
    assert np.flatnonzero(score_labels(X, y).flagged).tolist() == flipped.tolist()
    flagged = score_labels(X, {"alarms": y}).flagged
    assert np.flatnonzero(flagged).tolist() == flipped[y[flipped] == 1].tolist() != []
