"""Evidence from the caller's own model: its out-of-sample probabilities."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.interface import Context, CrossFitted, Rows


def gather_supplied(rows: Rows, _: Context) -> CrossFitted | None:
    if (proba := rows.proba) is None:
        return None
    # Two channels let the pool choose how far to believe a probability near zero.
    floors = np.multiply.outer([tuning.FLOOR, tuning.REGRESSION_FLOOR], rows.prior)[:, None]
    return CrossFitted([(lambda positions: proba[positions] + floors, None)])
