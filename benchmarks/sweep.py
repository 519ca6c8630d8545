"""Noise from none to 45%: is a dirty table ever called clean?"""

import warnings

import numpy as np

from benchmarks import tables
from benchmarks.printing import gather, show
from hostile_filter import score_labels

RATES = (0, 0.1, 0.2, 0.3, 0.4, 0.45)
NOISES = {"uniform": tables.flip_uniformly, "pair": tables.flip_in_pairs}


def one_case(table: str, noise: str, rate: float) -> list[dict]:
    warnings.simplefilter("ignore")
    X, _, truth, *_ = tables.noisy_case(table, "clean", 1)
    given = NOISES[noise](truth, np.random.default_rng(1), rate)
    scores, actual = score_labels(X, given), (given != truth).mean()
    hidden = actual >= 0.1 and scores.can_tell and scores.noise_rate < actual / 3
    return [
        {
            "noise": f"{noise}, {rate:.0%}",
            "true rate": actual,
            "cannot tell": float(not scores.can_tell),
            "error where it can": abs(scores.noise_rate - actual) if scores.can_tell else np.nan,
            "called clean": float(hidden),
        }
    ]


def main() -> None:
    results = gather(one_case, tables.NOISE, NOISES, RATES)
    show("Shares of the runs", results.groupby("noise", sort=False).mean())
