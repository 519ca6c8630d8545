"""What the votes' error probabilities say of each annotator, and of the bad stretch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._model.calibration import Rate
from hostile_filter._model.voted_table import VotedTable, errors_of

# Fewer such errors are no habit.
LEAST_CONFUSED = 3


def annotator_rates(scored: VotedTable) -> pd.DataFrame | None:
    """List the annotators by the low end of their intervals, so that few labels rank nobody bad."""
    votes = scored.votes
    if votes.names is None:
        return None
    rates, low, high = _rates(scored, scored.vote_errors)
    # Where overlap may explain the errors, the interval must also allow that it does not.
    if not scored.measured_rate:
        if_noisy = errors_of(scored.voting.if_noisy, votes.rows, votes.codes)
        high = np.maximum(high, _rates(scored, if_noisy)[2])
    assert scored.table.labels.votes
    labels = np.bincount(scored.table.labels.votes.annotators, minlength=len(rates))
    frame = pd.DataFrame(
        {"labels": labels, "noise_rate": rates, "low": low, "high": high},
        votes.names.rename("annotator"),
    ).assign(confuses=_confusions(scored))
    return frame[labels > 0].sort_values("low", ascending=False, kind="stable")


def _rates(scored: VotedTable, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each annotator's rate and its 90% interval."""
    annotators, count = scored.votes.annotators, scored.votes.n_annotators
    n_votes, wrong = (np.bincount(annotators, each, count) for each in (None, errors))
    usual = (wrong / (n_votes + 1)).sum() / (n_votes / (n_votes + 1)).sum()
    typical = np.maximum(tuning.ENOUGH_LABELS - n_votes, 1)
    rates = (wrong + typical * usual) / (n_votes + typical)
    # A vote tells of its annotator only as far as it is known whether it is wrong.
    unknown = np.bincount(annotators, errors * (1 - errors), count) / n_votes.clip(1)
    worth = n_votes * (1 - unknown / (rates * (1 - rates)).clip(1e-12)).clip(0) ** 0.5 + 1
    pairs = zip(rates.tolist(), np.sqrt(rates * (1 - rates) / worth).tolist(), strict=True)
    low, high = np.array([Rate(*each).interval for each in pairs]).T
    return rates, low, high


def _confusions(scored: VotedTable) -> np.ndarray:
    """Return each annotator's commonest error, as a true class and the label given, or None."""
    votes, posterior = scored.votes, scored.posterior
    likeliest = posterior.argmax(axis=1)[votes.rows]
    wrong = np.flatnonzero(likeliest != votes.codes)
    keys = [each[wrong] for each in (votes.annotators, likeliest, votes.codes)]
    counts = pd.Series(posterior[votes.rows[wrong], likeliest[wrong]]).groupby(keys).sum()
    found, names = np.full(votes.n_annotators, None), votes.classes.tolist()
    for annotator, true, given in counts[counts >= LEAST_CONFUSED].sort_values().index:
        found[annotator] = names[true], names[given]
    return found


@dataclass(frozen=True)
class Stretch:
    """The time in which labels went wrong more often. Its ends are as they were given."""

    start: Any
    end: Any
    labels: int
    noise_rate: float
    noise_rate_elsewhere: float


def stretch_of(scored: VotedTable) -> Stretch | None:
    votes, inside = scored.votes, scored.voting.in_stretch
    if not inside.any():
        return None
    within, elsewhere = (float(scored.vote_errors[each].mean()) for each in (inside, ~inside))
    if within < elsewhere + tuning.HIDDEN_NOISE:
        return None
    assert votes.times is not None and votes.time_cells is not None
    places = np.flatnonzero(inside)
    ends = places[[votes.times[places].argmin(), votes.times[places].argmax()]]
    start, end = votes.time_cells.iloc[ends].tolist()
    return Stretch(start, end, len(places), within, elsewhere)
