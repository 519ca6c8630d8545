"""Several tags a row.

The classes that stand in for them are a few groups of rows with similar tags.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._messages import DataError, NothingToScoreError, Notice, counted, quoted
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._tables.containers import one_per_row, text_of, texts_of
from hostile_filter._tables.parsing import key_of, label_keys
from hostile_filter._targets import tag_shapes as shapes
from hostile_filter._targets.classes import Classes, NoiseMatrix
from hostile_filter._targets.tag_sets import TagSet, as_objects, commonest, marks_of, sets_of
from hostile_filter._targets.tag_shapes import Marks
from hostile_filter._targets.values import Values

MIN_GROUP_ROWS = 15


@dataclass(frozen=True, kw_only=True)
class Tags(Values):
    """`values` marks the tags as [row, tag]. A row's value, as in a correction, is a `TagSet`."""

    kind: ClassVar = "tags"
    stands_for: ClassVar = "tag"
    tags: np.ndarray
    # Each step moves the rows of a group that have a tag into a new group.
    splits: tuple[tuple[int, int], ...]
    # What parts the tags in a cell of text.
    separator: str | None = None

    @classmethod
    def read(cls, y: Any) -> Self:
        return cls.of(_marks(y, None))

    @classmethod
    def of(cls, marks: Marks, separator: str | None = None, is_guessed: bool = False) -> Self:
        marks = marks.empty_as_missing() if is_guessed else marks
        splits, names = _groups(marks.values[~marks.is_missing], marks.tags)
        own = cls(
            marks.name, np.empty(0), names, values=marks.values, tags=marks.tags, splits=splits,
            separator=separator, is_guessed=is_guessed,
        )  # fmt: skip
        return own._with(marks.values, marks.is_missing, marks.notices)

    def read_further(self, y: Any) -> Self:
        """A tag that this table lacks is left out, with a notice."""
        values, is_missing, new = self._known(_marks(y, self.separator))
        text = (
            f"The target has the tag {quoted(new)}, which the reference lacks. Mend the spelling, "
            "add such rows to the reference, or leave the tag out."
        )
        return self._with(values, is_missing, (Notice("new-class", text),) * bool(len(new)))

    def read_found(self, verified: Any, n_rows: int) -> np.ndarray:
        if shapes.as_columns(verified) is None:
            cells = shapes.as_cells(verified) if isinstance(verified, list) else verified
            verified = one_per_row(cells, "verified", n_rows)
        values, is_missing, new = self._known(_marks(verified, self.separator or ","))
        if len(values) != n_rows:
            raise DataError(f"verified must have {n_rows:,} rows, but has {len(values):,}.")
        if len(new):
            raise DataError(
                f"The verified tags include {quoted(new)}, but the tags are {quoted(self.tags)}. "
                "Give each checked row all of its true tags, and leave the others empty."
            )
        found = np.full(n_rows, np.nan, object)
        found[~is_missing] = sets_of(values[~is_missing], self.tags)
        return found

    def named(self, name: object) -> Any:
        """Return the tag that a name means, or None. Case matters only where two tags clash."""
        text = text_of(name)
        return self._by_name[text] if text in self._by_name else self._by_key.get(key_of(text))

    def places_of(self, names: Any) -> np.ndarray:
        """Return each name's place among the tags, or -1."""
        places = {tag: at for at, tag in enumerate(self.tags.tolist())}
        return np.array([places.get(self.named(name), -1) for name in names], int)

    def only(self, tags: np.ndarray) -> Self:
        """Keep some tags. The rows stay in their groups."""
        kept = TagSet(self.tags[tags].tolist())
        corrections = self.corrections
        if corrections is not None:
            own = [TagSet(e & kept) if isinstance(e, TagSet) else e for e in corrections]
            corrections = as_objects(own)
        return replace(
            self, tags=self.tags[tags], values=self.values[:, tags], corrections=corrections
        )

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        return {text_of(tag): tag for tag in self.tags.tolist()}

    @cached_property
    def _by_key(self) -> dict[str, Any]:
        keys = label_keys(texts_of(self.tags))
        is_alone = ~keys.duplicated(keep=False).to_numpy()
        return dict(zip(keys[is_alone], self.tags[is_alone].tolist(), strict=True))

    def _known(self, marks: Marks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return marks for this table's tags, the rows without a label, and the other tags."""
        marks = marks.empty_as_missing() if self.is_guessed else marks
        places = self.places_of(marks.tags)
        values = np.zeros((len(marks.values), len(self.tags)), bool)
        for own, place in zip(marks.values.T[places >= 0], places[places >= 0], strict=True):
            values[:, place] |= own
        return values, marks.is_missing, marks.tags[(places < 0) & marks.values.any(axis=0)]

    def _with(
        self, values: np.ndarray, is_missing: np.ndarray, notices: tuple[Notice, ...]
    ) -> Self:
        codes = np.zeros(len(values), np.int32)
        for new, (group, tag) in enumerate(self.splits, 1):
            codes[(codes == group) & values[:, tag]] = new
        codes[is_missing] = -1
        return replace(
            self, codes=codes, values=values, checks=None, sampled=None, corrections=None,
            notices=(*notices, *shapes.unlabelled_notices(is_missing, self.is_guessed)),
        )  # fmt: skip

    def validate(self) -> None:
        if len(self.classes) < 2:
            what = f"the same tags in all of {counted(len(self.codes), 'sample')}"
            what = what if len(self.codes) else "no row with a label (0 samples)"
            raise NothingToScoreError(f"The target '{self.name}' has {what}. They must vary.")

    def record(self) -> NoiseMatrix:
        return NoiseMatrix(self.codes, len(self.classes))

    def need_classes(self, what: str) -> None:
        raise DataError(
            f"{what} needs one class a row, but the target '{self.name}' holds tags. Leave that "
            "out, or take one tag as the target."
        )

    def signatures(self) -> np.ndarray:
        packed = pd.DataFrame(np.packbits(self.values, axis=1))
        return np.asarray(pd.util.hash_pandas_object(packed, index=False))

    def given(self, rows: np.ndarray) -> np.ndarray:
        return sets_of(self.values[rows], self.tags)

    @cached_property
    def recorded(self) -> np.ndarray:
        return sets_of(self.values, self.tags)

    def are_same(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.asarray(one == other)

    @property
    def named_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.tags, np.count_nonzero(self.values, axis=0)

    @property
    def best_targets(self) -> np.ndarray:
        if self.corrections is None:
            return self.values
        best, rows = self.values.copy(), pd.notna(self.corrections)
        best[rows] = marks_of(self.corrections[rows], self.tags)
        return best

    @property
    def is_settled(self) -> np.ndarray:
        """Marks the rows whose true tags a check has named."""
        is_right = self.answers >= 0
        return is_right if self.corrections is None else is_right | pd.notna(self.corrections)


def _marks(y: Any, separator: str | None) -> Marks:
    if (columns := shapes.as_columns(y)) is not None:
        return shapes.of_columns(columns)
    return shapes.of_cells(*shapes.flattened(shapes.as_cells(y), separator), Classes.read)


@quiet_products()
def _groups(values: np.ndarray, tags: np.ndarray) -> tuple[tuple[tuple[int, int], ...], np.ndarray]:
    """Split the rows again and again, each time by the tag that says most about all the tags."""
    columns = commonest(values, 1, tuning.WIDE)
    if not len(columns):
        return (), as_objects(["all rows"])
    some = values[:: -(-len(values) // tuning.ENOUGH_ROWS), columns].astype(np.float32)

    def best_split(own: np.ndarray) -> tuple[float, int]:
        counts = own.sum(axis=0)
        scatter = own.T @ own - np.outer(counts, counts) / len(own)
        gains = (scatter**2).sum(axis=0) / scatter.diagonal().clip(1e-9)
        gains *= np.minimum(counts, len(own) - counts) >= MIN_GROUP_ROWS
        return float(gains.max()), int(gains.argmax())

    groups, offers, splits = [some], [best_split(some)], list[tuple[int, int]]()
    names: list[list[str]] = [[]]
    while not splits or (len(groups) < tuning.TAG_GROUPS and max(offers)[0] > 0):
        group = offers.index(max(offers))
        own, at = groups[group], offers[group][1]
        splits.append((group, int(columns[at])))
        names.append([*names[group], str(tags[columns[at]])])
        names[group].append(f"not {tags[columns[at]]}")
        groups[group], new = own[own[:, at] == 0], own[own[:, at] == 1]
        groups.append(new)
        offers[group], offer = (best_split(e) if len(e) else (0, 0) for e in (groups[group], new))
        offers.append(offer)
    return tuple(splits), as_objects([", ".join(each) for each in names])
