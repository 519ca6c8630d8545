"""The one way in and the one way out: choose a format by its extension."""

import csv
import gzip
import io
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from hostile_filter._files import arff, excel, json_lines, parquet
from hostile_filter._files.delimited import read_delimited
from hostile_filter._files.source import ReadOptions, Selection, Source
from hostile_filter._messages import DataError
from hostile_filter._runtime import report
from hostile_filter._tables.containers import text_of

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".arff": "arff",
    ".dat": "keel",
}
# Any of these, and standard input or output, is text in whatever style it has.
PLAIN_TEXT = ("", ".txt", ".data")
UNSUPPORTED = (".xls", ".ods", ".json", ".zip", ".bz2", ".xz", ".feather", ".html")
MAX_FILE_BYTES = 4 * 2**30
BOM = "\ufeff"


def extension(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def read(path: str, options: ReadOptions) -> Source:
    report("Reading")
    if extension(path) in UNSUPPORTED:
        raise DataError(
            f"Cannot read {extension(path)} files. Save it as CSV, xlsx, Parquet or JSON Lines."
        )
    format, data = FORMATS.get(extension(path), "text"), _read_bytes(path)
    if format == "xlsx":
        return excel.read_excel(data, options)
    if format == "parquet":
        return parquet.read_parquet(data, options)
    try:
        if not (options.encoding == "utf-8" and data.isascii()):  # Those bytes would not change.
            data = data.decode(options.encoding).encode()
        if b"\0" in data:
            raise UnicodeError
    except UnicodeError:
        raise DataError(
            f"'{path}' is not {options.encoding} text. Name its encoding with --encoding, such as "
            "cp1252 or utf-16, or save it as UTF-8."
        ) from None
    bom = BOM if data.startswith(BOM.encode()) else ""
    data = data.removeprefix(BOM.encode())
    if format == "jsonl":
        return json_lines.read_json_lines(data, bom, options)
    try:
        reader = arff.read_arff if arff.is_arff(data) else read_delimited
        return reader(data, bom, options, format)
    except (csv.Error, pd.errors.ParserError) as error:
        raise DataError(f"Cannot split '{path}' into cells ({error}). Check its quotes.") from None


def render(source: Source, selection: Selection, path: str) -> bytes:
    """Return the selection in the format that `path` asks for."""
    report("Writing")
    format = FORMATS.get(extension(path))
    if format is None:
        as_it_was = source.format not in ("xlsx", "parquet")
    else:
        as_it_was = format == source.format or (format, source.format) == ("csv", "text")
    if as_it_was and (data := source.faithful(selection)) is not None:
        return _packed(data, path)

    is_text = format in ("csv", "tsv", None) and not source.decimal_comma
    cells = (source.cells if is_text else source.typed_cells)(selection.rows).reset_index(drop=True)
    if selection.labels:
        labels = cells[source.target].astype(object)
        for at in np.searchsorted(selection.rows, list(selection.labels)):
            labels.iat[at] = selection.labels[selection.rows[at]]
        cells[source.target] = labels
    if selection.columns is not None:
        cells = cells[list(selection.columns)]
    if selection.extra:
        cells = cells.assign(**{selection.extra[0]: selection.extra[1]})
    return render_frame(cells, path, source.target, list(source.categorical))


def render_frame(
    cells: pd.DataFrame, path: str, target: str = "", nominal: list[str] | None = None
) -> bytes:
    format = FORMATS.get(extension(path), "csv")
    if format == "xlsx":
        data = excel.excel_bytes(cells)
    elif format == "parquet":
        data = parquet.parquet_bytes(cells)
    elif format == "jsonl":
        data = json_lines.json_lines_bytes(cells)
    elif format in ("arff", "keel"):
        data = arff.arff_bytes(cells, target, nominal or [], keel=format == "keel")
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t" if format == "tsv" else ",", lineterminator="\n")
        writer.writerow(cells.columns)
        writer.writerows(zip(*(map(text_of, c.tolist()) for _, c in cells.items()), strict=True))
        data = text.getvalue().encode()
    return _packed(data, path)


def check_format(path: str, like: str) -> None:
    """Refuse an output whose extension names no format, before any work is done."""
    if extension(path) not in (*FORMATS, *PLAIN_TEXT, extension(like)):
        raise DataError(f"Cannot write '{path}'. End its name in one of {', '.join(FORMATS)}.")


def _read_bytes(path: str) -> bytes:
    too_large = DataError(
        f"'{path}' is past the limit of {MAX_FILE_BYTES // 2**30} GiB for one file. "
        "Split it into a folder of Parquet files and use --scheduler."
    )
    if path == "-":
        return sys.stdin.buffer.read()
    if Path(path).is_dir():
        raise DataError(f"'{path}' is a folder. Name one file, or add --scheduler for Parquet.")
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise too_large
    if not path.lower().endswith(".gz"):
        return Path(path).read_bytes()
    unpacked = io.BytesIO()
    try:
        with gzip.open(path) as packed:
            while unpacked.write(packed.read(2**24)):
                if unpacked.tell() > MAX_FILE_BYTES:
                    raise too_large
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"'{path}' is no complete gzip file ({error}). Fetch it again.") from None
    return unpacked.getvalue()


def _packed(data: bytes, path: str) -> bytes:
    return gzip.compress(data, 6, mtime=0) if path.lower().endswith(".gz") else data
