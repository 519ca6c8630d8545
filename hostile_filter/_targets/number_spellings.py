"""Numbers as people type them: tell them from classes, read them, and write new ones alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from hostile_filter._tables import parsing
from hostile_filter._tables.columns import PARSED_SHARE, Style
from hostile_filter._tables.containers import is_declared, texts_of
from hostile_filter._targets.classes import MANY_VALUES, MAX_CLASSES
from hostile_filter._targets.numbers import Numbers, in_words
from hostile_filter._targets.spellings import without_blanks

_DIGITS = re.compile(r"[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[eE][-+]?[0-9]+)?")


def are_continuous(cells: pd.Series, decimal_comma: bool = False) -> bool:
    """Say whether the cells are numbers with fractions, and too varied to be classes."""
    if cells.dtype.kind not in "fOU" or is_declared(cells):
        return False
    try:
        distinct = cells.dropna().unique()
    except TypeError:  # Lists are no numbers.
        return False
    if len(distinct) <= min(max(cells.count() / 2, 2), MANY_VALUES):
        return False
    texts = parsing.folded(texts_of(distinct[:MAX_CLASSES]))
    texts = texts[~texts.isin(parsing.NUMBER_BLANKS)]
    if (unit := parsing.shared_unit(texts)) == parsing.CLOCK or texts.empty:
        return False
    numbers = parsing.numbers(texts, decimal_comma, unit)
    has_fractions = (numbers[np.isfinite(numbers)] % 1).any()
    are_too_many = len(distinct) > min(cells.count() / 2, MAX_CLASSES)
    return has_fractions and np.mean(~np.isnan(numbers)) >= (PARSED_SHARE if are_too_many else 1)


@dataclass(frozen=True)
class NumberSpellings:
    """What `Spellings` is to classes."""

    numbers: Numbers
    blanks: Sequence[object]
    # One of the target's cells.
    example: Any

    @classmethod
    def fit(cls, cells: pd.Series, style: Style, unlabelled: Sequence[object] = ()) -> Self:
        numbers = Numbers.read(without_blanks(cells, unlabelled), style)
        return cls(numbers, unlabelled, next(iter(cells[numbers.codes >= 0][:1]), None))

    def as_stored(self) -> Self:
        return self

    def read(self, _: pd.Series) -> Numbers:
        """Return the numbers that this was fitted on."""
        return self.numbers

    def read_further(self, cells: pd.Series) -> Numbers:
        return self.numbers.read_further(without_blanks(cells, self.blanks))

    def cell(self, value: float) -> Any:
        """Write a value with the example's type, decimal mark, currency and unit."""
        text = in_words(value)
        if not isinstance(self.example, str):
            return int(value) if self.numbers.is_whole and value % 1 == 0 else float(text)
        digits = text.removeprefix("-").replace(
            ".", "," if self.numbers.column.continental else "."
        )
        before, _, after = _DIGITS.sub("\0", self.example, count=1).partition("\0")
        before, after = (re.sub("[-+−()<>≤≥=]", "", part) for part in (before, after))
        return ("-" * bool(value < 0) + before.lstrip() + digits + after).strip()
