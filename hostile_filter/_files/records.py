"""Cut lines of text into records, and records into cells."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd

from hostile_filter._messages import DataError, counted

MISSING = ["", "?", "NA", "N/A", "NaN", "nan", "NULL", "null"]


@dataclass(frozen=True)
class Dialect:
    sep: str
    quote: str = '"'
    escape: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        return {
            "delimiter": self.sep,
            "quotechar": self.quote,
            "escapechar": self.escape,
            "skipinitialspace": True,
        }

    def split(self, record: str) -> list[str]:
        return next(csv.reader([record], **self.options), [])

    def raw_fields(self, record: str) -> list[str]:
        """Split a record without its line end, keeping quotes and spaces."""
        if self.quote not in record and self.sep != " ":
            return record.split(self.sep)
        sep, quote = re.escape(self.sep), self.quote
        field = f" *(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote})?[^{sep}]*"
        return re.findall(f"{sep}({field})", self.sep + record)

    def quoted(self, text: str) -> str:
        if not re.search(f"[{re.escape(self.sep + self.quote)}\r\n]", text):
            return text
        return self.quote + text.replace(self.quote, 2 * self.quote) + self.quote


def checked_records(
    lines: list[str], start: int, dialect: Dialect, width: int, comment: str | None = None
) -> list[str]:
    """Return the non-empty records from line `start` on; refuse a ragged one."""
    records, sep, quote = [], dialect.sep, dialect.quote
    for at, record, _ in each_record(lines, start, dialect, comment):
        records.append(record)
        if quote in record or sep == " " or record.count(sep) + 1 != width:
            cells = dialect.split(record)
            if len(cells) < width or any(cell.strip() for cell in cells[width:]):
                raise DataError(
                    f"Line {at + 1} has {counted(len(cells), 'field')}, but the table has {width}. "
                    "Mend or delete that line, quote any cell that holds the separator, or give "
                    "the right one with --sep."
                )
    return records


def typed_frame(
    records: list[str], names: list[str], dialect: Dialect, target: str, decimal_comma: bool
) -> pd.DataFrame:
    """Let pandas read the plain numbers at its speed; the column reader takes what is left."""
    return parse(
        records,
        names,
        dialect,
        dtype={target: "category"},
        na_values={name: MISSING for name in names if name != target},
        decimal="," if decimal_comma and dialect.sep != "," else ".",
    )


def parse(records: list[str], names: list[str], dialect: Dialect, **how: Any) -> pd.DataFrame:
    if not records:
        return pd.DataFrame(columns=names, dtype=str)
    # pandas misreads bare carriage returns next to leading spaces.
    text = "\n".join(records) if records[0].endswith("\r") else "".join(records)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            header=None,
            names=names,
            usecols=range(len(names)),
            index_col=False,
            keep_default_na=False,
            **dialect.options,
            **how,
        )
    if len(frame) != len(records):
        raise DataError("The file's quotes or line ends are inconsistent. Save it again as CSV.")
    return frame


def each_record(
    lines: list[str], start: int, dialect: Dialect, comment: str | None
) -> Iterator[tuple[int, str, int]]:
    """Yield the first line, the text and the stop line of each record that is not empty."""
    blank = f"{dialect.sep}{dialect.quote} \t\r\n\x1a"
    at = start
    while at < len(lines):
        record, stop = lines[at], at + 1
        if comment and record.lstrip().startswith(comment):
            record = ""
        elif dialect.quote in record:  # Only a quoted cell can run on to further lines.
            following = chain(map(lines.__getitem__, range(at, len(lines))), [""])
            reader = csv.reader(following, **dialect.options)
            next(reader)
            stop = at + reader.line_num
            if stop > len(lines):
                raise DataError(f"Line {at + 1} opens a quote that is never closed. Close it.")
            record = "".join(lines[at:stop])
        if record.lstrip(blank):
            yield at, record, stop
        at = stop
