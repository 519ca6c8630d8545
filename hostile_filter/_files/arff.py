"""ARFF and KEEL files: a header of declarations, then comma-separated records.

The ARFF libraries reject KEEL's header and do not keep a record's text, so only the declarations
are read here, and the records go the way of any other text file's.
"""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from hostile_filter._files.records import Dialect, find_records, lines
from hostile_filter._files.source import ReadOptions, Selection, name_columns
from hostile_filter._files.text import TextSource
from hostile_filter._messages import DataError
from hostile_filter._tables.containers import text_of

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+))\s*(\S.*)""", re.IGNORECASE
)


@dataclass(kw_only=True)
class ArffSource(TextSource):
    def cells(self, rows: np.ndarray) -> pd.DataFrame:
        # These marks belong to the format, and other formats have their own.
        return super().cells(rows).replace(["?", "<null>"], "")

    def faithful(self, selection: Selection) -> bytes | None:
        # Any other change needs new declarations.
        return super().faithful(selection) if selection.only_rows else None


def is_arff(data: bytes) -> bool:
    content = (line.strip() for line in lines(data))
    first = next((line for line in content if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def read_arff(data: bytes, bom: str, options: ReadOptions, format: str) -> ArffSource:
    declared, nominal, head = [], [], []
    rest = lines(data)
    for at, line in enumerate(rest):
        head.append(line)
        if line.strip().lower().startswith("@data"):
            break
        if line.strip().lower().startswith("@attribute"):
            if not (match := _ATTRIBUTE.match(line.strip())):
                raise DataError(f"Line {at + 1} should read '@attribute NAME TYPE'. Mend it.")
            declared.append(re.sub(r"\\(.)", r"\1", match[1] or "") or match[2] or match[3] or "")
            nominal.append(match[4].startswith("{"))
    body = "".join(line for line in islice(rest, 100_000) if not line.lstrip().startswith("%"))
    if not declared or not body.strip():
        raise DataError("The file has no rows: it needs @attribute lines, then @data and records.")
    if body.lstrip().startswith("{"):
        raise DataError("Sparse ARFF is not supported. Save the file as dense ARFF or as CSV.")

    names, target = name_columns(declared, ReadOptions(target=options.target))
    quote = re.search(r"""(?:^|,) *(['"])""", body, re.MULTILINE)
    dialect = Dialect(",", quote[1] if quote else "'", "\\" if quote else None, comment="%")
    preamble = "".join(head)
    records = find_records(data, len(preamble.encode()), dialect, len(names))
    return ArffSource(
        frame=records.typed_frame(names, target, decimal_comma=False),
        target=target,
        format=format if format == "keel" else "arff",
        categorical=[name for name, is_set in zip(names, nominal, strict=True) if is_set],
        preamble=bom + preamble,
        header="",
        records=records,
        encoding=options.encoding,
    )


def arff_bytes(cells: pd.DataFrame, target: str, nominal: list[str], keel: bool) -> bytes:
    out, columns = ["@relation table"], []
    for name, column in cells.items():
        text = [_token(text_of(cell).strip()) for cell in column.tolist()]
        if column.dtype.kind not in "iuf" or name == target or name in nominal:
            kind = "{" + ", ".join(sorted(set(text) - {"?"})) + "}"
        else:
            kind = f"real [{column.min()}, {column.max()}]" if keel else "numeric"
        out.append(f"@attribute {_token(str(name))} {kind}")
        columns.append(text)
    if keel:
        out.append("@inputs " + ", ".join(_token(str(name)) for name in cells if name != target))
        out.append(f"@outputs {_token(target)}")
    out += ["@data", *map(",".join, zip(*columns, strict=True)), ""]
    return "\n".join(out).encode()


def _token(text: str) -> str:
    if not re.search(r"""[\s,'"{}%\\]""", text):
        return text or "?"
    return "'" + re.sub(r"(['\\])", r"\\\1", text).replace("\n", r"\n").replace("\r", r"\r") + "'"
