"""A text file's table. Its records stay as read, so that they can go back unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hostile_filter._files.records import MISSING, Records
from hostile_filter._files.source import (
    Selection,
    Source,
)
from hostile_filter._tables.containers import text_of


@dataclass(kw_only=True)
class TextSource(Source):
    # Everything above the header, then the header itself if there is one.
    preamble: str
    header: str
    records: Records
    encoding: str

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        return self.records.take(rows).cells(list(self.frame), dtype=str).fillna("")

    def typed_cells(self, rows: np.ndarray) -> pd.DataFrame:
        """Turn a column into numbers only where that loses nothing: `00501` stays text."""
        cells = self.cells(rows)
        for name, column in cells.items():
            text = column.str.strip().str.replace(",", "." if self.decimal_comma else ",")
            blank = text.isin(MISSING)
            whole = text.str.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})")
            real = text.str.fullmatch(
                r"-?(?:(?:0|[1-9][0-9]*)?\.[0-9]+|[0-9](?:\.[0-9]+)?[eE][-+]?[0-9]+)"
            )
            if blank.all():
                continue
            if (whole | blank).all():
                cells[name] = text.mask(blank, "0").astype("int64").astype("Int64").mask(blank)
            elif (whole & (text.str.len() < 16) | real | blank).all():
                cells[name] = text.mask(blank, "nan").to_numpy(object).astype(float)
        return cells

    def faithful(self, selection: Selection) -> bytes | None:
        chosen = self.records.take(selection.rows)
        if selection.only_rows:
            data = chosen.joined((self.preamble + self.header).encode())
            return data if self.encoding == "utf-8" else data.decode().encode(self.encoding)
        names, rows = list(self.frame), selection.rows
        header, records = self.header, chosen.texts()
        for at in np.searchsorted(selection.rows, list(selection.labels)):
            label = self.records.dialect.quoted(text_of(selection.labels[rows[at]]))
            records[at] = self._edited(records[at], replace=(names.index(self.target), label))
        if selection.columns is not None:
            keep = [names.index(name) for name in selection.columns]
            header, *records = (self._edited(record, keep) for record in [header, *records])
        if selection.extra:
            name, values = selection.extra
            mark = "," if self.decimal_comma else "."
            added = [name, *(text_of(value).replace(".", mark) for value in values.tolist())]
            header, *records = (
                self._edited(record, range(len(names)), append=self.records.dialect.quoted(cell))
                for record, cell in zip([header, *records], added, strict=True)
            )
        return "".join([self.preamble, header, *records]).encode(self.encoding)

    def _edited(
        self,
        record: str,
        keep: Sequence[int] | None = None,
        replace: tuple[int, str] | None = None,
        append: str | None = None,
    ) -> str:
        if not record:
            return record
        body = record.rstrip("\r\n")
        fields = self.records.dialect.raw_fields(body)
        if replace:
            at, cell = replace
            fields[at] = fields[at][: len(fields[at]) - len(fields[at].lstrip(" "))] + cell
        if keep is not None:
            fields = [fields[at] for at in keep]
        return (
            self.records.dialect.sep.join(fields if append is None else [*fields, append])
            + record[len(body) :]
        )
