"""Find the separator and the header of a CSV or TSV file."""

import csv
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from hostile_filter._files.records import Dialect, find_records, lines
from hostile_filter._files.source import (
    HEAD_ROWS,
    ReadOptions,
    find_header,
    first_full_row,
    name_columns,
)
from hostile_filter._files.text import TextSource
from hostile_filter._messages import Notice, counted
from hostile_filter._tables import parsing

MAX_CELL_CHARACTERS = 10_000_000
# In order of preference: commas also turn up inside the numbers of a file that uses another.
SEPARATORS = "\t;|, "


def read_delimited(data: bytes, bom: str, options: ReadOptions, format: str) -> TextSource:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    dialect, preamble, first = _layout(list(islice(lines(data), 5 * HEAD_ROWS)), options)
    cells, header = dialect.split(first), first if options.header else ""
    while header and len(cells) > 1 and not cells[-1].strip():  # A trailing separator.
        cells.pop()
    records = find_records(data, len((preamble + header).encode()), dialect, len(cells))
    head = [dialect.split(record) for record in records.take(slice(HEAD_ROWS)).texts()]
    if not header and len(cells) > 1 and not any(row[-1].strip() for row in head):
        cells.pop()
    names, target = name_columns(cells, options)

    notices, own = [], header.encode()
    alike = np.flatnonzero(records.stops - records.starts == len(own))
    if repeats := [at for at in alike.tolist() if data.startswith(own, records.starts[at])]:
        records = records.take(np.delete(np.arange(len(records)), repeats))
        text = f"Skipped {counted(len(repeats), 'repeat')} of the header row."
        notices.append(Notice("repeated-header", text))
    sample = pd.Series([cell for row in head for cell in row[:200]], dtype=object)
    decimal_comma = bool(parsing.has_decimal_commas(parsing.folded(sample)))
    return TextSource(
        frame=records.typed_frame(names, target, decimal_comma),
        target=target,
        format=format,
        decimal_comma=decimal_comma,
        notices=notices,
        preamble=bom + preamble,
        header=header,
        records=records,
        encoding=options.encoding,
    )


def _layout(head: list[str], options: ReadOptions) -> tuple[Dialect, str, str]:
    """Return the dialect, the text above the table, and the table's first record."""
    readings = [_reading(head, Dialect(sep), options) for sep in options.sep or SEPARATORS]
    return max(readings, key=lambda reading: reading[0])[1]


def _reading(
    head: list[str], dialect: Dialect, options: ReadOptions
) -> tuple[tuple[bool, ...], tuple[Dialect, str, str]]:
    """Read the top of the file under one separator, and say how well that fits."""
    reader = csv.reader(head, **dialect.options)
    starts, rows = [0], []
    for row in islice(reader, HEAD_ROWS):
        rows.append(row if any(cell.strip(SEPARATORS + "\x1a") for cell in row) else [])
        starts.append(reader.line_num)
    named = find_header(rows, options.target) if options.header else None
    at = first_full_row(rows) if named is None else named
    width, count = Counter(len(row) for row in rows[at:] if row).most_common(1)[0]
    regular = width > 1 and count >= 0.8 * sum(map(bool, rows[at:]))
    # Spaces turn up in any text, so they count as the separator only in regular rows.
    splits = len(rows[at]) > 1 and (regular or dialect.sep != " ")
    above, first = "".join(head[: starts[at]]), "".join(head[starts[at] : starts[at + 1]])
    return (splits and named is not None, regular, splits), (dialect, above, first)
