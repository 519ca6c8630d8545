"""Small tables whose target is a number."""

import numpy as np
import pandas as pd


def houses(count=400, seed=0, noise=0.08):
    """Return the features, and prices in whole units."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": rng.lognormal(4.5, 0.5, count).round(1),
            "age": rng.integers(0, 80, count),
            "town": rng.choice(["north", "south", "east"], count),
        }
    )
    level = X["area"] * np.exp(-X["age"] / 150) * np.where(X["town"] == "south", 3_000, 2_000)
    return X, (level * rng.lognormal(0, noise, count)).round(-2).rename("price")


def graded(count=500, n_grades=5, seed=0, noise=0.25):
    X, prices = houses(count, seed, noise)
    return X, pd.qcut(prices, n_grades, labels=False).rename("grade") + 1
