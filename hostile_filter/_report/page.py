"""The summary as one HTML file that needs nothing from outside."""

import base64
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter import plot
from hostile_filter._inputs.table import Table
from hostile_filter._messages import CANNOT_TELL, Notice, require
from hostile_filter._model.number_table import NumberScores
from hostile_filter._model.scores import Scores
from hostile_filter._report.findings import (
    AuditFindings,
    BatchReport,
    Evaluation,
    Findings,
    LabellingFindings,
    as_json,
)
from hostile_filter._report.metrics import ALL_METRICS, shown_keys
from hostile_filter._report.verdict import figure_format
from hostile_filter._runtime.progress import report
from hostile_filter._targets.numbers import bounded
from hostile_filter.measures import HostilityResult
from hostile_filter.plot._annotators import draw_annotators
from hostile_filter.plot._canvas import picture
from hostile_filter.plot._curve import draw_curve
from hostile_filter.plot._map import draw_map
from hostile_filter.plot._rounds import draw_rounds
from hostile_filter.plot._values import draw_values

# With more classes than this, a picture by class is unreadable and the table serves better.
MAX_PICTURED_CLASSES = 30


@dataclass(frozen=True)
class Subjects:
    """What the pictures are drawn from."""

    table: Table
    hostility: HostilityResult
    flagged: np.ndarray
    rounds: pd.DataFrame | None
    scores: Scores


def check_installed() -> None:
    require("jinja2", "report")
    require("matplotlib", "report")


def render(findings: AuditFindings, subjects: Subjects) -> str:
    check_installed()
    report("Drawing")
    pictures = ({} if findings.hides_values else _pictures(subjects)) | _annotators(findings)
    if findings.curve:
        points = list(map(astuple, findings.curve.points))
        selected = sum(feature.selected for feature in findings.features)
        pictures["curve"] = _embedded(lambda ax: draw_curve(points, selected, ax))
    return filled(
        "audit.html",
        findings,
        notes=_notes(findings.notices),
        pictures=pictures,
        **_trial(findings.evaluation),
    )


def _notes(notices: list[Notice]) -> list[Notice]:
    """A wide range needs no note, since the page leads with it."""
    return [notice for notice in notices if notice.code != CANNOT_TELL]


def _trial(evaluation: Evaluation | None) -> dict[str, Any]:
    """Return the metrics to show, and the format of their figures."""
    keys = shown_keys(evaluation.metric) if evaluation else ()
    form = figure_format(evaluation.results[0]) if evaluation else ""
    return {"metrics": {key: ALL_METRICS[key].heading for key in keys}, "form": form}


def render_batch(findings: BatchReport, notes: list[Notice]) -> str:
    return filled("batch.html", findings, notes=_notes(notes), pictures=_annotators(findings))


def _annotators(findings: LabellingFindings) -> dict[str, str]:
    rates = [(e.name, e.noise_rate, e.low, e.high) for e in findings.annotators]
    return {"annotators": _embedded(lambda ax: draw_annotators(rates, ax))} if rates else {}


def filled(template: str, findings: Findings, **more: Any) -> str:
    jinja2 = require("jinja2", "report")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True,
        lstrip_blocks=True, undefined=jinja2.StrictUndefined,
    )  # fmt: skip
    environment.filters["count"] = "{:,}".format
    environment.filters["percent"] = lambda share, digits=0: f"{share:.{digits}%}"
    return str(environment.get_template(template).render(**as_json(findings), **more))


def _pictures(subjects: Subjects) -> dict[str, str]:
    table, result = subjects.table, subjects.hostility
    if (rounds := subjects.rounds) is None or len(table.labels.classes) > MAX_PICTURED_CLASSES:
        return {}
    if isinstance(scores := subjects.scores, NumberScores):
        points = bounded(scores.values), bounded(scores.expected), subjects.flagged
        return {"values": _embedded(lambda ax: draw_values(*points, ax))}
    if not table.labels.has_classes:
        return {}
    labels = pd.Categorical.from_codes(table.labels.codes, table.labels.index)
    drawings: dict[str, Callable[[Any], object]] = {
        "map": lambda ax: draw_map(table, subjects.flagged, ax),
        "distribution": lambda ax: plot.distribution(result, labels, ax=ax),
        "pairwise": lambda ax: plot.pairwise(result, ax=ax),
        "tracking": lambda ax: plot.hostility_tracking(result, ax=ax),
    }
    if rounds["feature"].head(6).isin([c.name for c in table.columns if c.is_scalar]).any():
        drawings["rounds"] = lambda ax: draw_rounds(table, rounds.head(6), ax)
    return {name: _embedded(draw) for name, draw in drawings.items()}


def _embedded(draw: Callable[[Any], object]) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(draw, "svg")).decode()
