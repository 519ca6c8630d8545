"""The review file: suspects go out with an empty decision column, and decisions come back."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from hostile_filter._files import formats
from hostile_filter._files.dataset import Dataset, class_cells
from hostile_filter._files.source import ReadOptions, Source, key
from hostile_filter._files.workbook import excel_bytes
from hostile_filter._messages import DataError, quoted
from hostile_filter._report.findings import Suspect
from hostile_filter._runtime.arrays import slices
from hostile_filter._tables.containers import text_of
from hostile_filter._tables.names import find_column
from hostile_filter._tables.parsing import label_keys
from hostile_filter._targets.labels import UNCHECKED, WRONG

VERSION = 1
FINDINGS = ("label", "suggestion", "error_probability", "kind", "reason")
READ_BACK = ("row", "decision", "suggestion", "review_id")
WORDS = ("keep", "drop", "accept")
OWN_COLUMNS = ("row", "decision", *FINDINGS, "review_id")
# Every row carries the stamp, so it survives sorting and filtering. It never looks like a number.
_STAMP = re.compile(r"hf([0-9]{1,9})-([0-9a-f]+)")


class Answer(NamedTuple):
    action: Literal["keep", "drop", "label"]
    # For a new label: its cell, in the file's own type, and its class if the table has it.
    cell: Any = None
    code: int | None = None


def fingerprint(source: Source) -> str:
    """Digest the target's name and every cell's text, in order. This is part of the format."""
    digest = hashlib.sha256(key(source.target).encode())
    for block in slices(len(source.frame), 50_000):
        cells = source.cells(np.arange(block.start, block.stop))
        columns = ([text_of(cell).strip() for cell in c.tolist()] for _, c in cells.items())
        rows = ("\x1f".join(row) + "\x1e" for row in zip(*columns, strict=True))
        digest.update("".join(rows).lower().encode())
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Reviews:
    """Writes and reads the review files of one table."""

    dataset: Dataset
    encoding: str = "utf-8"

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.dataset.source)

    @cached_property
    def _classes(self) -> dict[str, Answer]:
        """Map each class's key to the decision that gives a row that class."""
        cells = class_cells(self.dataset)
        names = list(map(text_of, self.dataset.table.labels.classes))
        times = Counter(map(_key, names))
        keys = (_key(name) if times[_key(name)] == 1 else _typed(name) for name in names)
        return {own: Answer("label", cells[at], at) for at, own in enumerate(keys)}

    def spelling(self, label: object) -> str:
        """Return the decision that names a class."""
        text = text_of(label)
        return f"label: {text}" if _key(text) in WORDS or ":" in text else text

    def plainly(self, decision: str) -> str:
        """Leave out 'do:' unless a class has the decision's name."""
        word = decision.removeprefix("do: ")
        return decision if word in self._classes else word

    def sheet(self, suspects: list[Suspect], path: str) -> pd.DataFrame:
        """Return the rows of a review file, with no decisions yet."""
        source, rows = self.dataset.source, np.array([each.row - 1 for each in suspects], int)
        values = (source.typed_cells if _is_workbook(path) else source.cells)(rows)
        values = values.reset_index(drop=True).drop(columns=source.target).astype(object)
        values = values.map(lambda cell: "" if isinstance(cell, list | np.ndarray) else cell)
        values.columns = [f"{name} (data)" if key(name) in OWN_COLUMNS else name for name in values]
        records = [vars(each) | {"suggestion": each.alternative} for each in suspects]
        findings = pd.DataFrame(records, columns=["row", *FINDINGS]).round({"error_probability": 3})
        findings.insert(1, "decision", "")
        sheet = pd.concat([findings, values], axis=1).assign(
            review_id=f"hf{VERSION}-{self._fingerprint}"
        )
        return sheet if _is_workbook(path) else sheet.rename(columns=_inert)

    def as_bytes(self, sheet: pd.DataFrame, path: str) -> bytes:
        if _is_workbook(path):
            choices = [*WORDS, *map(self.spelling, self.dataset.table.labels.classes)]
            return excel_bytes(sheet, choices={"decision": choices})[0]
        # The mark tells a spreadsheet that the file is UTF-8.
        return (
            formats.BOM.encode() + formats.render_frame(sheet.astype(object).map(_inert), path)[0]
        )

    def open(self, path: str) -> pd.DataFrame:
        """Return a review file's rows, with the usual names for the columns that are read."""
        options = ReadOptions(target="decision")
        try:
            try:
                review = formats.read(path, options)
            except DataError:  # A spreadsheet saves the review as it saved the table.
                review = formats.read(path, replace(options, encoding=self.encoding))
            sheet = review.cells(np.arange(len(review.frame))).astype(object)
            sheet = sheet.rename(columns={find_column(name, sheet): name for name in READ_BACK})
        except DataError as error:
            raise DataError(
                f"Cannot use '{path}' as a review file from `score -o`. {error}"
            ) from None
        if len(sheet):
            stamps = {text.lower() for text in _texts(sheet["review_id"]) if text}
            self._check_table(_fingerprints(stamps, path), path)
        return sheet.reset_index(drop=True)

    def _check_table(self, found: set[str], path: str) -> None:
        if not (others := found - {self._fingerprint}):
            return
        with suppress(ValueError):  # Version 0.1 could not read the table at all.
            others -= {fingerprint(self.dataset.source.as_first_released())}
        if others:
            raise DataError(
                f"'{path}' was made for another table or target, or the table has changed since. "
                "Use the original table, or make a new review file with `score -o`."
            )

    def positions(self, sheet: pd.DataFrame, path: str) -> dict[int, int]:
        """Map the place of each row of the sheet that has a number to its position in the table."""
        n_rows, numbers = len(self.dataset.source.frame), enumerate(_texts(sheet["row"]))
        return {at: _position(number, n_rows, path) for at, number in numbers if number}

    def decisions(self, paths: Sequence[str]) -> dict[int, Answer]:
        """Merge the files' decisions, by position in the table."""
        table, n_rows = self.dataset.table, len(self.dataset.source.frame)
        given = table.in_input(table.labels.codes, n_rows)
        merged: dict[int, tuple[Answer, str, str]] = {}
        for path in paths:
            sheet = self.open(path)
            columns = (_texts(sheet[name]) for name in ("row", "decision", "suggestion"))
            for number, text, suggested in zip(*columns, strict=True):
                if not text:
                    continue
                position = _position(number, n_rows, path)
                decision = _choice(text, suggested, self._classes, f"Row {number} in '{path}'")
                decision = Answer("keep") if decision.code == given[position] else decision
                first, said, where = merged.setdefault(position, (decision, text, path))
                if first != decision:
                    raise DataError(
                        f"Row {number} has two different decisions: '{said}' in '{where}' and "
                        f"'{text}' in '{path}'. Keep one."
                    )
        return {position: decision for position, (decision, *_) in sorted(merged.items())}


