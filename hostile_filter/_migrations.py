"""Everything that is here only because users have stored it: pickles and review files.

A pickle names only public classes, and holds plain data otherwise. Those of earlier releases name
private modules too, so importing this module puts stand-ins in the place of the ones that are gone.
"""

from __future__ import annotations

import inspect
import io
import json
import re
import sys
from dataclasses import asdict, replace
from functools import partial
from types import ModuleType
from typing import Any, Self

import numpy as np
import pandas as pd

from hostile_filter._decision.gate import Gate
from hostile_filter._diagnostics.agreement import Agreement
from hostile_filter._diagnostics.contradictions import Contradictions
from hostile_filter._diagnostics.noise_range import NoiseRange
from hostile_filter._diagnostics.rare_but_true import PATTERN_FIELDS
from hostile_filter._diagnostics.sampling import CheckList
from hostile_filter._files.arff import ArffSource
from hostile_filter._files.json_records import JsonSource, frame_of
from hostile_filter._files.nesting import top_fields
from hostile_filter._files.parquet import ParquetSource
from hostile_filter._files.records import Scan
from hostile_filter._files.source import Source
from hostile_filter._files.text import TextSource
from hostile_filter._findings import Stretch
from hostile_filter._intervals.rules import Interval
from hostile_filter._messages import Notice

SCORES_FORMAT = 2


class _Stored:
    """Takes the fields of any pickled object whose class is gone."""

    def __new__(cls, *_: object) -> Self:
        return super().__new__(cls)


RETIRED_MODULES: dict[str, dict[str, type]] = {
    "measures._f5.rounds": {"Interval": Interval},
    "_decision.items": {"ItemRule": _Stored},
    "_decision.numbers": {"NumberRule": _Stored},
    "_decision.tags": {"TagRule": _Stored},
    "_model.annotator_rates": {"Stretch": Stretch},
    "_trust": {},
    "_trust.agreement": {"Agreement": Agreement},
    "_trust.comparison": {"Comparison": _Stored},
    "_trust.sampling": {"CheckList": CheckList},
    "_trust.surplus": {"Difference": _Stored},
}
for _name, _classes in RETIRED_MODULES.items():
    _module = ModuleType(f"hostile_filter.{_name}")
    sys.modules[_module.__name__] = _module
    vars(_module).update(_classes)


class OpensOldPickles:
    """Gives an estimator from an earlier release the defaults of the parameters that it lacks."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            parameter.name: parameter.default
            for parameter in parameters
            if parameter.default is not parameter.empty
        }
        super().__setstate__(defaults | state)  # type: ignore[misc]


def scores_as_plain_data(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the state of a `LabelScores` to pickle. It leaves out the table."""
    stretch = fields["stretch"]
    return fields | {
        "format": SCORES_FORMAT,
        "notices": [(notice.code, str(notice)) for notice in fields["notices"]],
        "stretch": stretch and asdict(stretch),
        "_check_list": vars(fields["_check_list"]),
        "_gate": asdict(replace(fields["_gate"], notices=[])),
        "_frame": None,
    }


def scores_from_plain_data(state: dict[str, Any]) -> dict[str, Any]:
    fields = dict(state)
    if (stored_format := fields.pop("format", 1)) == 1:
        return _scores_of_format_1(fields)
    if stored_format > SCORES_FORMAT:
        raise ValueError(
            f"These scores were pickled in format {stored_format}. Upgrade hostile-filter."
        )
    notices, gate = [Notice(*notice) for notice in fields["notices"]], dict(fields["_gate"])
    gate["noise"], gate["notices"] = NoiseRange(**gate["noise"]), notices
    gate["contradictions"] = gate["contradictions"] and Contradictions(**gate["contradictions"])
    return fields | {
        "notices": notices,
        "stretch": fields["stretch"] and Stretch(**fields["stretch"]),
        "_check_list": CheckList(**fields["_check_list"]),
        "_gate": Gate(**gate),
    }


def _scores_of_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no noise range, so derive one from the rows' hostility."""
    gate, rate = fields["_gate"], fields["noise_rate"]
    summary, comparison = gate.summary, gate.summary.comparison
    contradictions = comparison.agreement.contradictions if comparison else None
    high = (
        contradictions.most_wrong
        if contradictions
        else np.nan_to_num(fields["rows"]["hostility"].mean())
    )
    # Without `can_tell`, hostility is no upper bound: leakage may have hidden the errors.
    noise = NoiseRange(rate, 0, float(max(rate, high)) if fields["can_tell"] else 1.0)
    if interval := fields["noise_interval"]:
        noise = NoiseRange(rate, interval[0], interval[1], is_measured=True)
    n_labelled, n_unknown, n_checked = (
        int(summary.total(name)) for name in ("rows", "unknown", "checked")
    )
    return fields | {
        "noise_range": noise.ends,
        "patterns": pd.DataFrame(columns=PATTERN_FIELDS),
        "soft_labels": None,
        "_headline": f"{noise.in_words} of the labels may be wrong.",
        "_gate": Gate(
            noise,
            gate.n_rows,
            n_labelled,
            n_unknown,
            n_checked,
            gate.notices,
            gate.empty_columns,
            contradictions,
            comparison.usual_rate if comparison else 0,
        ),
    }


def as_first_released(source: Source) -> tuple[Source, np.ndarray | None]:
    """Return a file with the cells that version 0.1 saw, which its review files digest.

    If that version saw other rows, also return each one's position today, or a negative number.
    """
    plain_file = partial(Source, target=source.target, format=source.format)
    if isinstance(source, ParquetSource):
        return replace(source, table=replace(source.parts, int96_unit="ns").whole(False)), None
    if isinstance(source, JsonSource):
        fields = top_fields(list(map(json.loads, source.texts)))
        return replace(source, frame=frame_of({field.name: field.cells for field in fields})), None
    if isinstance(source, ArffSource):
        return plain_file(frame=_arff_cells("".join(source.lines), list(source.frame))), None
    if isinstance(source, TextSource) and source.as_quoted:
        data, starts = source.records.data, source.records.starts
        scan = Scan.of(data, int(starts[0]), source.as_quoted)
        records = scan.records(data, source.as_quoted, source.records.width)
        places = np.searchsorted(starts, records.starts)
        return replace(source, frame=source.frame.iloc[places], records=records), places
    if not source.more_headers:
        return source, None
    above = pd.DataFrame(list(source.more_headers), columns=source.frame.columns, dtype=object)
    rows = pd.concat([above, source.cells(np.arange(len(source.frame)))], ignore_index=True)
    return plain_file(frame=rows), np.arange(len(rows)) - len(above)


def _arff_cells(body: str, names: list[str]) -> pd.DataFrame:
    quote = re.search(r"""(?:^|,) *(['"])""", body, re.MULTILINE)
    cells = pd.read_csv(
        io.StringIO(body),
        names=names,
        usecols=range(len(names)),
        index_col=False,
        dtype=str,
        keep_default_na=False,
        skipinitialspace=True,
        quotechar=quote[1] if quote else "'",
        escapechar="\\" if quote else None,
    )
    return cells.replace(["?", "<null>"], "")
