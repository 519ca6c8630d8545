"""Choose the trial for a table. Only the default for classes is spared scikit-learn's import."""

from typing import Any

from hostile_filter._inputs.table import Table
from hostile_filter._report.trial import Trial
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tags import Tags


def trial_for(table: Table, model: Any, metric: str, **others: Any) -> Trial:
    """The default metric for classes stands for the default for numbers too."""
    if isinstance(table.labels, Tags):
        from hostile_filter._report.tag_trial import TagTrial

        return TagTrial(model, metric, **others)
    if isinstance(table.labels, Numbers):
        from hostile_filter._report.regression_trial import RegressionTrial

        metric = RegressionTrial.verdict_metrics[0] if metric == Trial.metric else metric
        return RegressionTrial(model, metric, **others)
    if isinstance(model, str) and model == Trial.model:
        return Trial(model, metric, **others)
    from hostile_filter._report.estimator_trial import EstimatorTrial

    return EstimatorTrial(model, metric, **others)
