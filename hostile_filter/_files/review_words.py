"""What a reviewer may write about a row, and what it means."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from hostile_filter._files.dataset import Dataset, class_cells
from hostile_filter._messages import DataError, quoted
from hostile_filter._tables.containers import text_of
from hostile_filter._tables.parsing import key_of

Action = Literal["keep", "drop", "unsure", "label"]
RIGHT, WRONG_CLASS_UNKNOWN, UNSURE = "label is right", "label is wrong", "unsure"
# Format 1's words. They are still read, but no longer offered: they are easy to misread.
SHORT_WORDS = ("keep", "drop", "accept")
ACTIONS: dict[str, Action] = {
    RIGHT: "keep",
    WRONG_CLASS_UNKNOWN: "drop",
    UNSURE: "unsure",
    "not sure": "unsure",
    "keep": "keep",
    "drop": "drop",
}
# Classes that a reviewer may also type to say whether the label is right.
YES_OR_NO = (
    *("yes", "y", "true", "t", "1", "x", "ok", "okay", "right", "correct", "good", "valid"),
    *("no", "n", "false", "f", "0", "ja", "nein", "oui", "non", "si", "sí"),
)
HOW_TO_ANSWER = (
    f"Answer every row in the decision column. Write '{RIGHT}' if it is. If not, write the true "
    f"class, or '{WRONG_CLASS_UNKNOWN}' if you cannot name it (the row is then removed). "
    f"Write '{UNSURE}' if you cannot tell."
)


class Answer(NamedTuple):
    action: Action
    # For a new label: its cell, in the file's own type, and its class if the table has it.
    cell: Any = None
    code: Any = None


@dataclass(frozen=True)
class Words:
    # From each class's key to the answer that gives a row that class.
    classes: dict[str, Answer]

    @classmethod
    def of(cls, dataset: Dataset) -> "Words":
        cells, names = class_cells(dataset), list(map(text_of, dataset.table.labels.classes))
        times = Counter(map(_key, names))
        keys = (_key(name) if times[_key(name)] == 1 else _typed(name) for name in names)
        return cls({own: Answer("label", cells[at], at) for at, own in enumerate(keys)})

    @property
    def how_to_answer(self) -> str:
        return HOW_TO_ANSWER

    def written(self, findings: pd.DataFrame, is_workbook: bool) -> pd.DataFrame:
        """Spell the findings as a reviewer would type them."""
        return findings

    def texts(self, decision: object, label: object, suggestion: object) -> tuple[str, str, str]:
        """Return these cells of a line as text."""
        return text_of(decision).strip(), text_of(label).strip(), text_of(suggestion).strip()

    def check_edit(self, label: str, suggested: str, where: str) -> None:
        """Refuse a label that was written over with something ambiguous."""
        return

    def names(self, answer: Answer, given: Any) -> bool:
        """Say whether an answer names the label that the row has."""
        return bool(answer.code == given)

    def applied(self, answer: Answer, given: Any) -> Answer:
        """Complete an answer that only says how the row's label must change."""
        return answer

    def is_edited(self, shown: Answer, given: Any) -> bool:
        """Say whether the label cell was written over."""
        return not self.names(shown, given)

    def for_class(self, label: object) -> str:
        text = text_of(label)
        is_ambiguous = _key(text) in (*SHORT_WORDS, *ACTIONS, *YES_OR_NO) or ":" in text
        return f"label: {text}" if is_ambiguous else text

    def for_action(self, word: str) -> str:
        return f"do: {word}" if word in self.classes else word

    def is_accept(self, text: str) -> bool:
        return self._word(text) == "accept"

    def yes_or_no(self, text: str) -> Answer | None:
        """Return the class that a bare word such as "yes" names."""
        return self.classes.get(self._class_key(text)) if _key(text) in YES_OR_NO else None

    def named_class(self, text: str) -> Answer | None:
        # A spreadsheet turns 007 into 7.
        name, known = self._class_key(text), self.classes
        matches = [name] if name in known else [k for k in known if k.lstrip("0") == name]
        return known[matches[0]] if len(matches) == 1 else None

    def read(self, text: str, suggested: str, where: str) -> Answer:
        if (name := self._class_key(text)) in self.classes:
            if name not in SHORT_WORDS:
                return self.classes[name]
            raise DataError(
                f"{where} says '{text}', which is both a decision and a class. "
                f"Write 'label: {name}' or 'do: {name}'."
            )
        if (word := self._word(text)) in ACTIONS:
            return Answer(ACTIONS[word])
        if word.startswith("label:") and (label := text.partition(":")[2].strip()):
            return self.classes.get(self._class_key(label), Answer("label", label))
        if answer := self.named_class(suggested if word == "accept" else text):
            return answer
        names = quoted(text_of(each.cell) for each in self.classes.values())
        raise DataError(
            f"{where} has the decision '{text}'. Write '{RIGHT}', the true class ({names}), "
            f"'{WRONG_CLASS_UNKNOWN}', '{UNSURE}', or 'label: NAME' for a new class."
        )

    def _class_key(self, name: str) -> str:
        return _typed(name) if _typed(name) in self.classes else _key(name)

    def _word(self, text: str) -> str:
        return self._class_key(text).removeprefix("do:").strip()


def _key(text: str) -> str:
    return key_of(text.removeprefix("'"))


def _typed(text: str) -> str:
    """Return the key of a class that differs from another only in case or spacing."""
    return "as typed: " + text.removeprefix("'")
