"""The kinds of target, and which of them a caller's `y` is."""

from typing import Any

import numpy as np

from hostile_filter._messages import DataError, counted, listed
from hostile_filter._targets.classes import Classes
from hostile_filter._targets.labels import Labels

# The first kind that can read `y` takes it. Classes take anything, and so come last.
KINDS: list[type[Labels]] = [Classes]


def read_labels(y: Any, allow_unlabelled: bool = False) -> Labels:
    if isinstance(y, Labels):
        return y
    if y is None:
        raise DataError("This requires y to be passed, but the target y is None.")
    labels = next(filter(None, (kind.read(y) for kind in KINDS)))
    if not allow_unlabelled and len(missing := np.flatnonzero(labels.codes < 0)):
        raise DataError(
            f"The target '{labels.name}' is missing (NaN) in {counted(len(missing), 'row')}, at "
            f"positions {listed(missing.tolist(), 5)} (counting from 0). Drop those rows or label "
            "them."
        )
    return labels
