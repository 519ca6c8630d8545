"""The doubts about a table of tags."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import CANNOT_TELL, Notice, counted, quoted
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_model import core_dissent
from hostile_filter._model.tag_table import TagTable
from hostile_filter._tables.columns import Column
from hostile_filter._trust import vouching
from hostile_filter._trust.doubt import Doubt, rate_unknown
from hostile_filter._trust.near_copies import near_copies
from hostile_filter._trust.surprise import beyond_chance
from hostile_filter._trust.witnesses import levels_of, where_rows_gather, witnesses

# A cell is contradicted if at most this share of its surroundings agrees with it.
CONTRADICTED = 0.2


def tag_doubts(scored: TagTable, settings: Settings, sample: np.ndarray) -> list[Doubt | None]:
    own = scored.reference or scored
    assert isinstance(own, TagTable)
    found = [_rare_tags(scored), _weak_tags(scored, sample)]
    if not (scored.tag_beliefs >= 0.5).any():  # There is no all-clear to question.
        return found
    overlap = _mixed_cores(scored) if own is scored else _contradicted(scored, own)
    return [
        *found, overlap, near_copies(own.groups_alone, settings),
        None if overlap else _vouching_columns(own, settings, is_trusted=own is not scored),
    ]  # fmt: skip


def _rare_tags(scored: TagTable) -> Doubt | None:
    if not len(rare := np.setdiff1d(np.arange(len(scored.labels.tags)), scored.judged)):
        return None
    text = (
        f"Left the tag {quoted(scored.labels.tags[rare])} alone. To judge a tag, at least "
        f"{tuning.MIN_TAG_ROWS} rows must have it, and as many must lack it."
    )
    return Doubt([Notice("rare-tags", text)], tags=rare.tolist())


def _weak_tags(scored: TagTable, sample: np.ndarray) -> Doubt | None:
    """A fair `sample` of checked rows lifts the doubt from each tag that it has enough of."""
    labels, is_weak = scored.labels, scored.tag_beliefs < 0.5
    sizes = np.count_nonzero(labels.values, axis=0)
    is_hopeless = is_weak.all() or 2 * sizes[is_weak].sum() > sizes.sum()
    is_weak &= labels.values[sample].sum(axis=0) < tuning.MIN_CHECKED_IN_CLASS
    weak, notices = np.intersect1d(np.flatnonzero(is_weak), scored.judged), []
    if is_hopeless:
        text = "Cannot tell which tags are wrong: the features say little about most of them."
        notices.append(Notice(CANNOT_TELL, text))
    if len(weak):
        text = (
            f"Cannot tell where the tag {quoted(labels.tags[weak])} is wrong: too rare, or the "
            "features say too little of it. No row is flagged for it."
        )
        notices.append(Notice("cannot-tell-class", text))
    return Doubt(notices, tags=weak.tolist())


def _mixed_cores(scored: TagTable) -> Doubt | None:
    if scored.tag_model and scored.tag_model.may_be_overlap:
        why = "the features predict the tags so loosely that what looks like errors may be overlap."
        return Doubt([rate_unknown(why)])
    cells = np.ix_(scored.evidence.sample, np.flatnonzero(scored.tag_beliefs >= 0.5))
    given = scored.unchecked.values[cells].T
    against, sizes = core_dissent(scored.unchecked.tag_shares[cells].T, given)
    shares = given.mean(axis=1)
    all_right = np.prod(1 - (against / sizes * [shares, 1 - shares]).sum(axis=0))
    if 1 - all_right <= max(tuning.MIN_IMPURITY, tuning.MAX_IMPURITY_OVER_RATE * scored.rate.share):
        return None
    why = (
        f"even the plainest rows so often go against their surroundings that {1 - all_right:.0%} "
        "of the rows could have a wrong tag. That may be overlap, or it may be errors."
    )
    return Doubt([rate_unknown(why)])


def _contradicted(batch: TagTable, reference: TagTable) -> Doubt | None:
    """A reference's overlap is no error, but a batch must be shown to have little more of it."""
    own, usual = (_contradicts(each) for each in (batch, reference))
    if not len(own):
        return None
    explained = max(tuning.MIN_IMPURITY, tuning.MAX_IMPURITY_OVER_RATE * batch.rate.share)
    excess = own.mean() - usual.mean()
    is_more = excess > explained and beyond_chance(own.mean(), len(own), usual.mean(), len(usual))
    error = np.sqrt(sum((e.sum() + 1) * (1 - e.mean()) / len(e) ** 2 for e in (own, usual)))
    # What a wrong tag in so many more rows would add, where the features can show one.
    unnoticed = tuning.UNNOTICED * (1 - usual.mean()) * _power(reference)
    if not is_more and excess + tuning.SURE_ERRORS * error < batch.rate.share + unnoticed:
        return None
    why = (
        f"the features contradict a tag in {own.mean():.0%} of {counted(len(own), 'row')}, and in "
        f"{usual.mean():.0%} of the reference's. Use more rows, or check a sample."
    )
    return Doubt([rate_unknown(why)])


def _contradicts(scored: TagTable) -> np.ndarray:
    """A tag that is too rare to judge counts too, by its share of the reference."""
    values, shares = scored.unchecked.values, scored.unchecked.tag_shares
    return np.asarray(
        np.where(values, shares <= CONTRADICTED, shares >= 1 - CONTRADICTED).any(axis=1)
    )


def _power(reference: TagTable) -> float:
    """Return the share of the cells that would be contradicted, were they wrong."""
    values, shares = reference.unchecked.values, reference.unchecked.tag_shares
    return float(np.where(values, shares >= 1 - CONTRADICTED, shares <= CONTRADICTED).mean())


def _vouching_columns(scored: TagTable, settings: Settings, is_trusted: bool) -> Doubt | None:
    rows, table = vouching.some_rows(scored)
    # A measurement that settles a tag is likelier a true rule than a copy of it.
    if copies := [each for each in table.columns if each.leak and _is_flag(each)]:
        return vouching.doubt(copies, "that may have been filled in from them", has_options=False)
    suspects = [] if is_trusted else witnesses(table).circumstances
    if not (rest := vouching.without(table, suspects)):
        return None
    groups = vouching.second_opinion(rest, settings)
    second, rate = TagTable.of(groups, settings), scored.unchecked.error_probability[rows].mean()
    if (hidden := second.rate.share) < max(2 * rate, rate + tuning.HIDDEN_NOISE):
        return None
    suspects = where_rows_gather(suspects, second.scores.hostility >= 0.5)
    why = f"without that, about {hidden:.0%} of the rows look wrong"
    return vouching.doubt(suspects, why, has_options=False)


def _is_flag(column: Column) -> bool:
    return (levels := levels_of(column)) is not None and levels.max() <= 2
