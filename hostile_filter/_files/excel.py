"""Workbooks. Cell values are kept; formatting, formulas and other sheets are not."""

import datetime
import io
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._files.source import (
    HEAD_ROWS,
    ReadOptions,
    Source,
    find_header,
    first_full_row,
    key,
    name_columns,
)
from hostile_filter._messages import DataError, Notice, quoted, require
from hostile_filter._tables.containers import text_of

MAX_UNPACKED_BYTES = 2**30
MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_575, 16_384, 32_767
# A spreadsheet rounds whole numbers from here on.
INEXACT = 10**15


def read_excel(data: bytes, options: ReadOptions) -> Source:
    calamine = require("python_calamine", "excel")
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise DataError(
                f"The workbook unpacks to {unpacked:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}. "
                "Save the sheet as CSV or Parquet."
            )
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name) for name in _wanted(book.sheet_names, options)}
    except (zipfile.BadZipFile, calamine.CalamineError) as error:
        raise DataError(
            f"The file is no readable xlsx workbook ({error}). Save it again."
        ) from None

    heads = {name: _values(sheet.to_python(nrows=HEAD_ROWS)) for name, sheet in sheets.items()}
    holding = [name for name in heads if find_header(heads[name], options.target) is not None]
    chosen = holding[0] if holding else max(sheets, key=lambda name: sheets[name].height)
    named = find_header(heads[chosen], options.target) if options.header else None
    start = first_full_row(heads[chosen]) if named is None else named
    rows = [row for row in _values(sheets[chosen].to_python())[start:] if any(map(key, row))]
    filled = [at for at in range(len(rows[0])) if any(key(row[at]) for row in rows)]
    names, target = name_columns([rows[0][at] for at in filled], options)
    body = rows[1:] if options.header else rows
    columns = {
        name: _column([row[at] for row in body]) for name, at in zip(names, filled, strict=True)
    }
    notice = Notice("several-sheets", f"Read sheet '{chosen}'; choose another with --sheet.")
    notices = [notice] if len(holding) > 1 else []
    return Source(frame=pd.DataFrame(columns), target=target, format="xlsx", notices=notices)


def excel_bytes(cells: pd.DataFrame, choices: dict[str, list[str]] | None = None) -> bytes:
    """`choices` gives some columns a drop-down list."""
    if len(cells) > MAX_ROWS or cells.shape[1] > MAX_COLUMNS:
        raise DataError(
            f"A sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
            "Write CSV or Parquet instead."
        )
    buffer = io.BytesIO()
    with require("xlsxwriter", "excel").Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        day, moment, bold = (
            book.add_format(style)
            for style in (
                {"num_format": "yyyy-mm-dd"},
                {"num_format": "yyyy-mm-dd hh:mm:ss"},
                {"bold": True},
            )
        )
        for at, (name, column) in enumerate(cells.items()):
            sheet.write_string(0, at, str(name), bold)
            for row, cell in enumerate(column.tolist(), start=1):
                text = text_of(cell)
                if len(text) > MAX_CELL_CHARACTERS:
                    raise DataError(
                        f"Column '{name}' has a cell past a sheet's limit of "
                        f"{MAX_CELL_CHARACTERS:,} characters. Write CSV or Parquet instead."
                    )
                if not text:
                    continue
                if isinstance(cell, bool):
                    sheet.write_boolean(row, at, cell)
                elif _is_exact_number(cell):
                    sheet.write_number(row, at, cell)
                elif isinstance(cell, datetime.date) and not getattr(cell, "tzinfo", None):
                    sheet.write_datetime(row, at, cell, day if len(text) == 10 else moment)
                else:  # Never `write`, which would turn "=1+1" into a formula.
                    sheet.write_string(row, at, text)
        sheet.autofit()
        for name, offered in (choices or {}).items():
            # A list inside the rule could hold only 255 characters, and no comma.
            hidden = book.add_worksheet()
            hidden.hide()
            for row, text in enumerate(offered):
                hidden.write_string(row, 0, text)
            at, source = cells.columns.get_loc(name), f"={hidden.name}!$A$1:$A${len(offered)}"
            rule = {"validate": "list", "source": source, "show_error": False}
            sheet.data_validation(1, at, max(len(cells), 1), at, rule)
            sheet.set_column(at, at, 16)
    return buffer.getvalue()


def _is_exact_number(cell: object) -> bool:
    if isinstance(cell, float):
        return bool(np.isfinite(cell))
    return isinstance(cell, int) and abs(cell) < INEXACT


def _wanted(names: list[str], options: ReadOptions) -> list[str]:
    if options.sheet is None:
        return names
    by_name = [name for name in names if key(name) == key(options.sheet)]
    by_number = [name for at, name in enumerate(names, start=1) if str(at) == options.sheet]
    if not by_name and not by_number:
        raise DataError(f"There is no sheet '{options.sheet}'. The sheets are {quoted(names)}.")
    return by_name or by_number


def _values(rows: list[list[Any]]) -> list[list[Any]]:
    """A sheet stores every number as a float; give the whole ones their type back."""
    return [
        [int(c) if isinstance(c, float) and c.is_integer() and abs(c) < INEXACT else c for c in row]
        for row in rows
    ]


def _column(cells: list[Any]) -> pd.Series:
    return pd.Series([None if cell == "" else cell for cell in cells], dtype=object)
