"""Tie the lines of a review file to a table's rows. All the digests are part of the format."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hostile_filter._files.source import Source, key
from hostile_filter._messages import DataError
from hostile_filter._runtime.arrays import slices
from hostile_filter._tables.containers import text_of

VERSION = 2
# Every line carries the stamp, so it survives sorting and filtering. It never looks like a number.
_STAMP = re.compile(r"hf([0-9]{1,9})-([0-9a-f]+)")
DIGITS = 16


class Digests(NamedTuple):
    # Of the target's name and every cell's text, in order.
    fingerprint: str
    # Identical rows are told apart by counting them.
    row_keys: list[str]


@dataclass(frozen=True)
class RowFinder:
    source: Source
    # The columns that the user named as identifiers.
    ids: Sequence[str]
    # For each fingerprint met so far: the reading of this table whose row numbers it has, if any.
    _readings: dict[str, Source | None] = field(default_factory=dict)

    @property
    def stamp(self) -> str:
        return f"hf{VERSION}-{self.digests.fingerprint}"

    def key(self, position: int) -> str:
        by_id = f"-{self._id_digests[position]}" if self.ids else ""
        return self.digests.row_keys[position] + by_id

    def find(
        self, numbers: list[str], stamps: list[str], keys: list[str], path: str
    ) -> list[int | None]:
        """Return each line's position in the table, or None if the table has no such row now."""
        fingerprints = _fingerprints(stamps, path)
        for each in set(fingerprints) - self._readings.keys():
            self._readings[each] = self._reading(each)
        numbered = {each: own for each in fingerprints if (own := self._readings[each])}
        found = [
            self._by_key(own.lower()) if made_for not in numbered
            else _position(number, numbered[made_for], path) if number else None
            for number, made_for, own in zip(numbers, fingerprints, keys, strict=True)
        ]  # fmt: skip
        if not numbered and all(position is None for position in found):
            raise DataError(
                f"'{path}' was made for another table or target, or its rows have changed since. "
                "Use the original table, or make a new review file with `score -o`."
            )
        return found

    def _reading(self, made_for: str) -> Source | None:
        """The table may be the one with this fingerprint, or that with rows appended."""
        if made_for == self.digests.fingerprint or made_for in _start_fingerprints(self.source):
            return self.source
        with suppress(ValueError):  # Version 0.1 could not read the table at all.
            if made_for in _start_fingerprints(earlier := self.source.as_first_released()):
                return earlier
        return None

    def _by_key(self, row_key: str) -> int | None:
        parts = row_key.split("-")
        return self._positions.get("-".join(parts[:2]), self._positions.get("".join(parts[2:])))

    @cached_property
    def digests(self) -> Digests:
        whole, seen, keys = _digest(self.source), Counter[str](), []
        start = whole.copy()
        for row in _row_texts(self.source):
            whole.update(row)
            seen[digest := _continued(start, row)] += 1
            keys.append(f"k{digest}-{seen[digest]}")
        return Digests(_continued(whole, b""), keys)

    @cached_property
    def _id_digests(self) -> list[str]:
        """An answer is about one label, so the label counts too."""
        start, names = _digest(self.source), [*sorted(self.ids), self.source.target]
        return (
            [_continued(start, row) for row in _row_texts(self.source, names)] if self.ids else []
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        times = Counter(self._id_digests)
        by_id = {own: at for at, own in enumerate(self._id_digests) if times[own] == 1}
        return by_id | {own: at for at, own in enumerate(self.digests.row_keys)}


def _digest(source: Source) -> Any:
    return hashlib.sha256(key(source.target).encode())


def _continued(digest: Any, text: bytes) -> str:
    digest = digest.copy()
    digest.update(text)
    return str(digest.hexdigest()[:DIGITS])


def _row_texts(source: Source, names: list[str] | None = None) -> Iterator[bytes]:
    for block in slices(len(source.frame), 50_000):
        cells = source.cells(np.arange(block.start, block.stop))
        cells = cells if names is None else cells.filter(names)
        columns = ([text_of(cell).strip() for cell in c.tolist()] for _, c in cells.items())
        for row in zip(*columns, strict=True):
            yield ("\x1f".join(row) + "\x1e").lower().encode()


def _start_fingerprints(source: Source) -> Iterator[str]:
    """Give the fingerprint of the first row, of the first two rows, and so on."""
    digest = _digest(source)
    for row in _row_texts(source):
        digest.update(row)
        yield digest.hexdigest()[:DIGITS]


def _fingerprints(stamps: list[str], path: str) -> list[str]:
    """A line without a stamp, which someone added by hand, goes with the first that has one."""
    first = next(filter(None, stamps), "")
    matches = [_STAMP.fullmatch((stamp or first).lower()) for stamp in stamps]
    found = [match for match in matches if match]
    if len(found) < len(matches):
        raise DataError(f"The review_id column of '{path}' was changed. Restore it.")
    if (newest := max(int(match[1]) for match in found)) > VERSION:
        raise DataError(f"'{path}' is a review file of format {newest}. Upgrade hostile-filter.")
    return [match[2] for match in found]


def _position(number: str, source: Source, path: str) -> int | None:
    n_rows = len(source.frame)
    digits = re.sub(r"[.,]0{1,2}$|[., \u00a0]", "", number)
    if not re.fullmatch(r"\d{1,18}", digits) or not 1 <= int(digits) <= n_rows:
        raise DataError(f"'{path}' has the row number '{number}', but the rows are 1 to {n_rows}.")
    at = int(digits) - 1 if source.places_now is None else int(source.places_now[int(digits) - 1])
    return at if at >= 0 else None
