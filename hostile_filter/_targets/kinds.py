"""The kinds of target, and which of them a caller's `y` is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice, counted, listed, quoted
from hostile_filter._tables.containers import as_pandas
from hostile_filter._targets.classes import MANY_VALUES, MAX_CLASSES, Classes, one_column
from hostile_filter._targets.grades import Grades
from hostile_filter._targets.labelling import Labelling
from hostile_filter._targets.labels import Labels
from hostile_filter._targets.number_spellings import are_continuous
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tag_shapes import are_tags, as_list
from hostile_filter._targets.tags import Tags
from hostile_filter._targets.values import Values

# These often part the tags in a cell of text.
SEPARATORS = "#|;,+"
TargetType = Literal["auto", "classes", "ordered", "continuous", "tags", "votes"]
TARGET_TYPES = get_args(TargetType)


def read_labels(
    y: Any, allow_unlabelled: bool = False, target_type: str = "classes",
    labelling: Labelling | None = None, like: Labels | None = None,
) -> Labels:  # fmt: skip
    """A batch's labels are read `like` those of its reference."""
    if isinstance(y, Labels):
        return y
    if y is None:
        raise DataError("This requires y to be passed, but the target y is None.")
    check_target_type(target_type)
    labelling, y = labelling or Labelling(), as_pandas(y)
    labels: Labels
    if target_type == "votes":
        labels = labelling.of_columns(y, Classes.read)
    elif isinstance(like, Values):
        labels = like.read_further(y)
    elif not like and (target_type == "tags" or (target_type == "auto" and are_tags(y))):
        labels = Tags.read(y)
    elif not like and _are_numbers(y, target_type):
        labels = Numbers.read(one_column(y))
    else:
        labels = Classes.read(y)
    if not allow_unlabelled and len(missing := np.flatnonzero(labels.codes < 0)):
        raise DataError(
            f"The target '{labels.name}' is missing (NaN) in {counted(len(missing), 'row')}, at "
            f"positions {listed(missing.tolist(), 5)} (counting from 0). Drop those rows or label "
            "them."
        )
    labels = labels if labels.items else labelling.of_rows(labels)
    return as_reference(labels, like) if like else as_asked(labels, target_type, declared_order(y))


def check_target_type(target_type: str) -> None:
    if target_type not in TARGET_TYPES:
        raise ValueError(f"target_type must be one of {quoted(TARGET_TYPES)}, not {target_type!r}.")


def declared_order(y: Any) -> Sequence[Any]:
    kinds = y.dtypes.tolist() if isinstance(y, pd.DataFrame) else [getattr(y, "dtype", None)]
    kind = kinds[0] if len(kinds) == 1 else None
    return (
        kind.categories.tolist() if isinstance(kind, pd.CategoricalDtype) and kind.ordered else ()
    )


def as_asked(labels: Labels, target_type: str, order: Sequence[Any] = ()) -> Labels:
    """Put grades in their order. Where the kind was guessed and may be wrong, say so."""
    if isinstance(labels, Tags):
        return labels
    if isinstance(labels, Numbers):
        n_values = len(pd.unique(labels.values[:10_000]))
        in_doubt = n_values <= len(labels.values[:10_000]) / 10
        advice = "is read as numbers. If they are grades, add --target-type ordered"
    elif target_type == "ordered" or (len(order) and target_type != "classes"):
        return Grades.of(labels, order)
    elif any(isinstance(e, str) and len(as_list(e) or ()) > 1 for e in labels.classes[:100]):
        in_doubt, advice = True, "holds lists. If they are tags, add --target-type tags"
    elif separator := _likely_separator(labels.classes):
        in_doubt = True
        advice = (
            f"has labels that join others with '{separator}', and each is read as a class. If they "
            f"are tags, add --tag-separator '{separator}'; to confirm, --target-type classes"
        )
    else:
        in_doubt = labels.classes.dtype.kind in "iuf" and len(labels.classes) > MANY_VALUES
        advice = (
            f"has {len(labels.classes):,} whole numbers, and each is read as a class. If they are "
            "amounts, add --target-type continuous; if grades, ordered; to confirm, classes"
        )
    notice = Notice("target-type", f"The target '{labels.name}' {advice} (target_type= in Python).")
    return replace(
        labels, notices=(notice,) * (in_doubt and target_type == "auto") + labels.notices
    )


def as_reference(labels: Labels, like: Labels) -> Labels:
    """Give a batch's labels the classes of its reference, and their order."""
    if not labels.has_classes:
        return labels
    labels = labels.among(like.classes)
    return Grades(**vars(labels), places=like.places) if isinstance(like, Grades) else labels


def _likely_separator(classes: np.ndarray) -> str | None:
    """Tags show as parts that come in several labels, or as a label of their own too."""
    names = [name for name in classes[: 2 * MAX_CLASSES].tolist() if isinstance(name, str)]
    for separator in SEPARATORS:
        joined = [name.split(separator) for name in names if separator in name]
        times = Counter(part.strip() for name in names for part in set(name.split(separator)))
        shared = [all(times[part.strip()] > 1 for part in parts) for parts in joined]
        if len(names) > len(joined) and 2 * sum(shared) > len(joined):
            return separator
    return None


def _are_numbers(y: Any, target_type: str) -> bool:
    if target_type != "auto":
        return target_type == "continuous"
    return not isinstance(y, dict) and are_continuous(one_column(y))
