"""Rows that look wrong, and may be rare but true. They are withheld until checks settle them.

Suspects are removed as scattered errors. That is not shown where they gather in a subgroup or among
missing cells, where nothing else bears out so much noise, or where all who voted agree.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, counted, quoted
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scores import Scores
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._targets.slips import slip_in_words
from hostile_filter._trust.doubt import Doubt
from hostile_filter._trust.leakage import Blind
from hostile_filter._trust.patterns import Subgroup, Suspects, misleading_gaps, subgroups

PATTERN_FIELDS = ["rule", "rows", "suspects"]
KEPT = "They are kept. Check three of them to settle the rest."


@dataclass(frozen=True)
class Pattern:
    rule: str
    rows: int
    suspects: int


@dataclass(frozen=True, kw_only=True)
class Exceptional(Doubt):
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
    scored: ModelledTable, blind: Blind | None, sample: np.ndarray, judged: bool
) -> list[Exceptional]:
    """`scored` has not yet learnt from any checks. `sample` holds the rows of a fair one."""
    found = list(_patterns(scored, blind))
    found += _incomplete(scored, ~_covered(found, scored.table))
    is_suspect = scored.is_suspect & ~_covered(found, scored.table)
    if isinstance(scored, VotedTable):
        found += _unanimous(scored, is_suspect)
    if isinstance(scored, NumberTable):
        found += _zeros(scored, is_suspect)
    elif scored.table.labels.has_classes and not scored.has_several_votes:
        found += _rare_classes(scored, is_suspect)
    return [_after_checks(each, scored.table, sample, judged) for each in found]


def withheld_rows(doubts: Sequence[Doubt], table: Table) -> np.ndarray:
    return _covered([e for e in doubts if isinstance(e, Exceptional) and e.is_withheld], table)


def _covered(found: list[Exceptional], table: Table) -> np.ndarray:
    marked = np.zeros(len(table.rows), bool)
    for each in found:
        marked |= each.covers(table)
    return marked


def patterns_of(doubts: list[Doubt]) -> list[Pattern]:
    return [each.pattern for each in doubts if isinstance(each, Exceptional) and each.pattern]


def with_settled(scores: Scores, found: list[Exceptional]) -> Scores:
    for each in found:
        if each.settled is not None:
            scores = scores.settled(each.suspects[~scores.checked[each.suspects]], each.settled)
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
    return replace(found, notices=[Notice(e.code, f"{e} {ending}".strip()) for e in found.notices])


def _patterns(scored: ModelledTable, blind: Blind | None) -> Iterator[Exceptional]:
    table, is_suspect = scored.table, scored.is_suspect
    covered = np.zeros(len(table.rows), bool)
    for each in _subgroups(scored.reference) if scored.reference else ():
        if (each.covers(table) & is_suspect).any():
            ending = "The reference has such rows too, so they are kept."
            yield replace(_pattern(each, scored, is_suspect, ending), settled=0.0)
            covered |= each.covers(table)
    # A model that has learnt a systematic mistake from its column sees little wrong there.
    if blind:
        rows = table.originals[blind.rows]
        is_suspect = is_suspect.copy()
        is_suspect[rows] |= blind.scored.is_suspect
        unseen = replace(table, columns=[e for e in table.columns if e.name in blind.names])
        for each in subgroups(unseen, _suspects(blind.scored, rows, slice(None))):
            inside = each.covers(table)
            if (
                is_suspect[rows[inside[rows]]].mean() >= tuning.NEARLY_ALL
            ):  # So are those unsampled.
                is_suspect |= inside
            yield _pattern(each, scored, is_suspect)
            covered |= inside
    for each in _subgroups(scored, ~covered):
        yield _pattern(each, scored, scored.is_suspect & ~covered)


def _subgroups(scored: ModelledTable, among: np.ndarray | None = None) -> Iterator[Subgroup]:
    rows = scored.table.originals
    rows = rows if among is None else rows[among[rows]]
    return subgroups(scored.table, _suspects(scored, rows, rows))


def _suspects(scored: ModelledTable, rows: np.ndarray, places: np.ndarray | slice) -> Suspects:
    """The `rows` of the table that is searched are at these `places` among the scored ones."""
    scores, is_suspect = scored.scores, scored.is_suspect
    strata = np.where(is_suspect, scores.rival, scores.codes) * scored.table.labels.has_classes
    return Suspects(rows, is_suspect[places], strata[places], scored.evidence.rows.redundancy)


def _pattern(
    subgroup: Subgroup, scored: ModelledTable, is_suspect: np.ndarray, ending: str = ""
) -> Exceptional:
    inside = subgroup.covers(scored.table)
    suspects, n_rows = np.flatnonzero(inside & is_suspect), int(inside.sum())
    share = "All" if len(suspects) == n_rows else f"{len(suspects):,} of the"
    ending = ending or "That is a true exception or one systematic mistake."
    text = (
        f"{share} {counted(n_rows, 'row')} with {subgroup.interval.rule} "
        f"{_what_stands_out(scored, suspects)}. {ending}"
    )
    pattern = Pattern(subgroup.interval.rule, n_rows, len(suspects))
    return Exceptional(
        [Notice("pattern", text)], covers=subgroup.covers, suspects=suspects, pattern=pattern
    )


def _what_stands_out(scored: ModelledTable, rows: np.ndarray) -> str:
    labels = scored.table.labels
    if isinstance(scored, NumberTable):
        if (scored.scores.values[rows] < 0).all() and np.median(scored.scores.values) > 0:
            return "are negative"
        slips = pd.Series(scored.scores.slip[rows]).value_counts(normalize=True)
        slip = slip_in_words(slips.index[0], "value") if slips.iloc[0] > 0.5 else None
        return "have values unlike those of similar rows" + (f" ({slip}?)" if slip else "")
    if not labels.has_classes:
        return "have other tags than similar rows"
    if len(given := np.unique(labels.codes[rows])) == 1:
        return f"are labelled '{labels.classes[given[0]]}', unlike similar rows"
    return "have another label than similar rows"


def _incomplete(scored: ModelledTable, among: np.ndarray) -> Iterator[Exceptional]:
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
    return np.any([each.is_missing for each in table.columns if each.name in names], axis=0)


def _rare_classes(scored: ModelledTable, is_suspect: np.ndarray) -> Iterator[Exceptional]:
    """Noise that fills a rare class would also leave wrong labels in the others."""
    labels, rows = scored.table.labels, scored.table.originals
    codes, rivals = labels.codes[rows], scored.scores.rival[rows]
    sizes, n_classes = scored.training.labels.sizes, len(labels.classes)
    strays = np.bincount(codes, is_suspect[rows], n_classes)
    from_larger = is_suspect[rows] & (sizes[codes] <= tuning.RARE_CLASS * sizes[rivals])
    is_rare = 2 * np.bincount(codes, from_larger, n_classes) > strays
    # At an even rate of noise, each label would get strays in proportion to the other rows.
    true_sizes = np.bincount(np.where(is_suspect[rows], rivals, codes), None, n_classes)
    exposure = len(rows) - true_sizes
    others = (strays.sum() - strays) / (exposure.sum() - exposure).clip(1)
    is_alone = others < tuning.BORNE_OUT * strays / exposure.clip(1)
    if scored.reference:  # It shows how many of a class's true rows look like another class.
        usual, seen = (_hostile_shares(each, n_classes) for each in (scored.reference, scored))
        is_alone &= usual >= tuning.BORNE_OUT * seen
    for code in np.flatnonzero(is_rare & is_alone & (strays > 1)).tolist():
        suspects = np.flatnonzero(is_suspect & (labels.codes == code))
        text = (
            f"{len(suspects):,} of the {counted(labels.sizes[code], 'row')} of the rare class "
            f"'{labels.classes[code]}' look like another class, but the other labels show too few "
            "errors to bear that out."
        )
        covers = partial(_in_class, code)
        yield Exceptional([Notice("rare-class", text)], covers=covers, suspects=suspects)


def _hostile_shares(scored: ModelledTable, n_classes: int) -> np.ndarray:
    codes, is_hostile = scored.table.labels.codes, scored.scores.hostility >= 0.5
    return np.bincount(codes, is_hostile, n_classes) / np.bincount(codes, None, n_classes).clip(1)


def _in_class(code: int, table: Table) -> np.ndarray:
    return np.asarray(table.labels.codes == code)


def _zeros(scored: NumberTable, is_suspect: np.ndarray) -> Iterator[Exceptional]:
    """Unlike -999, a zero is often true. It is an error only among many errors of other sorts."""
    suspects = np.flatnonzero(is_suspect & _is_zero(scored.table))
    if len(suspects) > max(1, tuning.BORNE_OUT * is_suspect.sum()):
        text = (
            f"{counted(len(suspects), 'value')} of exactly 0 differ from similar rows, but may be "
            "true. If 0 means no value, add --unlabelled 0 (in Python, make them missing)."
        )
        yield Exceptional([Notice("common-value", text)], covers=_is_zero, suspects=suspects)


def _is_zero(table: Table) -> np.ndarray:
    return np.asarray(table.labels.targets == 0)


def _unanimous(scored: VotedTable, is_suspect: np.ndarray) -> Iterator[Exceptional]:
    suspects = np.flatnonzero(is_suspect & _is_unanimous(scored.table))
    text = (
        f"For {counted(len(suspects), 'item')}, all votes agree, but similar items have another "
        "label. Those may be true exceptions."
    )
    if len(suspects):
        yield Exceptional([Notice("unanimous", text)], covers=_is_unanimous, suspects=suspects)


def _is_unanimous(table: Table) -> np.ndarray:
    votes = table.labels.votes
    assert votes
    first_camp = np.bincount(votes.camps)[votes.camps[votes.starts[:-1]]]
    return np.asarray((votes.counts > 1) & (first_camp == votes.counts))
