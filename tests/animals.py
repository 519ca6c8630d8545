"""Three classes that lie well apart, for references and their batches."""

import numpy as np
import pandas as pd

NAMES = np.array(["cat", "dog", "fox"])


def animals(n, seed, noise=0.0):
    rng = np.random.default_rng(seed)
    truth, wrong = rng.integers(3, size=n), np.arange(n) < noise * n
    X = pd.DataFrame(rng.normal(size=(n, 3)) + 6 * np.eye(3)[truth], columns=["a", "b", "c"])
    return X.round(4), pd.Series(NAMES[(truth + wrong * rng.integers(1, 3, n)) % 3], name="kind")
