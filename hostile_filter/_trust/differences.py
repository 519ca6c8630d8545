"""Which columns of a batch hold cells that its reference seldom does.

The reference's rows are weighted to the batch's classes, so a column that only moves with the
class shares does not differ.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._inputs.table import Table
from hostile_filter._messages import quoted, short
from hostile_filter._tables.columns import MISSING, UNSEEN, Column
from hostile_filter._tables.roles import Role
from hostile_filter._trust.surprise import beyond_chance

# A column of numbers is cut at these quantiles of the reference. Its ranges overlap so much that
# they count as at most this many tests.
EDGES, MOST_TESTS = np.linspace(0, 1, 51), 20
_WORD = re.compile(r"\w[\w-]*")


class Difference(NamedTuple):
    # None where it is about whole rows.
    column: Hashable | None
    # What the rows have, such as "are above 12", and their share in the batch and in the reference.
    what: str
    share: float
    usual: float

    def __str__(self) -> str:
        where = "" if self.column is None else f"in '{self.column}', "
        return f"{where}{self.share:.0%} of rows {self.what}, against {self.usual:.0%}"


class _Cells(NamedTuple):
    """One column of the reference's sample, followed by the batch's."""

    missing: np.ndarray
    # Finds the other way in which the batch departs furthest, if there is one.
    search: Callable[[], Difference | None] = lambda: None


def differences(reference: Table, parts: Sequence[Table], shares: np.ndarray) -> list[Difference]:
    """`parts` together make the batch, and `shares` are those of its classes."""
    rng, codes, sizes = np.random.default_rng(0), reference.labels.codes, reference.labels.sizes
    # The batch's main classes may be rare in the reference, so each is sampled by itself.
    chances = (tuning.COMPARED_ROWS * (shares + 1 / len(shares)) / 2 / sizes)[codes]
    known = np.flatnonzero(rng.random(len(codes)) < chances)
    weights = (shares / np.bincount(codes[known], None, len(shares)).clip(1))[codes[known]]
    chance = tuning.COMPARED_ROWS / sum(len(part.rows) for part in parts)
    samples = [(part, np.flatnonzero(rng.random(len(part.rows)) < chance)) for part in parts]
    used = [at for at, column in enumerate(reference.columns) if column.used]
    n_rows, is_sparse = sum(len(rows) for _, rows in samples), reference.wide_sparse is not None
    test = _Test(weights / weights.sum(), n_rows, 1 if is_sparse else len(used))
    samples.insert(0, (reference, known))
    if is_sparse:
        sums = np.concatenate([abs(part.wide_sparse).sum(axis=1)[rows] for part, rows in samples])
        return list(filter(None, [test.ranges(None, sums, "have a sum that is")]))

    found, missing = [], []
    for at in used:
        name, columns = reference.columns[at].name, [(p.columns[at], rows) for p, rows in samples]
        cells = _READERS[reference.columns[at].role](test, columns)
        found.append(test.marked(name, cells.missing, "are empty or unreadable") or cells.search())
        missing.append(cells.missing)
    if not any(found):
        found.append(_emptied_rows(test, np.array(missing), [reference.columns[at] for at in used]))
    return sorted(filter(None, found), key=lambda each: each.usual - each.share)


@dataclass(frozen=True)
class _Test:
    """Every array of values starts with the reference's rows, which have these `weights`."""

    weights: np.ndarray
    n_rows: int
    n_columns: int

    def shares(self, bins: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
        known, own = np.split(bins, [len(self.weights)])
        return np.bincount(own, None, n_bins) / len(own), np.bincount(known, self.weights, n_bins)

    def worst(
        self, name: Hashable, share: np.ndarray, usual: np.ndarray, describe: Callable[[int], str],
        odds: float = tuning.DIFFERING_ODDS,
    ) -> Difference | None:  # fmt: skip
        """Return the one of several sets of rows that has grown most, if it has grown enough."""
        grown = (share - usual >= tuning.FEW_ROWS) & (
            share * (1 - usual) >= odds * usual * (1 - share) - 1e-9
        )
        n_usual = 1 / (self.weights @ self.weights)
        n_tests = min(len(share), MOST_TESTS) * self.n_columns
        grown[grown] = beyond_chance(share[grown], self.n_rows, usual[grown], n_usual, n_tests)
        if not grown.any():
            return None
        # Of two sets that hold the same surplus, the narrower says more.
        at = int(np.where(grown, share - 2 * usual, -np.inf).argmax())
        return Difference(name, describe(at), float(share[at]), float(usual[at]))

    def marked(self, name: Hashable, marks: np.ndarray, what: str) -> Difference | None:
        share, usual = self.shares(marks.astype(int), 2)
        return self.worst(name, share[1:], usual[1:], lambda _: what, odds=1)

    def ranges(
        self, name: Hashable, values: np.ndarray, verb: str, only_high: bool = False
    ) -> Difference | None:
        known = np.sort(values[: len(self.weights)])
        if not len(known := known[~np.isnan(known)]):
            return None
        edges = np.unique(known[(EDGES * (len(known) - 1)).astype(int)])
        # A value that equals an edge has a bin to itself, and missing ones come last.
        bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
        bins[np.isnan(values)] = (top := 2 * len(edges)) + 1
        share, usual = (np.append(0, each.cumsum()) for each in self.shares(bins, top + 2))
        first, last = (np.arange(top + 1), np.full(top + 1, top)) if only_high else (
            np.triu_indices(top + 1)
        )  # fmt: skip
        # Other units throw numbers out on both sides at once.
        outside = [(e[1] + e[top + 1] - e[top]) * (not only_high) for e in (share, usual)]

        def describe(at: int) -> str:
            if at == len(first):
                return f"{verb} outside {edges[0]:.4g} to {edges[-1]:.4g}"
            low, high = edges[max(first[at] - 1, 0) // 2], edges[min(last[at], top - 1) // 2]
            if last[at] == top:
                return f"{verb} {'at least' if first[at] % 2 else 'above'} {low:.4g}"
            if first[at] == 0:
                return f"{verb} {'at most' if last[at] % 2 else 'below'} {high:.4g}"
            return (
                f"{verb} {low:.4g}" if low == high else f"{verb} between {low:.4g} and {high:.4g}"
            )

        share, usual = (
            np.append(e[last + 1] - e[first], out)
            for e, out in zip((share, usual), outside, strict=True)
        )
        return self.worst(name, share, usual, describe)


Sampled = list[tuple[Column, np.ndarray]]


def _joined(columns: Sampled) -> np.ndarray:
    return np.concatenate([column.values[rows] for column, rows in columns])


def _numbers(test: _Test, columns: Sampled) -> _Cells:
    values = _joined(columns)
    return _Cells(np.isnan(values), lambda: test.ranges(columns[0][0].name, values, "are"))


def _dates(_: _Test, columns: Sampled) -> _Cells:
    """A new batch has new dates."""
    return _Cells(np.isnan(_joined(columns)))


def _vectors(test: _Test, columns: Sampled) -> _Cells:
    name, lengths = columns[0][0].name, np.linalg.norm(_joined(columns), axis=1)
    # Rounding alone would set apart two files of unit vectors.
    lengths = lengths.astype(np.float16).astype(float) if np.nanmax(lengths) < 2 else lengths
    return _Cells(np.isnan(lengths), lambda: test.ranges(name, lengths, "have a length that is"))


def _categories(test: _Test, columns: Sampled) -> _Cells:
    codes, column, n_known = _joined(columns), columns[0][0], len(test.weights)
    # A level that the reference holds once was new to its other rows.
    counts = np.bincount(column.values + 1, None, len(column.levels) + 1)
    is_new = np.append(counts[codes[:n_known] + 1] == 1, codes[n_known:] == UNSEEN)
    new = sum((own.strays for own, _ in columns[1:]), Counter[str]())
    examples = quoted([short(level, 30) for level, _ in new.most_common(3)])

    def search() -> Difference | None:
        share, usual = test.shares(codes - UNSEEN, len(column.levels) - UNSEEN)
        return test.marked(
            column.name, is_new & (codes != MISSING), f"have a new level, such as {examples}"
        ) or test.worst(
            column.name, share[-UNSEEN:], usual[-UNSEEN:],
            lambda at: f"are '{short(column.levels[at], 30)}'",
        )  # fmt: skip

    return _Cells(codes == MISSING, search)


def _texts(test: _Test, columns: Sampled) -> _Cells:
    texts = [
        set(_WORD.findall(column.levels[code].lower())) if code >= 0 else set()
        for column, rows in columns
        for code in column.values[rows].tolist()
    ]
    n_known = len(test.weights)
    counts = Counter(chain(*texts[:n_known]))
    # A text of the reference does not count as a source of its own words.
    new = [
        100 * sum(counts[word] <= (at < n_known) for word in words) / max(len(words), 1)
        for at, words in enumerate(texts)
    ]
    verb = "have a percentage of new words that is"
    return _Cells(
        np.array([not words for words in texts]),
        lambda: test.ranges(columns[0][0].name, np.round(new), verb, only_high=True),
    )


_READERS: dict[Role, Callable[[_Test, Any], _Cells]] = {
    Role.NUMBER: _numbers,
    Role.DATE: _dates,
    Role.VECTOR: _vectors,
    Role.CATEGORY: _categories,
    Role.TEXT: _texts,
}


def _emptied_rows(test: _Test, missing: np.ndarray, columns: list[Column]) -> Difference | None:
    """A few rows that have lost most of their cells can hide among each column's usual gaps."""
    counts, verb = missing.sum(axis=0).astype(float), "have a number of empty cells that is"
    if not (found := replace(test, n_columns=1).ranges(None, counts, verb, only_high=True)):
        return None
    known, own = np.split(missing, [len(test.weights)], axis=1)
    worst = np.argsort(known @ test.weights - own.mean(axis=1), kind="stable")[:3]
    names = quoted(columns[at].name for at in worst)
    return found._replace(what=f"{found.what} (most often in {names})")
