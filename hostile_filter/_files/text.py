"""A text file's table. Its records stay as read, so that they can go back unchanged."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain

import numpy as np
import pandas as pd

from hostile_filter._data.containers import text_of
from hostile_filter._files.cells import fits_float, spelt
from hostile_filter._files.records import MISSING, Dialect, Records
from hostile_filter._files.source import Selection, Source
from hostile_filter._runtime.arrays import slices
from hostile_filter._saving import Content

WRITTEN_RECORDS = 2_000


@dataclass(kw_only=True)
class TextSource(Source):
    # Everything above the header, then the header itself if there is one.
    preamble: str
    header: str
    further_headers: Sequence[str] = ()
    # Whether the header lacks a field for the first column.
    row_names: bool = False
    # The columns whose points group thousands.
    grouped: Sequence[str] = ()
    # Where quotes are plain text: the dialect in which they would not be.
    as_quoted: Dialect | None = None
    records: Records
    encoding: str

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        return self.records.take(rows).cells(list(self.frame), dtype=str).fillna("")

    def as_written(self, names: Sequence[Hashable]) -> pd.DataFrame:
        if not names:
            return self.frame
        frame = self.frame.copy(deep=False)
        written = self.records.cells(list(frame), usecols=list(names), dtype=str).fillna("")
        for name, texts in written.items():
            # Plain whole numbers lose nothing, and results give them as numbers.
            if frame[name].dtype.kind not in "iu" or (frame[name].astype(str) != texts).any():
                frame[name] = texts
        return frame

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
            if (
                blank.all()
                or name in self.grouped
                or (name in self.categorical and (blank & (text != "")).any())
            ):
                continue
            if (whole | blank).all():
                cells[name] = text.mask(blank, "0").astype("int64").astype("Int64").mask(blank)
            elif name not in self.verbatim and (whole & (text.str.len() < 16) | real | blank).all():
                risky = real & ((text.str.len() > 16) | text.str.contains("[eE]"))
                if all(fits_float(Decimal(number)) for number in text[risky]):
                    cells[name] = text.mask(blank, "nan").to_numpy(object).astype(float)
        return cells

    def faithful(self, selection: Selection) -> Content | None:
        chosen = self.records.take(selection.rows)
        if selection.only_rows:
            top = "".join([self.preamble, self.header, *self.further_headers]).encode()
            if self.encoding != "utf-8":
                return chosen.joined(top).decode().encode(self.encoding)
            blocks = slices(len(chosen), WRITTEN_RECORDS)
            return chain([top], (chosen.take(block).joined() for block in blocks))
        names, rows = list(self.frame), selection.rows
        header, further, records = self.header, self.further_headers, chosen.texts()
        for name, new in selection.new_cells(self.target).items():
            for at, cell in zip(np.searchsorted(rows, list(new)), new.values(), strict=True):
                label = self.records.dialect.quoted(spelt(cell))
                records[at] = self._edited(records[at], new=(names.index(name), label))
        if selection.columns is not None:
            keep = [names.index(name) for name in selection.columns]
            header = self._edited(
                header, [at - self.row_names for at in keep if at >= self.row_names]
            )
            further, records = (
                [self._edited(record, keep) for record in block] for block in (further, records)
            )
            names = list(selection.columns)
        if added := list(selection.extra):
            every = range(len(names))
            header = self._edited(header, range(len(names) - self.row_names), append=added)
            further = [self._edited(line, every, append=added) for line in further]
            cells = zip(*map(self._spelt, selection.extra.values()), strict=True)
            records = [
                self._edited(record, every, append=added_cells)
                for record, added_cells in zip(records, cells, strict=True)
            ]
        return "".join([self.preamble, header, *further, *records]).encode(self.encoding)

    def _spelt(self, values: np.ndarray) -> list[str]:
        mark = "," if self.decimal_comma and values.dtype.kind == "f" else "."
        return [text_of(value).replace(".", mark) for value in values.tolist()]

    def _edited(
        self,
        record: str,
        keep: Sequence[int] | None = None,
        new: tuple[int, str] | None = None,
        append: Sequence[str] = (),
    ) -> str:
        if not record:
            return record
        body = record.rstrip("\r\n")
        fields = self.records.dialect.raw_fields(body)
        if new:
            at, cell = new
            fields += [""] * (at + 1 - len(fields))
            fields[at] = fields[at][: len(fields[at]) - len(fields[at].lstrip(" "))] + cell
        if keep is not None:
            fields = [fields[at] if at < len(fields) else "" for at in keep]
        fields += map(self.records.dialect.quoted, append)
        return self.records.dialect.sep.join(fields) + record[len(body) :]
