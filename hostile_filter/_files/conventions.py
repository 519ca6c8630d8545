"""What labelling tools mean by their own fields, where the shape of an export cannot tell."""

from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from hostile_filter._data.parsing import folded
from hostile_filter._files.source import key


class Status(NamedTuple):
    """A field that says whether the label beside it counts."""

    field: str
    counts: tuple[object, ...]
    is_void: tuple[object, ...]


# Inside an annotation, which is one element of a record's list.
OF_ANNOTATIONS = (
    Status("was_cancelled", (False,), (True,)),  # Label Studio
    Status("status", ("submitted",), ("draft", "discarded")),  # Argilla
)
# A column of the table, in lower case. It is taken for the tool's if most of its cells hold these.
OF_ROWS = (
    Status("answer", ("accept",), ("reject", "ignore")),  # Prodigy
    Status("AssignmentStatus", ("submitted", "approved"), ("rejected",)),  # Mechanical Turk
)
# By the field that holds the labels: the fields that hold the thing that was labelled. In a record
# that has the first of them, all other fields are the tool's own bookkeeping.
CONTENT = {
    "annotations": ("data", "meta"),  # Label Studio
    "responses": ("fields", "metadata", "vectors"),  # Argilla
}
# By the list that holds the votes: the list from which the tool imports a model's suggestions, and
# the members that mark one as ours.
SUGGESTIONS = {"annotations": ("predictions", {"model_version": "hostile-filter"})}  # Label Studio


def is_void(annotation: Any) -> bool:
    return type(annotation) is dict and any(
        annotation.get(status.field) in status.is_void for status in OF_ANNOTATIONS
    )


class StatusColumn(NamedTuple):
    """Masks of the rows whose label does not count, and of those with an unknown status."""

    is_void: pd.Series
    is_unknown: pd.Series


def status_columns(frame: pd.DataFrame) -> dict[str, StatusColumn]:
    """Find the tools' status columns, in any letter case and spacing."""
    found = {}
    for status, name in product(OF_ROWS, frame.columns):
        if key(name) == key(status.field):
            cells = folded(frame[name]).mask(frame[name].isna(), "")
            is_known = cells.isin(status.counts + status.is_void)
            is_unknown = ~is_known & (cells != "")
            if is_known.sum() > is_unknown.sum():
                found[name] = StatusColumn(cells.isin(status.is_void), is_unknown)
    return found
