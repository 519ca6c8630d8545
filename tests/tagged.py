"""A small table of tickets, each with a few tags."""

import numpy as np
import pandas as pd

TAGS = ["billing", "bug", "mobile", "urgent"]


def tickets(n_rows=400, seed=0, gap=6):
    """Return the features and the true tags. Each tag shows in a column of its own."""
    rng = np.random.default_rng(seed)
    truth = pd.DataFrame(rng.random((n_rows, 4)) < [0.4, 0.35, 0.3, 0.25], columns=TAGS)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)) + gap * truth.to_numpy(), columns=list("abcd"))
    return X.round(3), truth


def spoilt(truth, left_out=0.1, added=0.02, seed=1):
    chance = np.random.default_rng(seed).random(truth.shape)
    return truth ^ (chance < np.where(truth, left_out, added))


def as_lists(marks):
    return [[tag for tag in marks if row[tag]] for _, row in marks.iterrows()]
