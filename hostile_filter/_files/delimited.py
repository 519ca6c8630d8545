"""Find the separator and the header of a CSV or TSV file."""

import csv
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from hostile_filter._data import parsing
from hostile_filter._data.names import is_pattern
from hostile_filter._files.headers import (
    HEAD_ROWS,
    find_header,
    first_full_row,
    header_notices,
    more_headers,
    name_columns,
)
from hostile_filter._files.records import Dialect, lines
from hostile_filter._files.rows import find_rows
from hostile_filter._files.source import ReadOptions
from hostile_filter._files.text import TextSource
from hostile_filter._messages import DataError, Notice, counted

MAX_CELL_CHARACTERS = 10_000_000
# In order of preference: commas also turn up inside the numbers of a file that uses another.
SEPARATORS = "\t;|, "
_LIBSVM = re.compile(r"[-+0-9.,]+(?:[ \t]+(?:qid|[0-9]+):[-+0-9.eE]+)+\s*(?:#.*)?$")

# The dialect, the text above the table, the table's first record, and the cells of the next ones.
Top = tuple[Dialect, str, str, list[list[str]]]


def read_delimited(data: bytes, bom: str, options: ReadOptions, format: str) -> TextSource:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    top = list(islice(lines(data), 5 * HEAD_ROWS))
    if top and all(map(_LIBSVM.match, top[:5])):
        raise DataError(
            "This is a libsvm file, with cells such as 3:0.5. Save it as CSV, or load it with "
            "scikit-learn's load_svmlight_file and use the library."
        )
    readings = [_reading(top, Dialect(sep), options) for sep in options.sep or SEPARATORS]
    dialect, preamble, first, below = max(readings, key=lambda reading: reading[0])[1]
    cells, header = dialect.split(first), first if options.header else ""
    if row_names := bool(header) and _have_row_names(below, len(cells)):
        cells.insert(0, "")
    # Columns without a name at the end count only if some row fills them.
    named = max(at for at, cell in enumerate(cells, 1) if cell.strip() or at == 1)
    start = len((preamble + header).encode())
    records, notices = find_rows(data, start, dialect, named, len(cells))
    as_quoted, dialect = None if records.dialect.has_quotes else dialect, records.dialect

    header_bytes = header.encode()
    alike = np.flatnonzero(records.stops - records.starts == len(header_bytes))
    if repeats := [
        at for at in alike.tolist() if data.startswith(header_bytes, records.starts[at])
    ]:
        records = records.take(np.delete(np.arange(len(records)), repeats))
        text = f"Skipped {counted(len(repeats), 'repeat')} of the header row."
        notices.append(Notice("repeated-header", text))
    head = [
        dialect.split(record)[: records.width] for record in records.take(slice(HEAD_ROWS)).texts()
    ]
    names, target = name_columns(cells[: records.width], options, head)
    count = more_headers(head, names, target, options)
    notices += header_notices(head, count, options)
    above, head = head[:count], head[count:]
    further, records = records.take(slice(count)).texts(), records.take(slice(count, None))
    verbatim = names if options.exact else ()
    sample = pd.Series([cell for row in head for cell in row[:200]], dtype=object)
    decimal_comma = bool(parsing.has_decimal_commas(parsing.folded(sample)))
    grouped = [] if decimal_comma else _in_thousands(head, names)
    as_text = [*options.targets_among(names, target), *grouped]
    return TextSource(
        frame=records.typed_frame(names, as_text, decimal_comma, verbatim, options.n_jobs),
        target=target,
        format=format,
        decimal_comma=decimal_comma,
        more_headers=[[*row, *[""] * (len(names) - len(row))] for row in above],
        notices=notices,
        preamble=bom + preamble,
        header=header,
        further_headers=further,
        row_names=row_names,
        grouped=grouped,
        as_quoted=as_quoted,
        records=records,
        encoding=options.encoding,
    )


def _in_thousands(head: list[list[str]], names: list[str]) -> list[str]:
    """Return the columns that pandas would misread, as it takes 1.234 for a fraction."""
    columns = ([row[at].strip() for row in head if at < len(row)] for at in range(len(names)))
    return [name for name, cells in zip(names, columns, strict=True) if parsing.points_group(cells)]


def _have_row_names(rows: list[list[str]], width: int) -> bool:
    """R's write.table starts each row with its name, and leaves that out of the header."""
    longer = all(len(row) == width + 1 for row in rows) and any(row[-1].strip() for row in rows)
    return longer and len({row[0] for row in rows}) == len(rows) > 1


def _reading(
    head: list[str], dialect: Dialect, options: ReadOptions
) -> tuple[tuple[bool, ...], Top]:
    """Read the top of the file under one separator, and say how well that fits."""
    reader = csv.reader(head, **dialect.options)
    starts, rows = [0], []
    for row in islice(reader, HEAD_ROWS):
        rows.append(row if any(cell.strip(SEPARATORS + "\x1a") for cell in row) else [])
        starts.append(reader.line_num)
    named = find_header(rows, options.target) if options.header else None
    at = first_full_row(rows) if named is None else named
    if not options.header and is_pattern(options.target):  # A row of few votes is no title.
        at = next(at for at, row in enumerate(rows) if row)
    width, count = Counter(len(row) for row in rows[at:] if row).most_common(1)[0]
    regular = width > 1 and count >= 0.8 * sum(map(bool, rows[at:]))
    # Spaces turn up in any text, so they count as the separator only in regular rows.
    splits = len(rows[at]) > 1 and (regular or dialect.sep != " ")
    above, first = "".join(head[: starts[at]]), "".join(head[starts[at] : starts[at + 1]])
    below = list(filter(None, rows[at + 1 :]))
    has_no_title = splits and not any(rows[:at])
    fit = splits and named is not None, regular, splits, named is None and has_no_title
    return fit, (dialect, above, first, below)