def with_decisions(dataset: Dataset, decisions: dict[int, Answer]) -> Dataset:
    """Give the table the answers that the decisions amount to, beside any that it has."""
    table, n_rows = dataset.table, len(dataset.source.frame)
    given = table.in_input(table.labels.codes, n_rows)
    answers = table.in_input(table.labels.answers, n_rows)
    for position, (action, _, code) in decisions.items():
        answer = given[position] if action == "keep" else WRONG if code is None else code
        if answers[position] not in (UNCHECKED, answer):
            raise DataError(
                f"Row {position + 1} has one answer in the verified column and another in a review "
                "file. Keep one."
            )
        answers[position] = answer
    return replace(dataset, table=table.with_answers(answers[table.rows]))


def _is_workbook(path: str) -> bool:
    return formats.extension(path) == ".xlsx"


def _texts(cells: pd.Series) -> list[str]:
    return [text_of(cell).strip() for cell in cells.tolist()]


def _inert(cell: object) -> str:
    """Keep a spreadsheet from running text as a formula."""
    text = text_of(cell)
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return (
        f"'{text}"
        if risky and not re.fullmatch(r" *[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?", text)
        else text
    )


def _fingerprints(stamps: set[str], path: str) -> set[str]:
    matches = [_STAMP.fullmatch(stamp) for stamp in stamps]
    found = [match for match in matches if match]
    if not found or len(found) < len(matches):
        raise DataError(f"The review_id column of '{path}' was changed. Restore it.")
    if (newest := max(int(match[1]) for match in found)) > VERSION:
        raise DataError(f"'{path}' is a review file of format {newest}. Upgrade hostile-filter.")
    return {match[2] for match in found}


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    return str(label_keys(pd.Series([text.removeprefix("'")])).iloc[0])


def _typed(text: str) -> str:
    """Return the key of a class that differs from another only in case or spacing."""
    return "as typed: " + text.removeprefix("'")


def _position(number: str, n_rows: int, path: str) -> int:
    digits = re.sub(r"[.,]0{1,2}$|[., \u00a0]", "", number)
    if not re.fullmatch(r"\d{1,18}", digits) or not 1 <= int(digits) <= n_rows:
        raise DataError(f"'{path}' has the row number '{number}', but the rows are 1 to {n_rows}.")
    return int(digits) - 1


def _choice(text: str, suggested: str, known: dict[str, Answer], where: str) -> Answer:
    def class_key(name: str) -> str:
        return _typed(name) if _typed(name) in known else _key(name)

    word = class_key(text)
    if word in WORDS and word in known:
        raise DataError(
            f"{where} says '{text}', which is both a decision and a class. "
            f"Write 'label: {word}' or 'do: {word}'."
        )
    word = word.removeprefix("do:").strip()
    if word in ("keep", "drop"):
        return Answer("keep" if word == "keep" else "drop")
    if word.startswith("label:") and (label := text.partition(":")[2].strip()):
        return known.get(class_key(label), Answer("label", label))
    word = class_key(suggested) if word == "accept" else word
    # A spreadsheet turns 007 into 7.
    matches = [word] if word in known else [k for k in known if k.lstrip("0") == word]
    if len(matches) != 1:
        raise DataError(
            f"{where} has the decision '{text}'. Write keep, drop, accept (the suggestion), a "
            f"class ({quoted(text_of(each.cell) for each in known.values())}), or 'label: NAME' "
            "for a new class."
        )
    return known[matches[0]]
