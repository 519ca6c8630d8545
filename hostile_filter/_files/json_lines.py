"""JSON Lines: one object a line. Kept lines go back as they were."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd

from hostile_filter._files.cells import as_json, fits_float, is_missing
from hostile_filter._files.headers import name_columns
from hostile_filter._files.source import ReadOptions, Selection, Source
from hostile_filter._messages import DataError

_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')
_DECODER = json.JSONDecoder()


@dataclass(kw_only=True)
class JsonLinesSource(Source):
    lines: list[bytes]
    # The file's own key for each column of `frame`.
    keys: dict[str, str]
    bom: str
    encoding: str

    def typed_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Keep the digits of a number that has more than a float can hold."""
        records = [json.loads(self.lines[row], parse_float=_number) for row in rows.tolist()]
        return _frame(records, self.keys)

    def faithful(self, selection: Selection) -> bytes | None:
        lines = b"".join(self._written(selection))
        return (self.bom + lines.decode()).encode(self.encoding)

    def _written(self, selection: Selection) -> Iterator[bytes]:
        new = selection.new_cells(self.target)
        for at, row in enumerate(selection.rows.tolist()):
            line = self.lines[row]
            if selection.columns is None and not selection.extra and row not in selection.labels:
                yield line
                continue
            record = _members(line.decode())
            record |= {self.keys[name]: _value(own[row]) for name, own in new.items() if row in own}
            if selection.columns is not None:
                wanted = {self.keys[name] for name in selection.columns}
                record = {key: value for key, value in record.items() if key in wanted}
            record |= {name: as_json(values[at]) for name, values in selection.extra.items()}
            yield _line(record) + line[len(line.rstrip(b"\r\n")) :]


def read_json_lines(data: bytes, bom: str, options: ReadOptions) -> JsonLinesSource:
    lines, records = [], []
    for number, line in enumerate(data.splitlines(keepends=True), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise DataError(
                f"Line {number} is not one whole JSON object. Mend or delete it: JSON Lines has "
                "one object on each line, with no brackets or commas around them."
            )
        lines.append(line)
        records.append(record)
    own = list(dict.fromkeys(key for record in records for key in record))
    if not own:
        raise DataError("The file is empty: it has no rows.")
    names, target = name_columns(own, replace(options, header=True))
    keys = dict(zip(names, own, strict=True))
    return JsonLinesSource(
        frame=_frame(records, keys),
        target=target,
        format="jsonl",
        lines=lines,
        keys=keys,
        bom=bom,
        encoding=options.encoding,
    )


def _frame(records: list[dict[str, object]], keys: dict[str, str]) -> pd.DataFrame:
    # Objects keep large whole numbers exact, even beside a null.
    columns = {name: [record.get(key) for record in records] for name, key in keys.items()}
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})


def _number(text: str) -> float | Decimal:
    return float(text) if fits_float(Decimal(text)) else Decimal(text)


def json_lines_bytes(cells: pd.DataFrame) -> bytes:
    names = list(map(str, cells.columns))
    rows = zip(*(map(_value, column.tolist()) for _, column in cells.items()), strict=True)
    return b"".join(_line(dict(zip(names, row, strict=True))) + b"\n" for row in rows)


def _value(cell: object) -> str:
    return "null" if is_missing(cell) else str(cell) if isinstance(cell, Decimal) else as_json(cell)


def _members(line: str) -> dict[str, str]:
    """Return the text of each value, since reading a number and writing it again may round it."""
    members, at = {}, 0
    while found := _KEY.match(line, at):
        at = _DECODER.raw_decode(line, found.end())[1]
        members[json.loads(found[1])] = line[found.end() : at]
    return members


def _line(members: dict[str, str]) -> bytes:
    text = "{" + ", ".join(f"{as_json(key)}: {value}" for key, value in members.items()) + "}"
    # A lone surrogate has no UTF-8 form, and goes back as the escape that it came from.
    return text.encode(errors="backslashreplace")
