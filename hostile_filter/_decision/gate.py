"""The gate: rows pass only when they are shown to be fit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

from hostile_filter import _tuning as tuning
from hostile_filter._decision.summary import Summary
from hostile_filter._messages import CANNOT_TELL, Notice, check_codes, counted, quoted
from hostile_filter._tables.columns import Column
from hostile_filter._tables.roles import Role
from hostile_filter._trust.surprise import beyond_chance

# Under a limit, each of these notices is a reason to fail.
FAILING = ("new-class", "columns-differ", "classes-disagree")


@dataclass(frozen=True)
class Verdict:
    """It is true if the rows passed, so that `assert scores.gate(0.05)` can fail."""

    passed: bool
    reasons: list[Notice]
    reason_codes: list[str]

    @classmethod
    def of(cls, reasons: Iterable[Notice]) -> "Verdict":
        reasons = list(dict.fromkeys(reasons))
        return cls(not reasons, reasons, [reason.code for reason in reasons])

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Demands:
    """The highest noise rate allowed, and the codes of further notices that fail the rows."""

    limit: float | None = None
    fail_on: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (self.limit is None or (isinstance(self.limit, Real) and 0 <= self.limit <= 1)):
            raise ValueError(f"rate must be a share from 0 to 1, such as 0.05, not {self.limit!r}.")
        check_codes(self.fail_on)

    def __bool__(self) -> bool:
        return self.limit is not None or bool(self.fail_on)


@dataclass(frozen=True)
class Gate:
    summary: Summary
    # All the rows of the input, with a label or not, and all that was noticed about them.
    n_rows: int
    notices: list[Notice]
    empty_columns: list[str]

    @classmethod
    def of(
        cls, summary: Summary, n_rows: int, notices: list[Notice], columns: list[Column]
    ) -> "Gate":
        """A reference shows which columns should be filled. Without one, most of them should."""
        empty = [str(column.name) for column in columns if column.role is Role.EMPTY]
        is_odd = not summary.comparison and len(empty) > sum(column.used for column in columns)
        return cls(summary, n_rows, notices, empty if is_odd else [])

    def verdict(self, demands: Demands) -> Verdict:
        asked = [notice for notice in self.notices if notice.code in demands.fail_on]
        if demands.limit is None:
            return Verdict.of(asked)
        failing = [notice for notice in self.notices if notice.code in FAILING]
        reasons = [*failing, *self._unscored(), *self._noise(demands.limit)]
        # Any other reason says more than that the rate cannot be told.
        return Verdict.of([*(reasons or self._unknown_rate(demands.limit)), *asked])

    def _unscored(self) -> Iterator[Notice]:
        if self.empty_columns:
            text = f"Most columns are empty: {quoted(self.empty_columns)}. "
            yield Notice("empty-columns", text + "Fill them, or leave them out.")
        summary, unlabelled = self.summary, self.n_rows - int(self.summary.total("rows"))
        # A fair sample speaks for these rows, and "cannot tell" fails them anyway.
        is_open = summary.can_tell and not summary.rate.interval
        unknown = int(summary.total("unknown")) if is_open else 0
        if unlabelled + unknown <= tuning.FEW_ROWS * self.n_rows:
            return
        weak = summary.classes[summary.by_class["unknown"].eq(summary.by_class["rows"].clip(1))]
        causes = {
            "have no known label": unlabelled,
            f"are of a class that the features cannot tell ({quoted(weak)})"
            if len(weak) and not summary.comparison
            else "are unlike the reference's, or of a class that it cannot tell": unknown,
        }
        why = ", and ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
        fix = "Label the rows, or leave them out." if unlabelled >= unknown else (
            "Check a sample, or add such rows to a reference."
        )  # fmt: skip
        text = (
            f"Too little could be scored: of {counted(self.n_rows, 'row')}, {why}. "
            f"At most {tuning.FEW_ROWS:.0%} may go unscored. {fix}"
        )
        yield Notice("too-few-scored", text)

    def _noise(self, limit: float) -> Iterator[Notice]:
        summary, rate = self.summary, self.summary.rate.share
        agreement = summary.comparison.agreement if summary.comparison else None
        allowed, advice = f"the limit is {limit:.2%}", "Review the suspect rows."
        if summary.can_tell and rate > limit and not self._is_bad_luck(limit):
            if (usual := summary.comparison.usual_rate if summary.comparison else 0) > limit / 2:
                advice += f" The limit should allow for the reference's own {usual:.2%}."
            yield Notice("noise-rate", f"The noise rate is {rate:.2%}, and {allowed}. {advice}")
        elif agreement and not summary.rate.interval and agreement.exceeds(limit):
            text = (
                f"The features contradict {agreement.contradicted:.1%} of the labels, against "
                f"{agreement.usual:.1%} in the reference, and {allowed}. {advice}"
            )
            yield Notice("labels-disagree", text)

    def _unknown_rate(self, limit: float) -> list[Notice]:
        text = f"The noise rate cannot be told, and the limit is {limit:.2%}."
        doubts = [notice for notice in self.notices if notice.code == CANNOT_TELL]
        return [Notice(CANNOT_TELL, f"{text} {why}") for why in doubts[:1]]

    def _is_bad_luck(self, limit: float) -> bool:
        """A small batch may pass the limit through a few such strays as the reference has too."""
        if not (comparison := self.summary.comparison) or self.summary.total("checked"):
            return False
        agreement, rate = comparison.agreement, self.summary.rate.share
        usual = min(max(comparison.usual_rate, agreement.usual), limit)
        is_real = beyond_chance(rate, agreement.n_rows, usual, agreement.n_usual)
        return not is_real and not agreement.could_hide(limit + tuning.UNNOTICED)
