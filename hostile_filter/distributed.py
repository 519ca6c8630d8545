"""Score tables that do not fit in memory, on Dask. Needs the ``dask`` extra."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._decision.decision import Rule
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.frames import Layout
from hostile_filter._messages import DataError, require, warn
from hostile_filter._model.settings import Settings
from hostile_filter._workflows import cells

__all__ = ["score"]


def score(
    frame: Any,
    target: Hashable,
    *,
    ignore: Sequence[Hashable] = (),
    categorical: Sequence[Hashable] = (),
    numeric: Sequence[Hashable] = (),
    text: Sequence[Hashable] = (),
    group: Hashable | None = None,
    verified_column: Hashable | None = None,
    proba: str | None = None,
    exact: bool = False,
    judged: bool = False,
    sigma: float = 5,
    sample_size: int = cells.SAMPLE_SIZE,
    cell_size: int = cells.CELL_SIZE,
    random_state: int | None = 0,
) -> Any:
    """Score every row of a Dask frame.

    The call reads the table twice, to count the labels and to draw the sample. The rest is lazy.

    Parameters
    ----------
    frame : dask.dataframe.DataFrame
        The features and the target.
    target : name
        The column of labels. Spellings of one class are merged, as by the commands. Rows without
        a label get missing scores.
    ignore, categorical, numeric, text, group, verified_column, proba, exact
        As for `audit`.
    sample_size : int
        About how many rows the calling process learns from.
    cell_size : int
        About how many rows a worker scores at once.
    judged, sigma, random_state
        As for `HostilityFilter`.

    Returns
    -------
    dask.dataframe.DataFrame
        ``hostility``, ``error_probability``, ``suggested_label`` and ``flagged``, as in
        `LabelScores`, with the index and the partitions of `frame`. They line up with its rows
        even where the index repeats, until one of the two is persisted without the other.
        Its ``attrs["noise_range"]`` bounds the share of wrong labels, going by the sample.
    """
    dd = require("dask.dataframe", "dask")
    if not isinstance(frame, dd.DataFrame):
        raise DataError("This takes a Dask data frame. For a table in memory use HostilityFilter.")
    if min(sample_size, cell_size) < 1_000:
        raise ValueError("sample_size and cell_size must be at least 1,000 rows.")
    scored = cells.score_in_cells(
        cells.Partitions.of(frame),
        Layout(
            target=target,
            ignore=ignore,
            categorical=categorical,
            numeric=numeric,
            text=text,
            group=group,
            verified_column=verified_column,
            proba=proba,
            exact=exact,
        ),
        Settings(judged=judged, sigma=sigma, random_state=random_state, n_jobs=-1),
        sample_size,
        cell_size,
    )
    noise = scored.learnt.bounds.after(scored.learnt.rate)
    advice = "To use one, name it as categorical or numeric."
    warn(noise.notices + scored.sample.notices(advice) + scored.learnt.doubts)
    target, classes = scored.reader.layout.target, scored.reader.spellings.cells
    rule = scored.rule(DecisionSettings())
    no_rows = cells.Part.empty(frame._meta), Rule.of(DecisionSettings(), classes, scored.sizes)
    results = dd.from_delayed(
        scored.each(_public_scores, rule, target, classes, features=False),
        _public_scores(*no_rows, target, classes),
        divisions=frame.divisions if frame.known_divisions else None,
        verify_meta=False,
    )
    from hostile_filter._workflows.aligned import aligned_with

    aligned = aligned_with(frame, results)
    aligned.attrs = {"noise_range": noise.ends}
    return aligned


def _public_scores(
    part: cells.Part, rule: Rule, target: Hashable, classes: np.ndarray
) -> pd.DataFrame:
    """Put one partition's scores under the index of its rows."""
    labels, scores, labelled = part.rows[target], part.scores, part.positions - part.start
    numbers, suggested = np.full((len(labels), 2), np.nan), np.full(len(labels), -1)
    numbers[labelled] = np.column_stack([scores.hostility, scores.error_probability])
    suggested[labelled], decision = scores.suggested, part.decide(rule)
    names = pd.array(classes.tolist(), dtype=labels.dtype if labels.dtype != "category" else None)
    return pd.DataFrame(numbers, labels.index, ["hostility", "error_probability"]).assign(
        suggested_label=names.take(suggested, allow_fill=len(labelled) < len(labels)),
        flagged=np.isin(np.arange(len(labels)), labelled[decision.flagged | decision.changed]),
    )
