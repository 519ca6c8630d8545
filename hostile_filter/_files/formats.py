"""The one way in and the one way out: choose a format by its extension."""

import csv
import sys
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from hostile_filter._files import arff, arrow, excel, packing, workbook
from hostile_filter._files.cells import NESTED, holding, spelt, written_as_text
from hostile_filter._files.delimited import read_delimited
from hostile_filter._files.foreign import refuse_foreign_file
from hostile_filter._files.json_documents import is_json
from hostile_filter._files.json_records import JsonSource, json_bytes, read_json
from hostile_filter._files.parquet import read_parquet
from hostile_filter._files.parquet_parts import MAGIC, Parts
from hostile_filter._files.records import Dialect
from hostile_filter._files.source import ReadOptions, Selection, Source
from hostile_filter._files.text import TextSource
from hostile_filter._messages import DataError, Notice, require
from hostile_filter._runtime.arrays import slices
from hostile_filter._runtime.progress import report
from hostile_filter._saving import Content

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".parq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".arff": "arff",
    ".dat": "keel",
}
# Any of these, and standard input or output, is text in whatever style it has.
PLAIN_TEXT = ("", ".txt", ".data")
JSON = ("json", "jsonl")
# A workbook with this name must hold macros, or a spreadsheet will not open it.
READ_ONLY = (".xlsm",)
EXTRAS = {"xlsx": ("xlsxwriter", "excel"), "parquet": ("pyarrow", "parquet")}
BOM = "\ufeff"
WRITTEN_ROWS = 50_000


def extension(path: str) -> str:
    # pandas' manual names a Parquet file with compressed pages so.
    name = packing.inner_name(path).lower().replace(".parquet.gzip", ".parquet")
    return Path(name).suffix


def read(path: str, options: ReadOptions) -> Source:
    report("Reading")
    if path != "-" and Path(path).is_dir():
        return read_parquet(Parts.of_path(path), options)
    data, name = (sys.stdin.buffer.read(), path) if path == "-" else packing.unpacked(path)
    refuse_foreign_file(data, extension(name), path)
    format = FORMATS.get(extension(name), "text")
    if format == "xlsx":
        return excel.read_excel(data, options)
    if format == "parquet" or data[:4] == data[-4:] == MAGIC:
        return read_parquet(Parts.of_bytes(data, path), options)
    try:
        if not (options.encoding == "utf-8" and data.isascii()):  # Those bytes would not change.
            data = data.decode(options.encoding).encode()
        # In UTF-16, each line ends in a NUL. Many of them mean no text at all.
        if b"\0" in data and (data.count(b"\0") > len(data) / 100 or b"\n\0" in data[:1_000]):
            raise UnicodeError
    except UnicodeError:
        raise DataError(
            f"'{path}' is not {options.encoding} text. Name its encoding with --encoding, such as "
            "cp1252 or utf-16, or save it as UTF-8."
        ) from None
    bom = BOM if data.startswith(BOM.encode()) else ""
    data = data.removeprefix(BOM.encode())
    if (nul := data.find(b"\0")) >= 0:
        line = len(data[: nul + 1].splitlines())
        raise DataError(f"Line {line} of '{path}' holds a NUL, which is no text. Delete it.")
    if format in JSON or (format == "text" and is_json(data)):
        return read_json(data, bom, options, format)
    try:
        reader = arff.read_arff if arff.is_arff(data) else read_delimited
        return reader(data, bom, options, format)
    except (csv.Error, pd.errors.ParserError) as error:
        raise DataError(f"Cannot split '{path}' into cells ({error}). Check its quotes.") from None


def render_all(
    source: Source, selections: Mapping[str, Selection]
) -> tuple[dict[str, Content], list[Notice]]:
    """Return the content for each path, and what the formats could not hold."""
    files, notices = {}, []
    for path, selection in selections.items():
        files[path], file_notices = render(source, selection, path)
        notices += file_notices
    return files, list(dict.fromkeys(notices))


def render(source: Source, selection: Selection, path: str) -> tuple[Content, list[Notice]]:
    """Return the selection in the format that `path` asks for."""
    report("Writing")
    format = FORMATS.get(extension(path))
    if format is None:
        as_it_was = source.format not in ("xlsx", "parquet")
    else:
        as_it_was = format == source.format or (format, source.format) == ("csv", "text")
    if as_it_was and (content := source.faithful(selection)) is not None:
        return packing.packed(content, path), []

    if isinstance(source, JsonSource) and format in JSON:
        return packing.packed(source.in_other_frame(selection, format), path), []
    stays_text = isinstance(source, TextSource) and not source.decimal_comma
    cells = source.converted(selection, typed=not (stays_text and format in ("csv", "tsv", None)))
    if source.more_headers and format == source.format:
        above = pd.DataFrame(list(source.more_headers), columns=source.frame.columns)
        cells = pd.concat([above.reindex(columns=cells.columns), cells], ignore_index=True)
    return render_frame(cells, path, source.target, list(source.categorical))


def render_frame(
    cells: pd.DataFrame, path: str, target: str = "", nominal: list[str] | None = None
) -> tuple[bytes, list[Notice]]:
    format = FORMATS.get(extension(path), "csv")
    if format == "xlsx":
        data, notices = workbook.excel_bytes(cells)
    elif format == "parquet":
        table, notices = arrow.from_cells(cells)
        data = arrow.to_bytes(table)
    elif format in JSON:
        data = json_bytes(cells, format)
        notices = written_as_text(holding(cells, (bytes,)), "JSON")
    else:
        if format in ("arff", "keel"):
            data = arff.arff_bytes(cells, target, nominal or [], keel=format == "keel")
        else:
            data = _delimited_bytes(cells, Dialect("\t" if format == "tsv" else ","))
        notices = written_as_text(holding(cells, (bytes, *NESTED)), format.upper())
    return packing.packed(data, path), notices


def _delimited_bytes(cells: pd.DataFrame, dialect: Dialect) -> bytes:
    records = [dialect.record(map(str, cells.columns))]
    for block in slices(len(cells), WRITTEN_ROWS):
        report("Writing", block.start, len(cells))
        columns = (map(spelt, column.tolist()) for _, column in cells[block].items())
        records += map(dialect.record, zip(*columns, strict=True))
    return "".join(records).encode(errors="backslashreplace")


def check_format(path: str, like: str) -> None:
    """Refuse an output whose format is unknown or not installed, before any work is done."""
    written = [suffix for suffix in FORMATS if suffix not in READ_ONLY]
    allowed = {*written, *PLAIN_TEXT, extension(like)}.difference(READ_ONLY)
    if extension(path) not in allowed:
        raise DataError(f"Cannot write '{path}'. End its name in one of {', '.join(written)}.")
    if needed := EXTRAS.get(FORMATS.get(extension(path), "")):
        require(*needed)


def check_size(path: str | None, n_rows: int, n_columns: int) -> None:
    if path and FORMATS.get(extension(path)) == "xlsx":
        workbook.check_size(n_rows, n_columns)
