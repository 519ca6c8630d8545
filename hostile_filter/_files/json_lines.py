"""JSON Lines: one object a line. Kept lines go back as they were."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._files.source import ReadOptions, Selection, Source, name_columns
from hostile_filter._messages import DataError
from hostile_filter._tables.containers import text_of


@dataclass(kw_only=True)
class JsonLinesSource(Source):
    lines: list[bytes]
    # The file's own key for each column of `frame`.
    keys: dict[str, str]
    bom: str
    encoding: str

    def faithful(self, selection: Selection) -> bytes | None:
        lines = b"".join(self._written(selection))
        return (self.bom + lines.decode()).encode(self.encoding)

    def _written(self, selection: Selection) -> Iterator[bytes]:
        for at, row in enumerate(selection.rows.tolist()):
            line = self.lines[row]
            if selection.columns is None and not selection.extra and row not in selection.labels:
                yield line
                continue
            record = json.loads(line)
            if row in selection.labels:
                record[self.keys[self.target]] = selection.labels[row]
            if selection.columns is not None:
                wanted = {self.keys[name] for name in selection.columns}
                record = {key: value for key, value in record.items() if key in wanted}
            if selection.extra:
                record[selection.extra[0]] = selection.extra[1][at]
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
            raise DataError(f"Line {number} is not one whole JSON object. Mend or delete it.")
        lines.append(line)
        records.append(record)
    own = list(dict.fromkeys(key for record in records for key in record))
    if not own:
        raise DataError("The file is empty: it has no rows.")
    names, target = name_columns(own, ReadOptions(target=options.target))
    # Objects keep large whole numbers exact, even beside a null.
    columns = {
        name: pd.Series([record.get(key) for record in records], dtype=object)
        for name, key in zip(names, own, strict=True)
    }
    return JsonLinesSource(
        frame=pd.DataFrame(columns),
        target=target,
        format="jsonl",
        lines=lines,
        keys=dict(zip(names, own, strict=True)),
        bom=bom,
        encoding=options.encoding,
    )


def json_lines_bytes(cells: pd.DataFrame) -> bytes:
    rows = zip(*(column.tolist() for _, column in cells.items()), strict=True)
    values = ([None if _is_missing(cell) else cell for cell in row] for row in rows)
    return b"".join(_line(dict(zip(cells.columns, row, strict=True))) + b"\n" for row in values)


def _is_missing(cell: object) -> bool:
    return pd.api.types.is_scalar(cell) and bool(pd.isna(cell))


def _line(record: dict[str, Any]) -> bytes:
    text = json.dumps(record, ensure_ascii=False, default=_as_json)
    # A lone surrogate has no UTF-8 form, and goes back as the escape that it came from.
    return text.encode(errors="backslashreplace")


def _as_json(cell: object) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else text_of(cell)
