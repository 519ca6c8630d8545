"""Plain summaries of classes, columns, features and measures. Rows are numbered from 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._decision.cautions import conflicts
from hostile_filter._decision.features import Choice
from hostile_filter._decision.plan import Analysis
from hostile_filter._messages import DataError
from hostile_filter._runtime import report
from hostile_filter._tables.table import Table
from hostile_filter.measures import HostilityResult
from hostile_filter.measures._f5.result import f5_of
from hostile_filter.measures._neighbourhood import Neighbourhood
from hostile_filter.measures._overlap import Overlap

Record = dict[str, Any]
MAX_CONFLICTS = 100


def plain(value: Any) -> Any:
    """Return a label or a name as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


def class_names(table: Table) -> list[Any]:
    return [plain(label) for label in table.labels.classes]


def column_records(table: Table) -> list[Record]:
    return [
        {"name": plain(c.name), "role": c.role.value, "used": c.used, "leak": c.leak}
        for c in table.columns
    ]


def class_records(table: Table, **flags: np.ndarray) -> list[Record]:
    """Count each class's rows and, under each keyword, how many of them it marks."""
    labels = table.labels
    counts = {"rows": labels.sizes} | {
        name: np.bincount(labels.codes[marked], minlength=len(labels.classes))
        for name, marked in flags.items()
    }
    return [
        {"class": label} | {name: int(each[at]) for name, each in counts.items()}
        for at, label in enumerate(class_names(table))
    ]


def conflict_records(analysis: Analysis) -> list[Record]:
    """List the first groups of identical rows whose labels differ."""
    table, names = analysis.table, class_names(analysis.table)
    rows, groups = conflicts(analysis.estimate.twins, table.labels.codes)
    members = (rows[groups == group] for group in pd.unique(groups)[:MAX_CONFLICTS])
    return [
        {
            "rows": (table.rows[group[:50]] + 1).tolist(),
            "labels": [names[code] for code in table.labels.codes[group[:50]]],
            "size": len(group),
        }
        for group in members
    ]


def feature_records(table: Table, choice: Choice) -> list[Record]:
    rounds = {record["feature"]: record for record in choice.ranking.rounds.to_dict("records")}
    records = []
    for rank, position in enumerate(choice.ranking.order, start=1):
        column = table.columns[position]
        turn = rounds.get(column.name, {})
        records.append(
            {
                "name": plain(column.name),
                "rank": rank,
                "selected": rank <= choice.count,
                "role": column.role.value,
                "used": column.used,
                "score": float(choice.ranking.scores[position]),
                "gain": turn.get("gain"),
                "discriminated": turn.get("discriminated"),
                "running_share": 1 - turn["rows_left"] / len(table.rows) if turn else None,
                "rules": [
                    {"class": plain(label), "rule": interval.rule}
                    for label, interval in turn.get("intervals", {}).items()
                ],
            }
        )
    return records


def hostility_record(table: Table, result: HostilityResult) -> Record:
    names, pairwise = class_names(table), result.pairwise.to_numpy()
    classes = [
        record
        | {
            "hostility": float(share),
            "mostly_from": names[causes.argmax()] if causes.any() else None,
        }
        for record, share, causes in zip(
            class_records(table), result.per_class, pairwise, strict=True
        )
    ]
    return {
        "dataset": result.dataset,
        "delta": result.delta,
        "layer": result.layer,
        "classes": classes,
        "pairwise": pairwise.tolist(),
    }


def measure_records(table: Table) -> tuple[list[Record], list[str]]:
    """Compute F5 and the classics. One that is too costly gets no value, and a notice."""
    overlap, near = Overlap(table), Neighbourhood(table)
    measures: dict[str, tuple[Callable[[], Any], str]] = {
        "F5": (lambda: f5_of(table).score, "rows that no feature's one-class runs discriminate"),
        "F1": (overlap.f1, "overlap of the classes along the best feature"),
        "F1v": (overlap.f1v, "overlap of the classes along the best direction"),
        "F2": (overlap.f2, "volume where the classes' ranges overlap"),
        "F3": (overlap.f3, "rows in the best feature's overlap"),
        "F4": (overlap.f4, "rows in the overlap of every feature in turn"),
        "kDN": (near.kdn, "neighbours with another label, of 5"),
        "R-value": (near.r_value, "rows with more than 3 such neighbours, of 7"),
        "N1": (near.n1, "rows that the spanning tree joins to another class"),
        "N2": (near.n2, "distance to the own class against the others"),
        "N3": (near.n3, "error of the nearest neighbour"),
        "LSC": (near.lsc, "rows no nearer than the nearest enemy"),
    }
    records, notices = [], []
    for name, (compute, meaning) in measures.items():
        report(f"Measuring {name}")
        try:
            value = float(compute())
        except DataError as too_costly:
            value = None
            notices.append(f"Skipped: {too_costly}")
        records.append({"name": name, "value": value, "harder": "higher", "meaning": meaning})
    return records, notices
