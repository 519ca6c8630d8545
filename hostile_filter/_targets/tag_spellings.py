"""Read the tags of a file, and write mended ones in the shape that they came in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hostile_filter._tables.containers import text_of
from hostile_filter._targets import tag_shapes as shapes
from hostile_filter._targets.spellings import Spellings, count_cells, without_blanks
from hostile_filter._targets.tag_sets import TagSet
from hostile_filter._targets.tags import Tags


class ByColumn(dict[Any, Any]):
    """A new label that fills cells in several columns."""


@dataclass(frozen=True)
class TagSpellings:
    """What `Spellings` is to classes."""

    tags: Tags
    # One column, or a frame with a column a tag.
    cells: pd.Series | pd.DataFrame
    # The cells that mean no label, and each tag's commonest spelling in one column.
    blanks: Sequence[object] = ()
    spelt: Sequence[Any] = ()

    @classmethod
    def fit(
        cls, cells: pd.Series | pd.DataFrame, separator: str | None, exact: bool,
        unlabelled: Sequence[object] = (), is_guessed: bool = False,
    ) -> Self:  # fmt: skip
        if isinstance(cells, pd.DataFrame):
            return cls(
                Tags.of(shapes.of_columns(without_blanks(cells, unlabelled))), cells, unlabelled
            )
        flat, counts = shapes.flattened(without_blanks(cells, unlabelled), separator)
        spellings = Spellings.fit(count_cells(flat), exact=exact, has_nulls=True)
        tags = Tags.of(shapes.of_cells(flat, counts, spellings.read), separator, is_guessed)
        return cls(tags, cells, unlabelled, spellings.cells.tolist())

    def as_stored(self) -> Self:
        return self

    def of_batch(self, cells: pd.Series | pd.DataFrame) -> Self:
        """Write cells as a batch has them, with the tags of this, its reference."""
        return replace(self, cells=cells)

    def read(self, _: Any) -> Tags:
        """Return the tags that this was fitted on."""
        return self.tags

    def read_further(self, cells: pd.Series | pd.DataFrame) -> Tags:
        return self.tags.read_further(without_blanks(cells, self.blanks))

    def cell(self, position: int, wanted: TagSet) -> Any:
        """Change only what must change: the tags that stay keep their order and spelling."""
        if isinstance(self.cells, pd.DataFrame):
            own = zip(self.cells, self._column_tags, self._truths[position], strict=True)
            return ByColumn(
                (name, self._examples[name][tag in wanted])
                for name, tag, truth in own
                if truth != (tag in wanted)
            )
        old, separator = self._labelled.iloc[position], self.tags.separator
        items = shapes.items_of(old, separator) or []
        named = [self.tags.named(item) for item in items]
        items = [item for item, tag in zip(items, named, strict=True) if tag in wanted]
        items += [self._spelling_of[tag] for tag in sorted(wanted.difference(named), key=str)]
        return _like(old if len(named) > 1 else self._example, items, separator)

    @cached_property
    def _labelled(self) -> Any:
        return without_blanks(self.cells, self.blanks)

    @cached_property
    def _column_tags(self) -> list[Any]:
        return list(map(self.tags.named, self.cells.columns))

    @cached_property
    def _truths(self) -> np.ndarray:
        """An empty cell of a row that has a label says no."""
        truths = np.column_stack([shapes.truths_of(own) for _, own in self._labelled.items()])
        return truths if (truths == 0).any() else truths.clip(0)

    @cached_property
    def _examples(self) -> dict[Any, list[Any]]:
        """For each column, a cell that says no and one that says yes: its own, or another's."""
        found = {
            name: [own[truths == side].iloc[:1].tolist() for side in (0, 1)]
            for (name, own), truths in zip(self.cells.items(), self._truths.T, strict=True)
        }
        usual = [
            next((own[side] for own in found.values() if own[side]), [side]) for side in (0, 1)
        ]
        return {
            name: [(own[side] or usual[side])[0] for side in (0, 1)] for name, own in found.items()
        }

    @cached_property
    def _spelling_of(self) -> dict[Any, Any]:
        return dict(zip(self.tags.tags.tolist(), self.spelt, strict=True))

    @cached_property
    def _example(self) -> Any:
        """The first of the cells with the most tags."""
        cells = self._labelled.iloc[:1_000].tolist()
        return max(cells, key=lambda cell: len(shapes.items_of(cell, self.tags.separator) or ()))


def _like(example: Any, items: list[Any], separator: str | None) -> Any:
    if not isinstance(example, str):
        return separator.join(map(text_of, items)) if separator and np.ndim(example) == 0 else items
    if separator is None or shapes.as_list(example.strip()) is not None:
        return repr(items) if "'" in example[:3] else json.dumps(items, ensure_ascii=False)
    spaced = separator + " " * (f"{separator} " in example)
    return spaced.join(map(text_of, items))
