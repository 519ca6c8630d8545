"""From a table to the decision. Every workflow in memory starts here."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._decision.cautions import category_notices, caution_rows
from hostile_filter._decision.conflicts import Conflicts, conflict_sets
from hostile_filter._decision.plan import Plan, Policy, Ruling, Tally, make_plan
from hostile_filter._messages import Notice
from hostile_filter._model.estimate import estimate
from hostile_filter._model.limits import can_tell
from hostile_filter._model.results import Estimate, reference_notices
from hostile_filter._model.settings import Settings
from hostile_filter._model.spot_check import interval
from hostile_filter._tables.table import Table


@dataclass(frozen=True)
class Outcome:
    """What holds for a table as a whole, whether it was scored in memory or on Dask."""

    classes: np.ndarray
    tally: Tally
    ruling: Ruling
    conflicts: Conflicts
    noise_rate: float
    rate_deviation: float | None
    # What the model cannot tell, and what cleaning would do to single categories.
    limits: list[Notice]
    cautions: list[Notice]

    @property
    def noise_interval(self) -> tuple[float, float] | None:
        return interval(self.noise_rate, self.rate_deviation)

    def total(self, name: str) -> float:
        """Sum one of the tally's counts over the classes."""
        return float(self.tally.by_class[name].sum())

    @property
    def unchecked_errors(self) -> float:
        return self.total("errors") - self.total("found wrong")

    @property
    def can_tell(self) -> bool:
        return can_tell(self.limits)

    @property
    def notices(self) -> list[Notice]:
        return self.limits + self.ruling.notices + self.conflicts.notices + self.cautions


@dataclass(frozen=True)
class Analysis:
    estimate: Estimate
    plan: Plan
    outcome: Outcome

    @property
    def table(self) -> Table:
        return self.estimate.table

    @property
    def notices(self) -> list[Notice]:
        return reference_notices(self.estimate) + self.outcome.notices


def analyse(
    table: Table, settings: Settings, policy: Policy, reference: Table | None = None
) -> Analysis:
    labels = table.labels
    found = estimate(table, settings, policy.cut(labels.sizes), reference)
    plan, tally = make_plan(found.scores, labels.classes, policy, spared=found.unfamiliar)
    sets = conflict_sets(found.table.twins, labels.codes, table.rows)
    sample = caution_rows(table.rows, len(table.rows))
    outcome = Outcome(
        labels.classes,
        tally,
        plan.ruling,
        Conflicts.of(sets, labels.codes, table.rows),
        found.noise_rate,
        found.rate_deviation,
        found.notices,
        category_notices(table, sample, plan.flagged[sample], policy),
    )
    return Analysis(found, plan, outcome)
