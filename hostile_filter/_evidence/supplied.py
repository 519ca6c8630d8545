"""Evidence from the caller's own model: its out-of-sample probabilities."""

from hostile_filter._evidence.interface import Context, Rows, StoredEvidence

# Two channels let the pool choose how far to believe a probability near zero.
FLOORS = (0.001, 0.1)


def gather_supplied(rows: Rows, _: Context) -> StoredEvidence | None:
    if rows.proba is None:
        return None
    return StoredEvidence.of(*(rows.proba + floor * rows.prior for floor in FLOORS))
