"""From a table to the decision. Every workflow in memory starts here."""

from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.conflicts import Conflicts, conflict_sets
from hostile_filter._decision.decision import Decision, Rule
from hostile_filter._decision.items import ItemAssessment, ItemRule, each_vote
from hostile_filter._decision.numbers import NumberAssessment, NumberRule
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._decision.summary import Summary, class_counts
from hostile_filter._decision.tags import TagAssessment, TagRule
from hostile_filter._inputs.table import Table
from hostile_filter._model.scored_table import ScoredTable
from hostile_filter._model.settings import Settings
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._tables.duplicates import Twins
from hostile_filter._targets.labels import Labels
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tags import Tags
from hostile_filter._trust.comparison import Comparison
from hostile_filter._trust.doubts import Doubted, score_and_doubt
from hostile_filter._trust.exceptions import patterns_of, withheld_rows

UNITS = {"continuous": "values", "tags": "tags"}


@dataclass(frozen=True)
class Analysis:
    scored: ScoredTable
    # The rows that the rest is about: the scored table's, or each of their votes.
    table: Table
    scores: Assessment
    decision: Decision
    summary: Summary
    doubted: Doubted
    # Where the rows are single votes: the analysis of their items.
    by_item: "Analysis | None" = None


def analyse(
    table: Table, settings: Settings, asked: DecisionSettings, reference: Table | None = None
) -> Analysis:
    labels, asked = table.labels, replace(asked, by_reference=reference is not None)
    if asked.delta == "minority" or asked.sampling_strategy not in ("auto", "all"):
        labels.need_classes("The minority δ" if asked.delta == "minority" else "sampling_strategy")
    doubted = score_and_doubt(table, settings, asked.cut(labels.sizes), reference)
    scored, doubts = doubted.scored, doubted.doubts
    kind, rule_kind = _kinds(labels)
    known = scored.training.labels
    # The classes that only stand in for numbers or tags say nothing of how usual a value is.
    prior = known.sizes / len(known.codes) if labels.has_classes else np.ones(len(known.classes))
    scores = kind.beside(scored.scores, doubts, table.twins, prior, withheld_rows(doubts, table))
    spared = [row for doubt in doubts for row in doubt.rows]
    rule = rule_kind.of(asked, labels.classes, labels.sizes, spared)
    rule, decision = rule.for_whole_table(scores)
    # Identical rows are expected to differ in numbers or tags, and a stand-in is no outcome.
    twins = scored.table.twins if labels.has_classes else Twins.none()
    summary = Summary(
        labels.classes,
        class_counts(scores, decision, rule),
        rule,
        Conflicts.of(conflict_sets(twins, labels.codes, table.rows), labels.codes, table.rows),
        doubted.noise,
        [notice for doubt in doubts for notice in doubt.notices],
        patterns_of(doubts),
        next((doubt for doubt in doubts if isinstance(doubt, Comparison)), None),
        labels.stands_for,
        "votes" if labels.items else UNITS.get(labels.kind, "labels"),
    )
    return Analysis(scored, table, scores, decision, summary, doubted)


def analyse_rows(table: Table, settings: Settings, asked: DecisionSettings) -> Analysis:
    """Decide about the caller's own rows, even where they are votes on items."""
    if not _has_row_a_vote(table):
        return analyse(table, settings, asked)
    return by_row(analyse(table, settings, DecisionSettings()), asked)


def by_row(analysis: Analysis, asked: DecisionSettings) -> Analysis:
    scored = analysis.scored
    if not (isinstance(scored, VotedTable) and _has_row_a_vote(scored.table)):
        return analysis
    table, scores = each_vote(scored, analysis.scores)
    asked, classes = replace(asked, by_reference=bool(scored.reference)), table.labels.classes
    rule, decision = Rule.of(asked, classes, table.labels.sizes).for_whole_table(scores)
    counts = class_counts(scores, decision, rule)
    summary = replace(analysis.summary, classes=classes, by_class=counts, rule=rule)
    return replace(
        analysis, table=table, scores=scores, decision=decision, summary=summary, by_item=analysis
    )


def _kinds(labels: Labels) -> tuple[type[Assessment], type[Rule]]:
    if isinstance(labels, Numbers):
        return NumberAssessment, NumberRule
    if isinstance(labels, Tags):
        return TagAssessment, TagRule
    return (ItemAssessment, ItemRule) if labels.items else (Assessment, Rule)


def _has_row_a_vote(table: Table) -> bool:
    return table.labels.items is not None and table.labels.items.own_votes is not None
