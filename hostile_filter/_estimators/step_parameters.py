"""Deliver `step__groups` and the like to a sampler in an imbalanced-learn pipeline.

Without metadata routing, that pipeline accepts such parameters and then calls `fit_resample`
without them. A filter would run as if there were no groups, and nothing would say so.
"""

from functools import wraps
from typing import Any

from imblearn.pipeline import Pipeline
from sklearn import get_config


def deliver_step_parameters(sampler_class: type) -> None:
    """Mend the pipeline for steps of this class, and for no others."""
    # The method is private. Without it, metadata routing still delivers them.
    if not (sort_by_step := getattr(Pipeline, "_check_method_params", None)):
        return

    @wraps(sort_by_step)
    def with_resampling(pipeline: Any, *arguments: Any, **options: Any) -> Any:
        by_step = sort_by_step(pipeline, *arguments, **options)
        for name, step in () if get_config()["enable_metadata_routing"] else pipeline.steps:
            if isinstance(step, sampler_class):
                by_step[name]["fit_resample"] = by_step[name]["fit"]
        return by_step

    Pipeline._check_method_params = with_resampling
