"""Open the objects that earlier releases pickled."""

from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._trust.exceptions import PATTERN_FIELDS
from hostile_filter._trust.noise_range import NoiseRange


def label_scores(state: dict[str, Any]) -> dict[str, Any]:
    """Scores from before there was a range get one from their rows' hostility."""
    if "noise_range" in state:
        return state
    summary, rate = state["_gate"].summary, state["noise_rate"]
    hostility = np.nan_to_num(state["rows"]["hostility"].mean())
    high = min(max(rate, hostility), 1)
    if comparison := summary.comparison:
        vars(comparison)["contradictions"] = comparison.agreement.contradictions
        high = max(rate, comparison.contradictions.most_wrong)
    # What such scores could not tell, no hostility bounds: a leak may have hidden the errors.
    noise = NoiseRange(rate, 0, float(high) if state["can_tell"] else 1.0).after(summary.rate)
    unit = "votes" if state["items"] is not None else "labels"
    vars(summary).update(
        noise=noise, patterns=[], unit="tags" if state["tags"] is not None else unit
    )
    summary.by_class["contradicted"] = summary.by_class["mislabelled"]
    patterns = pd.DataFrame(columns=PATTERN_FIELDS)
    return state | {"noise_range": noise.ends, "patterns": patterns, "soft_labels": None}
