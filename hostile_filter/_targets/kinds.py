"""The kinds of target, and which of them a caller's `y` is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice, counted, listed, quoted
from hostile_filter._tables.containers import as_pandas, is_declared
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
# For callers that take nothing but classes, where the user has not said that the labels are such.
PRESUMED_CLASSES = "presumed classes"


def read_labels(
    y: Any, allow_unlabelled: bool = False, target_type: str = PRESUMED_CLASSES,
    labelling: Labelling | None = None, like: Labels | None = None,
) -> Labels:  # fmt: skip
    """A batch's labels are read `like` those of its reference."""
    if isinstance(y, Labels):
        return y
    if y is None:
        raise DataError("This requires y to be passed, but the target y is None.")
    if target_type != PRESUMED_CLASSES:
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
    if like:
        return as_reference(labels, like)
    # Lists and a matrix of marks are tags by their shape, as they are in scikit-learn.
    is_stated = isinstance(labels, Tags) or _lists_categories(y)
    return as_asked(labels, target_type, declared_order(y), is_stated)


def check_target_type(target_type: str) -> None:
    if target_type not in TARGET_TYPES:
        raise ValueError(f"target_type must be one of {quoted(TARGET_TYPES)}, not {target_type!r}.")


def declared_order(y: Any) -> Sequence[Any]:
    kinds = y.dtypes.tolist() if isinstance(y, pd.DataFrame) else [getattr(y, "dtype", None)]
    kind = kinds[0] if len(kinds) == 1 else None
    return (
        kind.categories.tolist() if isinstance(kind, pd.CategoricalDtype) and kind.ordered else ()
    )


def _lists_categories(y: Any) -> bool:
    column = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y
    return hasattr(column, "dtype") and is_declared(column)


def as_asked(labels: Labels, target_type: str, order: Sequence[Any], is_stated: bool) -> Labels:
    """Put grades in their order, and mark and announce a kind that was guessed.

    The kind `is_stated` if something other than `target_type` settles it, such as a dtype.
    """
    has_order = len(order) and target_type not in ("classes", PRESUMED_CLASSES)
    if labels.has_classes and (target_type == "ordered" or has_order):
        return Grades.of(labels, order)
    if is_stated or target_type not in ("auto", PRESUMED_CLASSES):
        return labels
    labels = replace(labels, is_guessed=True)
    return _announced(labels) if target_type == "auto" else labels


def _announced(labels: Labels) -> Labels:
    """Say how a guessed target is read, unless it is plainly classes."""
    if isinstance(labels, Tags):
        advice = (
            "is read as tags, and an empty list as a row that nobody has labelled yet. If an empty "
            "list means that no tag applies, or to confirm, add --target-type tags"
        )
    elif isinstance(labels, Numbers):
        advice = (
            "is read as amounts. If it holds codes, add --target-type classes; if grades, ordered; "
            "to confirm, continuous"
        )
    elif any(isinstance(e, str) and len(as_list(e) or ()) > 1 for e in labels.classes[:100]):
        advice = "holds lists. If they are tags, add --target-type tags"
    elif separator := _likely_separator(labels.classes):
        advice = (
            f"has labels that join others with '{separator}', and each is read as a class. If they "
            f"are tags, add --tag-separator '{separator}'; to confirm, --target-type classes"
        )
    elif labels.classes.dtype.kind in "iuf" and len(labels.classes) > MANY_VALUES:
        advice = (
            f"has {len(labels.classes):,} whole numbers, and each is read as a class. If they are "
            "amounts, add --target-type continuous; if grades, ordered; to confirm, classes"
        )
    else:
        return labels
    notice = Notice("target-type", f"The target '{labels.name}' {advice} (target_type= in Python).")
    return replace(labels, notices=(notice, *labels.notices))


def as_reference(labels: Labels, like: Labels) -> Labels:
    """Give a batch's labels the classes of its reference, and their order."""
    if not labels.has_classes:
        return _announced(replace(labels, is_guessed=True)) if like.is_guessed else labels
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
