"""`audit`: everything that is known about a table's labels, in one summary."""

import copy
import html
import platform
from collections.abc import Hashable, Sequence
from importlib.metadata import version
from os import PathLike
from typing import Any, Literal

import pandas as pd

from hostile_filter._audit import page, summaries
from hostile_filter._audit.evaluation import evaluate
from hostile_filter._audit.explanations import Cells, Explainer
from hostile_filter._audit.summaries import Record
from hostile_filter._decision.features import choose_features
from hostile_filter._decision.plan import Policy, analyse
from hostile_filter._messages import DataError
from hostile_filter._saving import save
from hostile_filter._tables.containers import as_pandas
from hostile_filter._tables.table import (
    Table,
    find_column,
    read_table,
    refuse_duplicate_names,
    role_overrides,
    roles_by_name,
)
from hostile_filter.measures._hostility.estimate import Method, Settings
from hostile_filter.measures._hostility.result import summarise

ADVICE = "To use one, name it in categorical= or numeric=."
PACKAGES = ("hostile-filter", "numpy", "pandas", "scikit-learn", "numba")


class Audit:
    """The findings of `audit`. A notebook shows them as a page."""

    def __init__(self, summary: Record, subjects: page.Subjects) -> None:
        self._summary, self._subjects = summary, subjects

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data, the same that ``report --json`` prints."""
        return copy.deepcopy(self._summary)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return one self-contained page, and write it to `path` if one is given."""
        text = page.render(self._summary, self._subjects)
        if path is not None:
            save({str(path): text.encode()})
        return text

    def __repr__(self) -> str:
        return f"<Audit: {self._summary['headline']} Verdict: {self._summary['verdict']}.>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe srcdoc="{html.escape(self.to_html())}" sandbox title="Label audit" '
            'style="width:100%;height:720px;border:0"></iframe>'
        )


def audit(
    frame: Any,
    target: Hashable,
    *,
    ignore: Sequence[Hashable] = (),
    id: Sequence[Hashable] = (),
    categorical: Sequence[Hashable] = (),
    numeric: Sequence[Hashable] = (),
    delta: float | Literal["auto", "minority"] = "auto",
    model: Literal["forest", "boosting", "logistic", "tree"] = "forest",
    top: int = 50,
    method: Method = "ensemble",
    sigma: float = 5,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> Audit:
    """Find a table's suspect labels, rank its features, and test whether cleaning helps.

    Parameters
    ----------
    frame : data frame
        The features and the target. Rows without a label are counted and left unscored.
    target : name
        The column of labels.
    ignore, id : list of names
        Columns to leave out, as unwanted or as identifiers.
    categorical, numeric : list of names
        Columns to use as categories or as numbers, whatever they look like.
    model : {"forest", "boosting", "logistic", "tree"}
        The classifier behind the verdict.
    top : int
        How many suspects to list.
    delta, method, sigma, n_jobs, random_state
        As for `HostilityFilter`.

    Returns
    -------
    Audit
        Its rows are numbered from 1, as on the command line.
    """
    frame = as_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise DataError("audit takes a data frame that holds the target as one of its columns.")
    refuse_duplicate_names(frame.columns)
    target = find_column(target, frame.columns)
    roles = roles_by_name(role_overrides(ignore, id, categorical, numeric), frame.columns, target)
    table = read_table(frame.drop(columns=[target]), frame[target], roles, skip_unlabelled=True)
    settings = Settings(method=method, sigma=sigma, n_jobs=n_jobs, random_state=random_state)
    return audit_table(
        table, lambda rows: frame.iloc[rows], settings, Policy(delta=delta),
        model=model, top=top, about={"rows": len(frame), "notices": table.notices(ADVICE)},
    )  # fmt: skip


def audit_table(
    table: Table,
    cells: Cells,
    settings: Settings,
    policy: Policy,
    *,
    model: str,
    top: int,
    about: Record,
) -> Audit:
    """`about` has the input's `rows` and `notices`, and may have its `name` and the `command`."""
    analysis = analyse(table, settings, policy)
    explainer = Explainer(analysis, cells)
    levels = summarise(analysis.estimate, 0.5 if policy.delta == "auto" else analysis.plan.delta)
    choice = choose_features(table, "tolerant")
    notices = about["notices"] + analysis.notices + choice.notices
    try:
        evaluation = evaluate(table, settings, policy, model)
        notices += evaluation.pop("notices")
    except DataError as too_small:
        evaluation = None
        notices.append(str(too_small))

    wrong, flagged = int(explainer.mislabelled.sum()), analysis.plan.flagged
    counts = summaries.class_records(
        table, flagged=flagged, mislabelled=explainer.mislabelled, ambiguous=explainer.ambiguous
    )
    hostility = summaries.hostility_record(table, levels)
    summary = {
        "name": about.get("name"),
        "target": table.labels.name,
        "verdict": evaluation["verdict"] if evaluation else "cannot tell",
        "headline": f"{wrong:,} of {len(table.rows):,} labels look{'s' * (wrong == 1)} wrong.",
        "rows": about["rows"],
        "unlabelled": about["rows"] - len(table.rows),
        "mislabelled": wrong,
        "ambiguous": int(explainer.ambiguous.sum()),
        "flagged": int(flagged.sum()),
        "noise_rate": analysis.diagnosis.noise_rate,
        "hostility": levels.dataset,
        "notices": notices,
        "evaluation": evaluation,
        "suspects": explainer.with_values(explainer.suspects(top)),
        "conflicts": summaries.conflict_records(analysis),
        "classes": [a | b for a, b in zip(counts, hostility["classes"], strict=True)],
        "features": summaries.feature_records(table, choice),
        "columns": summaries.column_records(table),
        "settings": {
            "method": settings.method,
            "delta": policy.delta,
            "sigma": settings.sigma,
            "seed": summaries.plain(settings.random_state),
            "model": model,
        },
        "command": about.get("command"),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }
    return Audit(summary, page.Subjects(table, levels, flagged, choice.ranking.rounds))
