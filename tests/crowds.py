"""Small tables of votes."""

import numpy as np
import pandas as pd

CLASSES = np.array(["cat", "dog", "fox"])


def items(count=200, gap=3.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=count)
    points = (rng.normal(size=(count, 3)) + gap * np.eye(3)[truth]).round(3)
    return pd.DataFrame(points, columns=["a", "b", "c"]), truth


def noisy(truth, rate, seed):
    rng = np.random.default_rng([seed, 1])
    return np.where(
        rng.random(len(truth)) < rate, (truth + rng.integers(1, 3, len(truth))) % 3, truth
    )


def columns(truth, **rates):
    """Return a column of votes for each annotator, who is wrong at the given rate."""
    each = enumerate(rates.items())
    return pd.DataFrame({name: CLASSES[noisy(truth, rate, seed)] for seed, (name, rate) in each})


def rows(X, wide):
    """Return a row for each vote, with the columns `item`, `who` and `label` beside those of X."""
    votes = wide.rename_axis("item").reset_index().melt("item", var_name="who", value_name="label")
    votes = votes.dropna().sample(frac=1, random_state=0, ignore_index=True)
    return votes.join(X, on="item").assign(item=lambda frame: "i" + frame["item"].astype(str))


def of_items(values, names):
    return np.asarray(values)[[int(name[1:]) for name in names]]
