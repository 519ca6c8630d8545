"""Score a table, raise every doubt about the result, and let checked rows settle what they can.

A doubt is a reason not to take the scores at their word. It gives a notice, and may name rows or
classes that no threshold then flags. Each has its own module. Votes that disagree lift the doubts
about the features.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hostile_filter._inputs.table import Table
from hostile_filter._messages import CANNOT_TELL, DataError, Notice, listed
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable, ScoredTable
from hostile_filter._model.scoring import score_table
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_table import TagTable
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._tables.roles import Role
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tags import Tags
from hostile_filter._trust.comparison import compare_batch
from hostile_filter._trust.doubt import Doubt
from hostile_filter._trust.mixed_cores import mixed_cores
from hostile_filter._trust.near_copies import near_copies
from hostile_filter._trust.number_doubts import number_doubts
from hostile_filter._trust.placeholder import placeholder_class
from hostile_filter._trust.sampling import CheckList
from hostile_filter._trust.tag_doubts import tag_doubts
from hostile_filter._trust.unfair_review import fair_sample, unfair_review
from hostile_filter._trust.unfamiliar import unfamiliar_batch
from hostile_filter._trust.voters import with_votes
from hostile_filter._trust.vouching import in_sample_probabilities, vouching_columns
from hostile_filter._trust.weak_features import weak_features

Question = Callable[[ModelledTable, Settings], Doubt | None]

# These are asked of a table that is scored by its own rows.
OF_THE_TRAINING_ROWS: list[Question] = [
    vouching_columns,
    in_sample_probabilities,
    near_copies,
    mixed_cores,
]
# A reference's labels are trusted, so only what could hide the errors of a batch is in question.
OF_A_REFERENCE: list[Question] = [
    partial(vouching_columns, is_trusted=True),
    in_sample_probabilities,
    near_copies,
]


@quiet_products()
def score_and_doubt(
    table: Table, settings: Settings, delta: float = 0.5, reference: Table | None = None
) -> tuple[ScoredTable, list[Doubt]]:
    if table.labels.votes and settings.method == "paper":
        raise DataError("Annotators, votes and times need the method 'ensemble', not 'paper'.")
    if settings.judged or settings.method == "paper":
        table.labels.need_classes("The option judged" if settings.judged else "The method 'paper'")
    scored = score_table(table, settings, delta, reference)
    if not isinstance(scored, ModelledTable):
        return scored, [Doubt(_unused_by_the_paper(table))]
    scored = with_whole_record(scored, settings)
    sample = fair_sample(scored, table.labels.answers, CheckList.of(scored, settings))
    if isinstance(scored, NumberTable):
        found = [unfamiliar_batch(scored), unfair_review(sample), *number_doubts(scored, settings)]
    elif isinstance(scored, TagTable):
        found = [unfamiliar_batch(scored), unfair_review(sample)]
        found += tag_doubts(scored, settings, sample.rows)
    else:
        found = [
            unfamiliar_batch(scored),
            weak_features(scored, sample.rows),
            unfair_review(sample),
        ]
        found.append(placeholder_class(scored))
        # Where the features say nothing, there is no all-clear to question.
        if (scored.model.class_beliefs >= 0.5).any():
            asked = OF_A_REFERENCE if reference else OF_THE_TRAINING_ROWS
            found += [ask(scored.reference or scored, settings) for ask in asked]
    doubts = [doubt for doubt in (*found, compare_batch(scored)) if doubt]
    if len(sample.rows):  # A fair sample measures the rate that the features could not tell.
        doubts = [
            replace(d, notices=[n for n in d.notices if n.code != CANNOT_TELL]) for d in doubts
        ]
    scored = scored.calibrated(sample.rows, settings.judged)
    if isinstance(scored, VotedTable):
        doubts = with_votes(scored, doubts, settings)
    return scored, doubts


def with_whole_record(scored: ModelledTable, settings: Settings) -> ModelledTable:
    """Score the rows again where more was recorded than one class each."""
    if isinstance(scored.table.labels, Numbers):
        return NumberTable.of(scored, settings)
    if isinstance(scored.table.labels, Tags):
        return TagTable.of(scored, settings)
    return VotedTable.of(scored) if scored.table.labels.votes and len(scored.table.rows) else scored


def _unused_by_the_paper(table: Table) -> list[Notice]:
    notices = []
    if table.groups or table.copies:
        text = "The method 'paper' lets copies and rows of one group vouch for each other."
        notices.append(Notice("groups-unused", text))
    if table.texts and Role.TEXT not in table.distance_roles:
        names = listed([column.name for column in table.texts])
        notices.append(Notice("left-out", f"The method 'paper' leaves out free text: {names}."))
    return notices
