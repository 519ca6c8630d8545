"""Take every cell out of a report, so that it can go to someone who may not see the table.

The names of the columns, the classes and the tags stay, and so do the rows' numbers.
"""

from dataclasses import replace
from typing import Any

from hostile_filter._messages import Notice
from hostile_filter._report.findings import AuditFindings, BatchReport

HIDDEN = "(hidden)"


def without_values(findings: AuditFindings | BatchReport) -> Any:
    classes: list[Any] = findings.classes
    is_numeric = findings.target_type == "continuous"
    labels = dict.fromkeys(["label", "suggestion", "alternative"] * is_numeric, HIDDEN)
    cells = dict.fromkeys(["item", "id", "expected", "expected_range", "slip"])
    changes: dict[str, Any] = {
        "suspects": [
            replace(each, **labels, **cells, reason="", votes=[], values={})  # type: ignore
            for each in findings.suspects
        ],
        "annotators": [
            replace(each, name=f"Annotator {at}") for at, each in enumerate(findings.annotators, 1)
        ],
        "classes": [
            replace(each, class_=f"Range {at}") if is_numeric else each
            for at, each in enumerate(classes, 1)
        ],
        "notices": _codes_alone(findings.notices), "stretch": None,
    }  # fmt: skip
    if isinstance(findings, AuditFindings):
        changes["features"] = [replace(each, rules=[]) for each in findings.features]
        return replace(findings, hides_values=True, **changes)
    columns = [
        replace(each, batch=HIDDEN, reference=HIDDEN, difference=each.difference and HIDDEN)
        for each in findings.columns
    ]
    suggestions = [
        replace(each, suggestion=HIDDEN, expected_range=None) if is_numeric else each
        for each in findings.suggestions
    ]
    faults = _codes_alone(findings.faults)
    return replace(findings, **changes, columns=columns, suggestions=suggestions, faults=faults)


def _codes_alone(notices: list[Notice]) -> list[Notice]:
    """Any notice may quote a cell."""
    codes = dict.fromkeys(notice.code for notice in notices)
    return [Notice(code, f"A note with the code '{code}'. Its text is hidden.") for code in codes]
