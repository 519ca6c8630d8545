"""What every kind of target offers, and all that the model asks of one.

A new kind is a subclass of `Labels`, with a `Record` of its own, which `kinds.py` chooses.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from hostile_filter._messages import Notice, counted, quoted
from hostile_filter._targets.votes import Items, Votes

# In place of a true class: nobody looked; the label is wrong, and no class of the table is named.
UNCHECKED, WRONG = -1, -2


class Parameters(NamedTuple):
    """Where the fit of some parameters starts, their bounds, and how sharply rows can fix them."""

    start: np.ndarray
    low: np.ndarray
    high: np.ndarray
    information: np.ndarray


class Record(Protocol):
    """P(what was recorded | true class) for some rows. The model fits its `noise` parameters."""

    @property
    def near(self) -> np.ndarray:
        """Mark the pairs of classes between which a row may well lie, as [class, class]."""

    @property
    def steps(self) -> np.ndarray | None:
        """Where the classes have an order: how many places apart they are, as [class, class]."""

    def parameters(self, row_weight: float) -> Parameters:
        """Describe the noise parameters, for rows that each count `row_weight`."""

    def likelihood(self, noise: np.ndarray | None) -> np.ndarray:
        """Return [true class, row]. With None, every record is right."""

    def penalty(
        self, noise: np.ndarray, by_likelihood: np.ndarray, row_weight: float
    ) -> tuple[float, np.ndarray]:
        """Return minus the log prior, and the gradient by `noise` of that plus a loss.

        `by_likelihood` is the loss's gradient by the likelihood.
        """

    def shares(self, noise: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Return how often each class would be recorded, given P(true class) as [row, class]."""


@dataclass(frozen=True)
class Labels(ABC):
    """What was recorded about each row.

    The evidence and the measures count classes. So whatever the kind of target, `codes` gives each
    row the one of `classes` that stands for its record, or -1 where nothing was recorded.
    """

    kind: ClassVar[str] = "classes"
    # Where the classes only stand in for other values: the word for what must not lose half.
    stands_for: ClassVar[str | None] = None
    name: str
    codes: np.ndarray
    classes: np.ndarray
    notices: tuple[Notice, ...] = ()
    # Each row's true class, `WRONG` or `UNCHECKED`. None until a row is checked.
    checks: np.ndarray | None = None
    # Marks the rows that are on record as a fair sample. None where there is no such record.
    sampled: np.ndarray | None = None
    # The rows of each class that the reference lacks. They count as having no label.
    new_classes: dict[Any, int] = field(default_factory=dict)
    # Who gave each row's label, and when. With items, that label is the commonest of several votes,
    # and only an item's first row has one.
    votes: Votes | None = None
    items: Items | None = None
    # Whether neither an option nor the type of the container says what kind of target this is.
    is_guessed: bool = False

    @classmethod
    @abstractmethod
    def read(cls, y: Any) -> Self:
        """Read a caller's `y`."""

    @abstractmethod
    def validate(self) -> None:
        """Refuse labelled rows that pose no problem of this kind, or are past the limits."""

    @abstractmethod
    def record(self) -> Record:
        """Return how these rows' labels arise from their true classes."""

    @property
    def has_classes(self) -> bool:
        return self.stands_for is None

    def need_classes(self, what: str) -> None:
        """Refuse something that has no meaning for numbers or tags."""
        return

    def check_relabelling(self) -> None:
        """Refuse to relabel where a wrong guess of the kind would invent labels."""
        return

    def signatures(self) -> np.ndarray | None:
        """Where the codes are not the whole record: a number a row, the same for the same one."""
        return self.votes.signatures() if self.votes else None

    def given(self, rows: np.ndarray) -> np.ndarray:
        """Return some rows' labels."""
        return self.classes[self.codes[rows]]

    @property
    def recorded(self) -> np.ndarray:
        """One value a row, in the terms of a reviewer's answer."""
        return self.codes

    @property
    def targets(self) -> np.ndarray:
        """What a model would be trained on."""
        return self.codes

    @property
    def ranks(self) -> np.ndarray | None:
        """Each class's place, where they have an order that the evidence should follow."""
        return None

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.classes))

    @property
    def named_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The names that people typed, and the rows of each."""
        return self.classes, self.sizes * self.has_classes

    @property
    def unlabelled(self) -> np.ndarray:
        """Of the whole input: the rows without a label, or the first rows of such items."""
        rows = self.items.first_rows if self.items else np.arange(len(self.codes))
        return rows[self.codes[rows] < 0]

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.classes, name="class")

    @property
    def answers(self) -> np.ndarray:
        return np.full(len(self.codes), UNCHECKED, np.int32) if self.checks is None else self.checks

    @property
    def best_targets(self) -> np.ndarray:
        """Each row's checked target, or else its given one."""
        return np.where(self.answers >= 0, self.answers, self.codes)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average one value a row within each class."""
        return np.bincount(self.codes, values, len(self.classes)) / self.sizes

    def at(self, rows: np.ndarray | slice) -> Self:
        """Keep some rows, and all the classes."""
        checks, sampled = (e if e is None else e[rows] for e in (self.checks, self.sampled))
        votes = self.votes and self.votes.at(rows)
        return replace(self, codes=self.codes[rows], checks=checks, sampled=sampled, votes=votes)

    def without_empty_classes(self) -> Self:
        """An answer that names a class which goes becomes `WRONG`."""
        if (present := self.sizes > 0).all():
            return self
        codes = np.append(np.where(present, present.cumsum() - 1, WRONG), [WRONG, UNCHECKED])
        codes = codes.astype(np.int32)
        checks = None if self.checks is None else codes[self.checks]
        return replace(self, codes=codes[self.codes], classes=self.classes[present], checks=checks)

    def among(self, classes: np.ndarray) -> Self:
        """Number the labels by the classes of the reference table. Others count as no label."""
        places = pd.Index(classes, dtype=object).get_indexer(self.classes.astype(object))
        sizes = np.bincount(self.codes + 1, minlength=len(self.classes) + 1)[1:]
        is_new = (places < 0) & (sizes > 0)
        new = dict(zip(self.classes[is_new].tolist(), sizes[is_new].tolist(), strict=True))
        codes = np.append(places, -1).astype(np.int32)[self.codes]
        return replace(self, codes=codes, classes=classes).beside_new_classes(new)

    def beside_new_classes(self, new: dict[Any, int]) -> Self:
        text = (
            f"In {counted(sum(new.values()), 'row')}, the target '{self.name}' has the class "
            f"{quoted(new)}, which the reference lacks; its classes are {quoted(self.classes)}. "
            "Mend the spelling or type, add such rows to the reference, or leave them out."
        )
        notices = (Notice("new-class", text),) * bool(new) + self.notices
        return replace(self, new_classes=self.new_classes | new, notices=notices)
