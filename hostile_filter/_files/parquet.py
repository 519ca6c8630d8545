"""Parquet files, which keep their schema."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._files.source import ReadOptions, Selection, Source, name_columns
from hostile_filter._messages import DataError, require
from hostile_filter._tables.containers import text_of


@dataclass(kw_only=True)
class ParquetSource(Source):
    arrow: Any
    # The file's own name for each column of `frame`.
    fields: dict[str, str]

    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        taken = self.arrow.select(list(self.fields.values())).take(rows)
        cells = taken.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
        return cells.set_axis(list(self.fields), axis=1)

    def faithful(self, selection: Selection) -> bytes | None:
        pa, table = require("pyarrow", "parquet"), self.arrow
        if selection.labels:
            field = table.schema.field(self.fields[self.target])
            labels = table[field.name].to_pylist()
            for row, label in selection.labels.items():
                labels[row] = label
            try:
                column = pa.array(labels, field.type)
            except pa.ArrowException:
                raise DataError(
                    f"A new label does not fit the target's type, {field.type}."
                ) from None
            table = table.set_column(table.schema.get_field_index(field.name), field, column)
        table = table.take(selection.rows)
        if selection.columns is not None:
            dropped = [own for name, own in self.fields.items() if name not in selection.columns]
            table = table.drop_columns(dropped)
        if selection.extra:
            name, values = selection.extra
            table = table.append_column(name, pa.array(values, from_pandas=True))
        return _bytes(table)


def read_parquet(data: bytes, options: ReadOptions) -> ParquetSource:
    pa = require("pyarrow", "parquet")
    try:
        arrow = require("pyarrow.parquet", "parquet").ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"The file is no readable Parquet ({error}). Write it again.") from None
    # A pandas index is stored as a column, but is no feature.
    index = (arrow.schema.pandas_metadata or {}).get("index_columns", [])
    own = [name for name in arrow.column_names if name not in index]
    names, target = name_columns(own, ReadOptions(target=options.target))
    frame = arrow.select(own).to_pandas(ignore_metadata=True, date_as_object=False)
    return ParquetSource(
        frame=frame.set_axis(names, axis=1),
        target=target,
        format="parquet",
        arrow=arrow,
        fields=dict(zip(names, own, strict=True)),
    )


def parquet_bytes(cells: pd.DataFrame) -> bytes:
    pa, columns = require("pyarrow", "parquet"), {}
    for name, column in cells.items():
        try:
            columns[str(name)] = pa.array(column, from_pandas=True)
        except pa.ArrowException:  # A sheet's column may mix numbers and text.
            columns[str(name)] = pa.array([text_of(cell) or None for cell in column])
    return _bytes(pa.table(columns))


def _bytes(table: Any) -> bytes:
    buffer = io.BytesIO()
    require("pyarrow.parquet", "parquet").write_table(table, buffer)
    return buffer.getvalue()
