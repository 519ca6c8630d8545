"""The kinds of target, and which of them a caller's `y` is."""

from typing import Any, Literal, get_args

import numpy as np

from hostile_filter._messages import DataError, counted, listed, quoted
from hostile_filter._targets.classes import Classes
from hostile_filter._targets.labelling import Labelling
from hostile_filter._targets.labels import Labels

# The first kind that can read `y` takes it. Classes take anything, and so come last.
KINDS: list[type[Labels]] = [Classes]
TargetType = Literal["auto", "classes", "votes"]
TARGET_TYPES = get_args(TargetType)


def read_labels(
    y: Any, allow_unlabelled: bool = False, target_type: str = "auto",
    labelling: Labelling | None = None,
) -> Labels:  # fmt: skip
    if isinstance(y, Labels):
        return y
    if y is None:
        raise DataError("This requires y to be passed, but the target y is None.")
    check_target_type(target_type)
    labelling = labelling or Labelling()
    if target_type == "votes":
        labels = labelling.of_columns(y, Classes.read)
    else:
        labels = next(filter(None, (kind.read(y) for kind in KINDS)))
    if not allow_unlabelled and len(missing := np.flatnonzero(labels.codes < 0)):
        raise DataError(
            f"The target '{labels.name}' is missing (NaN) in {counted(len(missing), 'row')}, at "
            f"positions {listed(missing.tolist(), 5)} (counting from 0). Drop those rows or label "
            "them."
        )
    return labels if labels.items else labelling.of_rows(labels)


def check_target_type(target_type: str) -> None:
    if target_type not in TARGET_TYPES:
        raise ValueError(f"target_type must be one of {quoted(TARGET_TYPES)}, not {target_type!r}.")
