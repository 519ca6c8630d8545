"""Small helpers for arrays, which several layers share."""

from typing import Any

import numpy as np

# The cells of a block that should stay in the processor's cache, and of one that is only copied.
CACHED_CELLS, COPIED_CELLS = 60_000, 4_000_000


def generator(random_state: Any) -> np.random.Generator:
    """As in scikit-learn, None draws on NumPy's global state."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = (random_state or np.random).randint(2**31 - 1)
    return np.random.default_rng(random_state)


def slices(total: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def rows_by_code(codes: np.ndarray, n_codes: int = 0) -> list[np.ndarray]:
    """Return the positions of each code, in order.

    >>> [rows.tolist() for rows in rows_by_code(np.array([2, 0, 2]), 4)]
    [[1], [], [0, 2], []]
    """
    sizes = np.bincount(codes, minlength=n_codes)
    return np.split(np.argsort(codes, kind="stable"), sizes.cumsum()[:-1])


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Cut rows of so many cells into blocks that stay in the cache, but are worth a call."""
    return slices(n_rows, max(CACHED_CELLS // width, 500))


def surely_more_values(values: np.ndarray, count: int) -> bool:
    """Say whether the first few cells alone hold more than `count` values, NaN aside."""
    return len({value for value in values[: 2 * count + 2].tolist() if value == value}) > count


def softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise along the first axis."""
    weights = np.ascontiguousarray(logits)
    weights = np.exp(np.maximum(weights - weights.max(axis=0), -60))
    return weights / weights.sum(axis=0)


def row_sums(rows: np.ndarray) -> np.ndarray:
    """Sum along the last axis through BLAS, which is far faster than NumPy on a short one."""
    return np.asarray(rows @ np.ones(rows.shape[-1], rows.dtype))


def by_bayes(proba: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """Return the posterior. All three are [row, class]."""
    joint = np.multiply(proba, likelihood, dtype=float)
    return joint / row_sums(joint)[:, None]


def bounded(values: np.ndarray) -> np.ndarray:
    """Some programs write the largest float for "no value". Its square would overflow."""
    return values.clip(-1e30, 1e30)
