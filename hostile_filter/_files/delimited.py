"""Find the separator and the header of a CSV or TSV file."""

import csv
from collections import Counter
from itertools import islice

import pandas as pd

from hostile_filter._files.records import Dialect, checked_records, each_record, typed_frame
from hostile_filter._files.source import (
    HEAD_ROWS,
    ReadOptions,
    find_header,
    first_full_row,
    name_columns,
)
from hostile_filter._files.text import TextSource
from hostile_filter._messages import counted
from hostile_filter._tables import parsing

MAX_CELL_CHARACTERS = 10_000_000
# In order of preference: commas also turn up inside the numbers of a file that uses another.
SEPARATORS = "\t;|, "


def read_delimited(lines: list[str], bom: str, options: ReadOptions, format: str) -> TextSource:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    dialect, start = _layout(lines, options)
    _, first, stop = next(each_record(lines, start, dialect, comment=None))
    cells = dialect.split(first)
    while len(cells) > 1 and not cells[-1].strip() and options.header:  # A trailing separator.
        cells.pop()
    header = first if options.header else ""
    records, width = (
        checked_records(lines, stop if header else start, dialect, len(cells)),
        len(cells),
    )
    if not header and all(not dialect.split(record)[-1].strip() for record in records[:HEAD_ROWS]):
        width -= 1
    names, target = name_columns(cells[:width], options)

    notices = []
    if header and (repeats := records.count(header)):
        records = [record for record in records if record != header]
        notices.append(f"Skipped {counted(repeats, 'repeat')} of the header row.")
    sample = [cell for record in records[:HEAD_ROWS] for cell in dialect.split(record)[:200]]
    commas = parsing.has_decimal_commas(parsing.folded(pd.Series(sample, dtype=object)))
    return TextSource(
        frame=typed_frame(records, names, dialect, target, bool(commas)),
        target=target,
        format=format,
        decimal_comma=bool(commas),
        notices=notices,
        preamble=bom + "".join(lines[:start]),
        header=header,
        records=records,
        dialect=dialect,
        encoding=options.encoding,
    )


def _layout(lines: list[str], options: ReadOptions) -> tuple[Dialect, int]:
    """Return the dialect, and the line of the header or, without one, of the first row."""
    best: tuple[tuple[bool, bool, bool], Dialect, int] | None = None
    for sep in options.sep or SEPARATORS:
        dialect = Dialect(sep)
        reader = csv.reader(lines[: 5 * HEAD_ROWS], **dialect.options)
        starts, rows = [0], []
        for row in islice(reader, HEAD_ROWS):
            rows.append(row if any(c.strip(SEPARATORS + "\x1a") for c in row) else [])
            starts.append(reader.line_num)
        named = find_header(rows, options.target) if options.header else None
        at = first_full_row(rows) if named is None else named
        width, count = Counter(len(row) for row in rows[at:] if row).most_common(1)[0]
        regular = width > 1 and count >= 0.8 * sum(map(bool, rows[at:]))
        merit = (
            named is not None and len(rows[at]) > 1 and (regular or sep != " "),
            regular,
            width > 1 and sep != " ",
        )
        if best is None or merit > best[0]:
            best = (merit, dialect, starts[at])
    assert best is not None
    return best[1], best[2]
