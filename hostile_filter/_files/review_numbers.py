"""What a reviewer may write about a number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hostile_filter._files.review_words import (
    ACTIONS,
    RIGHT,
    UNSURE,
    WRONG_CLASS_UNKNOWN,
    Answer,
    Words,
)
from hostile_filter._messages import DataError
from hostile_filter._tables import parsing
from hostile_filter._targets.number_spellings import NumberSpellings
from hostile_filter._targets.numbers import are_same


@dataclass(frozen=True)
class NumberWords(Words):
    """An answer's `code` is the number itself."""

    spellings: NumberSpellings

    @property
    def how_to_answer(self) -> str:
        return (
            f"Answer every row in the decision column. Write '{RIGHT}' if it is. If not, write the "
            f"true number, or '{WRONG_CLASS_UNKNOWN}' if you do not know it (the row is then "
            f"removed). Write '{UNSURE}' if you cannot tell."
        )

    @property
    def has_decimal_comma(self) -> bool:
        return self.spellings.numbers.column.continental

    def named_class(self, text: str, as_in_table: bool = False) -> Answer | None:
        """A person types as the table does. The file's own numbers have a decimal point."""
        column, cells = self.spellings.numbers.column, pd.Series([text.removeprefix("'")])
        (value,) = parsing.numbers(
            parsing.folded(cells), column.continental and as_in_table, column.unit
        )
        return Answer("label", self.spellings.cell(value), value) if np.isfinite(value) else None

    def is_edited(self, shown: Answer, given: float) -> bool:
        """A spreadsheet may save a number with no more than six digits."""
        return not np.isclose(shown.code, given, rtol=1e-5, atol=0)

    def names(self, answer: Answer, given: float) -> bool:
        return answer.code is not None and bool(are_same(answer.code, given))

    def read(self, text: str, suggested: str, where: str) -> Answer:
        if (word := self._word(text)) in ACTIONS:
            return Answer(ACTIONS[word])
        if (
            answer := self.named_class(suggested)
            if word == "accept"
            else self.named_class(text, True)
        ):
            return answer
        raise DataError(
            f"{where} has the decision '{text}'. Write '{RIGHT}', the true number, "
            f"'{WRONG_CLASS_UNKNOWN}' or '{UNSURE}'."
        )
