"""The review file: suspects go out with an empty decision column, and decisions come back."""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._files import formats
from hostile_filter._files.dataset import Dataset
from hostile_filter._files.source import ReadOptions, Source, key
from hostile_filter._messages import DataError, quoted
from hostile_filter._report.findings import Suspect, as_json
from hostile_filter._runtime import slices
from hostile_filter._tables.containers import text_of
from hostile_filter._tables.names import find_column
from hostile_filter._tables.spellings import label_keys

VERSION = 1
FINDINGS = ("label", "suggestion", "error_probability", "kind", "reason")
OWN_COLUMNS = ("row", "decision", *FINDINGS, "review_id")
# Every row carries the stamp, so it survives sorting and filtering. It never looks like a number.
_STAMP = re.compile(r"hf([0-9]+)-([0-9a-f]+)")


@dataclass(frozen=True)
class Decisions:
    """Positions in the source."""

    kept: list[int]
    dropped: list[int]
    labels: dict[int, Any]


def fingerprint(source: Source) -> str:
    """Digest the target's name and every cell's text, in order. This is part of the format."""
    digest = hashlib.sha256(key(source.target).encode())
    for block in slices(len(source.frame), 50_000):
        cells = source.cells(np.arange(block.start, block.stop))
        columns = ([text_of(cell).strip() for cell in c.tolist()] for _, c in cells.items())
        rows = ("\x1f".join(row) + "\x1e" for row in zip(*columns, strict=True))
        digest.update("".join(rows).lower().encode())
    return digest.hexdigest()[:16]


def review_bytes(source: Source, suspects: list[Suspect], path: str) -> bytes:
    rows = np.array([suspect.row - 1 for suspect in suspects], int)
    for_sheet = formats.extension(path) == ".xlsx"
    values = (source.typed_cells if for_sheet else source.cells)(rows).reset_index(drop=True)
    values = values.drop(columns=source.target)
    findings = pd.DataFrame(as_json(suspects), columns=["row", *FINDINGS]).round(
        {"error_probability": 3}
    )
    findings.insert(1, "decision", "")
    values.columns = [f"{name} (data)" if key(name) in OWN_COLUMNS else name for name in values]
    review = pd.concat([findings, values], axis=1)
    review["review_id"] = f"hf{VERSION}-{fingerprint(source)}"
    if for_sheet:
        return formats.render_frame(review, path)
    review = review.astype(object).map(_inert).rename(columns=_inert)
    # The mark tells a spreadsheet that the file is UTF-8.
    return formats.BOM.encode() + formats.render_frame(review, path)


def read_decisions(path: str, dataset: Dataset, encoding: str) -> Decisions:
    options = ReadOptions(target="decision")
    try:
        try:
            review = formats.read(path, options)
        except DataError:  # A spreadsheet saves the review as it saved the table.
            review = formats.read(path, replace(options, encoding=encoding))
        cells = review.cells(np.arange(len(review.frame)))
        row, decision, suggestion, stamp = (
            [text_of(cell).strip() for cell in cells[find_column(name, cells)].tolist()]
            for name in ("row", "decision", "suggestion", "review_id")
        )
    except DataError as error:
        raise DataError(f"Cannot use '{path}' as a review file from `score -o`. {error}") from None
    if len(cells):
        _check_stamps({text.lower() for text in stamp if text}, path, dataset.source)

    known = _class_cells(dataset)
    chosen: dict[int, tuple[str, Any]] = {}
    for number, text, suggested in zip(row, decision, suggestion, strict=True):
        if not text:
            continue
        position = _position(number, len(dataset.source.frame), path)
        choice = _choice(text, suggested, known, f"Row {number} in '{path}'")
        if chosen.setdefault(position, choice) != choice:
            raise DataError(f"Row {number} has two different decisions in '{path}'. Keep one.")
    return Decisions(
        kept=sorted(at for at, (action, _) in chosen.items() if action == "keep"),
        dropped=sorted(at for at, (action, _) in chosen.items() if action == "drop"),
        labels={at: label for at, (action, label) in chosen.items() if action == "label"},
    )


def _inert(cell: object) -> str:
    """Keep a spreadsheet from running text as a formula."""
    text = text_of(cell)
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return (
        f"'{text}"
        if risky and not re.fullmatch(r" *[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?", text)
        else text
    )


def _check_stamps(stamps: set[str], path: str, source: Source) -> None:
    matches = [_STAMP.fullmatch(stamp) for stamp in stamps]
    found = [match for match in matches if match]
    if not found or len(found) < len(matches):
        raise DataError(f"The review_id column of '{path}' was changed. Restore it.")
    if (newest := max(int(match[1]) for match in found)) > VERSION:
        raise DataError(f"'{path}' is a review file of format {newest}. Upgrade hostile-filter.")
    if {match[2] for match in found} != {fingerprint(source)}:
        raise DataError(
            f"'{path}' was made for another table or target, or the table has changed since. "
            "Use the original table, or make a new review file with `score -o`."
        )


def _class_cells(dataset: Dataset) -> dict[str, Any]:
    """Map each class's key to a cell that spells it, in the file's own type."""
    table = dataset.table
    rows = table.rows[np.unique(table.labels.codes, return_index=True)[1]]
    cells = dataset.source.cells(rows)[dataset.source.target].tolist()
    known = {}
    for label, cell in zip(table.labels.classes, cells, strict=True):
        known[_key(text_of(label))] = cell.strip() if isinstance(cell, str) else cell
    return known


def _key(text: str) -> str:
    return str(label_keys(pd.Series([text.removeprefix("'")])).iloc[0])


def _position(number: str, n_rows: int, path: str) -> int:
    digits = re.sub(r"[.,]0{1,2}$|[., \u00a0]", "", number)
    if not digits.isdecimal() or not 1 <= int(digits) <= n_rows:
        raise DataError(f"'{path}' has the row number '{number}', but the rows are 1 to {n_rows}.")
    return int(digits) - 1


def _choice(text: str, suggested: str, known: dict[str, Any], where: str) -> tuple[str, Any]:
    word = _key(text)
    if word in ("keep", "drop", "accept") and word in known:
        raise DataError(
            f"{where} says '{text}', which is both a decision and a class. "
            f"Write 'label: {word}' or 'do: {word}'."
        )
    word = word.removeprefix("do:").strip()
    if word in ("keep", "drop"):
        return word, None
    if word.startswith("label:") and (label := text.partition(":")[2].strip()):
        return "label", known.get(_key(label), label)
    word = _key(suggested) if word == "accept" else word
    # A spreadsheet turns 007 into 7.
    matches = [word] if word in known else [k for k in known if k.lstrip("0") == word]
    if len(matches) != 1:
        raise DataError(
            f"{where} has the decision '{text}'. Write keep, drop, accept (the suggestion), a "
            f"class ({quoted(map(text_of, known.values()))}), or 'label: NAME' for a new class."
        )
    return "label", known[matches[0]]
