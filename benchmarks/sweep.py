"""Noise from none to 45%: does the range follow it?"""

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
    low, high = scores.noise_range
    return [
        {
            "noise": f"{noise}, {rate:.0%}",
            "true rate": actual,
            "low": low,
            "high": high,
            "range holds": float(low <= actual <= high),
            "narrow": float(scores.can_tell),
        }
    ]


def main() -> None:
    results = gather(one_case, tables.NOISE, NOISES, RATES)
    show("Means over the tables", results.groupby("noise", sort=False).mean())
