"""Rows that look wrong, and may be rare but true. They are kept until a few are checked.

Removing suspects assumes that errors are scattered. That is unproven where they gather in a
subgroup or among missing cells, where the other labels show less noise, or where all votes agree.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._diagnostics.diagnostic import Diagnostic
from hostile_filter._diagnostics.leakage import Blind, with_every_class
from hostile_filter._diagnostics.patterns import Subgroup, Suspects, misleading_gaps, subgroups
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, counted, quoted
from hostile_filter._model.fit import Fit
from hostile_filter._model.scores import Scores
from hostile_filter._model.scoring import fit_table
from hostile_filter._model.settings import Settings
from hostile_filter._targets.protocol import UNCHECKED, Feature

PATTERN_FIELDS = ["rule", "rows", "suspects"]
KEPT = "They are kept. Check three of them to settle the rest."


@dataclass(frozen=True)
class Pattern:
    rule: str
    rows: int
    suspects: int


@dataclass(frozen=True, kw_only=True)
class Exceptional(Diagnostic):
    """A set of rows, which `covers` marks in this table or in further rows of it."""

    covers: Callable[[Table], np.ndarray]
    suspects: np.ndarray
    pattern: Pattern | None = None
    # The probability that its suspects are wrong, once checks or a reference have shown that.
    settled: float | None = None
    # Whether the model's own probabilities hold after all, as they do beside a fair sample.
    is_released: bool = False

    @property
    def is_withheld(self) -> bool:
        return not self.is_released and (self.settled or 0) < 0.5


def exceptions(
    scored: Fit, blind: Blind | None, sample: np.ndarray, settings: Settings
) -> list[Exceptional]:
    """`scored` is not yet calibrated. `sample` holds the rows of a fair sample, if there is one."""
    table, found = scored.table, list(_patterns(scored, blind))
    found += _beside_patterns(scored, found.copy(), settings)
    found += _incomplete(scored, ~_covered(found, table))
    found += scored.exceptions(scored.is_suspect & ~_covered(found, table))
    judged = settings.judged and scored.heeds_judged
    return [_after_checks(exception, table, sample, judged) for exception in found]


def exceptional_among(diagnostics: Sequence[Diagnostic]) -> list[Exceptional]:
    return [found for found in diagnostics if isinstance(found, Exceptional)]


def withheld_rows(diagnostics: Sequence[Diagnostic], table: Table) -> np.ndarray:
    return _covered([found for found in exceptional_among(diagnostics) if found.is_withheld], table)


def _covered(found: list[Exceptional], table: Table) -> np.ndarray:
    marked = np.zeros(len(table.rows), bool)
    for exception in found:
        marked |= exception.covers(table)
    return marked


def patterns_of(diagnostics: Sequence[Diagnostic]) -> list[Pattern]:
    return [found.pattern for found in exceptional_among(diagnostics) if found.pattern]


def with_settled(scores: Scores, diagnostics: Sequence[Diagnostic]) -> Scores:
    """Give the suspects of each settled set the error probability that was found for it."""
    for found in exceptional_among(diagnostics):
        if found.settled is not None:
            scores = scores.settled(found.suspects[~scores.checked[found.suspects]], found.settled)
    return scores


def _after_checks(
    found: Exceptional, table: Table, sample: np.ndarray, judged: bool
) -> Exceptional:
    if found.settled is not None:
        return found
    rows, labels = np.intersect1d(found.suspects, table.originals), table.labels
    answers = labels.answers[rows]
    n_right = int((answers == labels.codes[rows]).sum())
    n_wrong = int((answers != UNCHECKED).sum()) - n_right
    if abs(n_wrong - n_right) >= tuning.SETTLING_CHECKS:
        outcome = "wrong, so the others are flagged" if n_wrong > n_right else "right, so all stay"
        ending = f"Of {n_wrong + n_right:,} checked, {max(n_wrong, n_right):,} were {outcome} too."
        found = replace(found, settled=(n_wrong + 0.5) / (n_wrong + n_right + 1))
    elif judged or found.covers(table)[sample].sum() >= tuning.MIN_CHECKED_IN_CLASS:
        found, ending = replace(found, is_released=True), ""
        if not found.pattern:
            return replace(found, notices=[])
    else:
        ending = KEPT
    return replace(
        found,
        notices=[Notice(notice.code, f"{notice} {ending}".strip()) for notice in found.notices],
    )


def _patterns(scored: Fit, blind: Blind | None) -> Iterator[Exceptional]:
    table, is_suspect = scored.table, scored.is_suspect
    covered = np.zeros(len(table.rows), bool)
    for subgroup in _subgroups(scored.reference) if scored.reference else ():
        if (subgroup.covers(table) & is_suspect).any():
            ending = "The reference has such rows too, so they are kept."
            yield replace(_pattern(subgroup, scored, is_suspect, ending), settled=0.0)
            covered |= subgroup.covers(table)
    # A model that has learnt a systematic mistake from its column sees little wrong there.
    if blind:
        rows = table.originals[blind.rows]
        is_suspect = is_suspect.copy()
        is_suspect[rows] |= blind.scored.is_suspect
        unseen = replace(
            table, columns=[column for column in table.columns if column.name in blind.names]
        )
        for subgroup in subgroups(unseen, _suspects(blind.scored, rows, slice(None))):
            inside = subgroup.covers(table)
            # If nearly all of its sampled rows are suspect, so are the others.
            if is_suspect[rows[inside[rows]]].mean() >= tuning.NEARLY_ALL:
                is_suspect |= inside
            yield _pattern(subgroup, scored, is_suspect)
            covered |= inside
    for subgroup in _subgroups(scored, ~covered):
        yield _pattern(subgroup, scored, scored.is_suspect & ~covered)


def _subgroups(scored: Fit, among: np.ndarray | None = None) -> Iterator[Subgroup]:
    rows = scored.table.originals
    rows = rows if among is None else rows[among[rows]]
    return subgroups(scored.table, _suspects(scored, rows, rows))


def _suspects(scored: Fit, rows: np.ndarray, places: np.ndarray | slice) -> Suspects:
    """The `rows` of the table that is searched are at these `places` among the scored ones."""
    scores, is_suspect = scored.scores, scored.is_suspect
    strata = np.where(is_suspect, scores.runner_up, scores.codes)
    if Feature.CLASSES not in scored.table.labels.supports:
        strata = np.zeros_like(strata)
    return Suspects(rows, is_suspect[places], strata[places], scored.evidence.rows.redundancy)


def _pattern(
    subgroup: Subgroup, scored: Fit, is_suspect: np.ndarray, ending: str = ""
) -> Exceptional:
    inside = subgroup.covers(scored.table)
    suspects, n_rows = np.flatnonzero(inside & is_suspect), int(inside.sum())
    share = "All" if len(suspects) == n_rows else f"{len(suspects):,} of the"
    ending = ending or "That is a true exception or one systematic mistake."
    text = (
        f"{share} {counted(n_rows, 'row')} with {subgroup.interval.rule} "
        f"{scored.what_stands_out(suspects)}. {ending}"
    )
    pattern = Pattern(subgroup.interval.rule, n_rows, len(suspects))
    return Exceptional(
        [Notice("pattern", text)], covers=subgroup.covers, suspects=suspects, pattern=pattern
    )


def _beside_patterns(
    scored: Fit, patterns: list[Exceptional], settings: Settings
) -> Iterator[Exceptional]:
    """A pattern's rows can convince the model that the table has noise, and then mere overlap looks
    like errors. So the other rows must show that noise by themselves."""
    if not patterns or scored.reference:
        return
    covers, originals = partial(_outside, patterns), scored.table.originals
    outside = covers(scored.table)
    if not len(suspects := np.flatnonzero(scored.is_suspect & outside)):
        return
    sample = scored.evidence.sample
    rows, others = with_every_class(scored, sample[outside[originals[sample]]])
    share_alone = fit_table(others, replace(settings, layer="auto")).is_suspect.mean()
    if share_alone < tuning.BORNE_OUT * scored.is_suspect[originals[rows]].mean():
        text = (
            f"{counted(len(suspects), 'other row')} looked wrong, but not when the table was "
            "scored again without that subgroup."
        )
        yield Exceptional([Notice("pattern", text)], covers=covers, suspects=suspects)


def _outside(patterns: list[Exceptional], table: Table) -> np.ndarray:
    return ~_covered(patterns, table)


def _incomplete(scored: Fit, among: np.ndarray) -> Iterator[Exceptional]:
    rows = scored.table.originals[among[scored.table.originals]]
    if len(rows) and (names := misleading_gaps(scored.table, _suspects(scored, rows, rows))):
        covers = partial(_lacks_any, names)
        suspects = np.flatnonzero(scored.is_suspect & among & covers(scored.table))
        text = (
            f"{len(suspects):,} rows may look wrong only because they have a missing cell in "
            f"{quoted(names)}."
        )
        yield Exceptional([Notice("missing-cells", text)], covers=covers, suspects=suspects)


def _lacks_any(names: list[Hashable], table: Table) -> np.ndarray:
    return np.any([column.is_missing for column in table.columns if column.name in names], axis=0)
