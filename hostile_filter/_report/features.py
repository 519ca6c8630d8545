"""The ranking of the features, with a rule in plain words for each."""

from __future__ import annotations

import numpy as np
import pandas as pd

from hostile_filter._data.columns import Column
from hostile_filter._data.roles import Role
from hostile_filter._findings import ClassRule, Name, RankedFeature, plain
from hostile_filter._inputs.table import Table
from hostile_filter._intervals.rules import (
    LEAST_ROWS,
    Interval,
    condition_in_words,
    conditions,
    rows_in,
)
from hostile_filter._messages import quoted
from hostile_filter._runtime.arrays import rows_by_code
from hostile_filter._targets.protocol import Target
from hostile_filter.measures._f5.selection import Choice

# A smaller gain would be printed as zero.
MIN_SHOWN_GAIN = 0.0005
# A rule is stated if its class is this many standard errors commoner there than elsewhere.
CLEAR_LEAD = 3
N_WORDS, TEXTS_READ = 3, 5_000


def ranked_features(table: Table, choice: Choice) -> list[RankedFeature]:
    ranking, labels = choice.ranking, choice.ranked.labels
    rounds = {record["feature"]: record for record in ranking.rounds.to_dict("records")}
    found, first = [], next(iter(rounds.values()), None)
    n_rows = first["rows_left"] + first["discriminated"] if first else 0
    for rank, position in enumerate(ranking.order, start=1):
        column = table.columns[position]
        its_round = rounds.get(column.name, {})
        intervals = its_round.get("intervals", {})
        if not intervals:
            rules, rule = [], ""
        elif column.role is Role.TEXT:
            rules = _telling_words(table.for_ranking().columns[position], labels)
            rule = "; ".join(f"{entry.rule} point to '{entry.class_}'" for entry in rules[:2])
            rule = rule[:1].upper() + rule[1:]
        elif column.role is Role.VECTOR:
            rules, rule = [], "The vector counts as a whole"
        else:
            rules = [ClassRule(plain(label), part.rule) for label, part in intervals.items()]
            rule = _clearest_rule(choice.ranked.scalar(position), intervals, labels)
        if not rule and (partner := _partner(table, choice, position)) is not None:
            rule = f"Matters only together with {partner}"
        found.append(
            RankedFeature(
                name=plain(column.name),
                rank=rank,
                selected=rank <= choice.count,
                role=column.role.value,
                used=column.used,
                score=float(ranking.scores[position]),
                gain=its_round.get("gain"),
                discriminated=its_round.get("discriminated"),
                running_share=1 - its_round["rows_left"] / n_rows if its_round else None,
                rules=rules,
                why=_why(table, choice, rank, its_round.get("gain", 0)),
                cv_score=ranking.cv_scores.get(position),
                rule=rule or ("No clear rule by itself" if its_round else ""),
            )
        )
    return found


def _lead(
    hits: np.ndarray | np.integer, n_rows: np.ndarray | np.integer, usual: float
) -> np.ndarray:
    """Return by how many standard errors a class is commoner among some rows than `usual`."""
    return np.asarray((hits - usual * n_rows) / np.sqrt(n_rows * usual * (1 - usual) + 1e-9))


def _clearest_rule(column: Column, intervals: dict[Name, Interval], labels: Target) -> str:
    """A round's intervals suit the rows that were left, so each is counted anew on all rows."""
    best_lead, best = float(CLEAR_LEAD), None
    members = rows_by_code(labels.codes, len(labels.classes))
    for label, own_rows in zip(labels.classes.tolist(), members, strict=True):
        overall = len(own_rows) / len(column.values)
        for condition in conditions(intervals[label]) if label in intervals else ():
            is_met = rows_in(condition, column)
            hits, n_rows = np.count_nonzero(is_met[own_rows]), np.count_nonzero(is_met)
            if n_rows >= LEAST_ROWS and (lead := float(_lead(hits, n_rows, overall))) > best_lead:
                best_lead, best = lead, (condition, hits / n_rows, label, overall)
    if best is None:
        return ""
    condition, there, label, overall = best
    where = condition_in_words(condition, column)
    return f"Where {where}, {there:.0%} are '{label}' ({overall:.0%} overall)"


def _telling_words(column: Column, labels: Target) -> list[ClassRule]:
    """Return the words that point to each class, the clearest class first."""
    rows = np.flatnonzero(column.values >= 0)
    rows = rows[:: 1 + len(rows) // TEXTS_READ]
    texts = pd.Series([column.levels[at] for at in column.values[rows]], labels.codes[rows], object)
    words = texts.str.lower().str.findall(r"[^\W\d_]{2,}").map(set).explode().dropna()
    counts = words.groupby([words.to_numpy(), words.index]).size().unstack(fill_value=0)
    counts, found = counts[counts.sum(axis=1) >= LEAST_ROWS], []
    for code in counts:
        leads = pd.Series(
            _lead(counts[code], counts.sum(axis=1), np.mean(texts.index == code)), counts.index
        )
        if len(best := leads[leads > CLEAR_LEAD].nlargest(N_WORDS)):
            rule = ClassRule(plain(labels.classes[code]), f"words like {quoted(best.index)}")
            found.append((best.max(), rule))
    return [rule for _, rule in sorted(found, key=lambda entry: -entry[0])]


def _partner(table: Table, choice: Choice, position: int) -> Name | None:
    partners = (sum(pair) - position for pair in choice.ranking.pairs if position in pair)
    return next((plain(table.columns[partner].name) for partner in partners), None)


def _why(table: Table, choice: Choice, rank: int, gain: float) -> str:
    ranking, position = choice.ranking, choice.ranking.order[rank - 1]
    if rank > choice.count:
        return ""
    if position in choice.pinned:
        return "kept"
    if ranking.cut is not None and rank > ranking.cut:
        return "fills the number"
    if (partner := _partner(table, choice, position)) is not None:
        return f"pairs with {partner}"
    if rank == 1:
        return "best first"
    return "adds gain" if gain >= MIN_SHOWN_GAIN else "backs up others"
