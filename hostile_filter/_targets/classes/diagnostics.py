"""The diagnostics of classes: those that mean no label, cannot be judged, or are rare."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._data.containers import text_of
from hostile_filter._diagnostics.diagnostic import Diagnostic
from hostile_filter._diagnostics.rare_but_true import Exceptional
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, counted, quoted
from hostile_filter._model.fit import Fit

PLACEHOLDER_NAMES = frozenset(
    "-1 -9 -99 -100 -999 99 999 - none unknown unlabelled unlabeled tbd todo".split()
)


def placeholder_class(scored: Fit) -> Diagnostic | None:
    """Find a class that means "no label".

    Its name is not enough, since -1 is often a class. It must also have no region of its own.
    """
    labels, separability = scored.table.labels, scored.model.separability
    if len(labels.classes) < 3 or scored.reference or not (separability >= 0.5).any():
        return None
    for code, name in enumerate(map(text_of, labels.classes)):
        if name.lower() not in PLACEHOLDER_NAMES:
            continue
        in_class = labels.codes == code
        if np.mean(scored.shares[in_class, code]) < 2 * np.mean(scored.shares[~in_class, code]):
            text = (
                f"The rows of class '{name}' lie among all the other classes, and are not flagged. "
                f"If '{name}' means no label, add --unlabelled {name} (in Python, make it missing)."
            )
            return Diagnostic([Notice("placeholder-class", text)], classes=[code])
    return None


def unjudged_classes(scored: Fit, sample: np.ndarray) -> Diagnostic | None:
    """Find the classes that the features cannot tell apart, and the fair `sample` barely covers.

    If the features can tell no class apart, the range of the noise rate reports that instead.
    """
    labels, is_weak = scored.table.labels, scored.model.separability < 0.5
    if is_weak.all():
        return None
    is_weak &= labels.at(sample).sizes < tuning.MIN_CHECKED_IN_CLASS
    text = (
        f"The class {quoted(labels.classes[is_weak])} is too rare, or too like the other classes, "
        "for the features to show which of its labels are wrong. Its rows are kept."
    )
    notice = Notice("cannot-tell-class", text)
    return Diagnostic([notice], classes=np.flatnonzero(is_weak).tolist()) if is_weak.any() else None


def rare_classes(scored: Fit, is_suspect: np.ndarray) -> Iterator[Exceptional]:
    """Noise that fills a rare class would also leave wrong labels in the others."""
    labels, rows = scored.table.labels, scored.table.originals
    codes, runners_up = labels.codes[rows], scored.scores.runner_up[rows]
    sizes, n_classes = scored.training.labels.sizes, len(labels.classes)
    n_suspects = np.bincount(codes, is_suspect[rows], n_classes)
    is_much_smaller = sizes[codes] <= sizes[runners_up] / 2
    is_rare = np.bincount(codes, is_suspect[rows] & is_much_smaller, n_classes) > n_suspects / 2
    is_rare &= sizes <= tuning.RARE_CLASS * (sizes.sum() - sizes)
    # At an even rate of noise, each label would get suspects in proportion to the other rows.
    true_sizes = np.bincount(np.where(is_suspect[rows], runners_up, codes), None, n_classes)
    exposure = len(rows) - true_sizes
    if scored.reference:  # It shows how many of a class's true rows look like another class.
        usual, seen = (_hostile_shares(fit, n_classes) for fit in (scored.reference, scored))
        is_rare &= usual >= tuning.BORNE_OUT * seen
    distinct_suspects = rows[is_suspect[rows]]
    for code in np.flatnonzero(is_rare).tolist():
        suspects = np.flatnonzero(is_suspect & (labels.codes == code))
        if len(suspects) < 2 or _is_borne_out(scored, distinct_suspects, code, exposure):
            continue
        text = (
            f"{len(suspects):,} of the {counted(labels.sizes[code], 'row')} of the rare class "
            f"'{labels.classes[code]}' look like another class, but the other labels show too few "
            "errors to bear that out."
        )
        yield Exceptional(
            [Notice("rare-class", text)], covers=partial(_in_class, code), suspects=suspects
        )


def _is_borne_out(scored: Fit, suspects: np.ndarray, code: int, exposure: np.ndarray) -> bool:
    """Say whether the other labels show errors at the rate that this class's suspects imply."""
    in_class = scored.table.labels.codes[suspects] == code
    probability = scored.scores.error_probability[suspects]
    # The class's suspects can convince the model of noise, and then rows at any border look a
    # little wrong. Those must not vouch for them in turn, so only errors as clear as theirs count.
    is_evidence = probability >= probability[in_class].min()
    # An error that hides a row of a rare class is never that clear, since the class is unlikely.
    is_evidence |= scored.scores.runner_up[suspects] == code
    rate = in_class.sum() / max(exposure[code], 1)
    rate_elsewhere = (is_evidence & ~in_class).sum() / max(exposure.sum() - exposure[code], 1)
    return bool(rate_elsewhere >= tuning.BORNE_OUT * rate)


def _hostile_shares(scored: Fit, n_classes: int) -> np.ndarray:
    codes, is_hostile = scored.table.labels.codes, scored.scores.hostility >= 0.5
    return np.bincount(codes, is_hostile, n_classes) / np.bincount(codes, None, n_classes).clip(1)


def _in_class(code: int, table: Table) -> np.ndarray:
    return np.asarray(table.labels.codes == code)
