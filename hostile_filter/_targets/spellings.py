"""Labels as people type them: several spellings of one class, and several of none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice, counted, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.containers import texts_of
from hostile_filter._tables.levels import EXACT, merged_notice, merged_spellings
from hostile_filter._tables.parsing import label_keys
from hostile_filter._targets.classes import HOLDS_LISTS, Classes
from hostile_filter._targets.labels import Labels


@dataclass(frozen=True)
class Spellings:
    """The classes of a target column. It is fitted on counts, which Dask can supply too."""

    classes: np.ndarray
    # For each class: its commonest cell, and what all its spellings have in common.
    cells: np.ndarray
    keys: pd.Index
    notices: tuple[Notice, ...]
    exact: bool
    # The keys that the user named as meaning no label.
    blanks: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls,
        counts: Counter[Any],
        decimal_comma: bool = False,
        exact: bool = False,
        has_nulls: bool = False,
        unlabelled: Sequence[object] = (),
    ) -> "Spellings":
        """`counts` is the result of `count_cells`, or a sum of such results.

        In a format that `has_nulls`, words such as NA are labels.
        """
        # The commonest spelling comes first, and names the class.
        cells = pd.Series([cell for cell, _ in counts.most_common()], dtype=object)
        spellings = texts_of(cells)
        keys = label_keys(spellings, exact)
        filled = (keys != "").to_numpy(bool) if exact or has_nulls else ~_blank(spellings, keys)
        words = spellings[~filled & (keys != "")].tolist()
        blanks = tuple(label_keys(texts_of(unlabelled), exact))
        filled = filled & ~keys.isin(blanks).to_numpy()
        cells, spellings, keys = cells[filled], spellings[filled], keys[filled]
        first = ~keys.duplicated().to_numpy()
        named = Classes.read(pd.Series(_class_names(spellings[first], keys[first], decimal_comma)))
        order = np.argsort(named.codes)
        notices = _unlabelled(counts.total() - sum(counts[cell] for cell in cells), words)
        if merged := merged_spellings(spellings, keys):
            notices = (merged_notice("merged-labels", "one class each", merged), *notices)
        keys = pd.Index(keys[first])[order]
        return cls(named.classes, cells.to_numpy()[first][order], keys, notices, exact, blanks)

    def as_stored(self) -> "Spellings":
        """Name the classes by a frame's own values, rather than as a file's are named."""
        named = Classes.read(
            pd.Series([c.strip() if isinstance(c, str) else c for c in self.cells])
        )
        order = np.argsort(named.codes)
        return replace(self, classes=named.classes, cells=self.cells[order], keys=self.keys[order])

    def read(self, cells: pd.Series) -> Labels:
        return replace(self.read_further(cells), notices=self.notices)

    def read_further(self, cells: pd.Series) -> Labels:
        """Read the labels of another table, with notices about that table alone."""
        codes, distinct = pd.factorize(cells)
        spellings, name = texts_of(distinct), str(cells.name)
        keys = label_keys(spellings, self.exact)
        places = self.keys.get_indexer(keys)
        blanks = *self.blanks, *([""] if self.exact else parsing.BLANKS)
        is_new = (places < 0) & ~keys.isin(blanks).to_numpy()
        sizes = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
        new = dict(zip(spellings[is_new], sizes[is_new].tolist(), strict=True))
        codes = np.append(places, -1).astype(np.int32)[codes]
        notices = _unlabelled(int((codes < 0).sum()) - sum(new.values()))
        return Classes(name, codes, self.classes, notices).beside_new_classes(new)


def count_cells(cells: pd.Series) -> Counter[Any]:
    """Count each distinct cell, in order of appearance. Missing cells count under None."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:
        raise DataError(f"The target '{cells.name}' {HOLDS_LISTS}") from None
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)
    return Counter(dict(zip([None, *distinct.tolist()], counts.tolist(), strict=True)))


def without_blanks(cells: Any, blanks: Sequence[object]) -> Any:
    """Make the cells missing, in a column or a frame, that the user named as meaning no label."""
    if not len(blanks):
        return cells
    if isinstance(cells, pd.DataFrame):
        return cells.apply(without_blanks, args=(blanks,))
    return cells.mask(label_keys(texts_of(cells)).isin(label_keys(texts_of(blanks))).to_numpy())


def _unlabelled(count: int, words: Sequence[str] = ()) -> tuple[Notice, ...]:
    text = f"{counted(count, 'row')} without a label will pass through unscored."
    if words:
        text += f" That includes {quoted(words)}; for a class of that name, use {EXACT}."
    return (Notice("unlabelled", text),) if count else ()


def _blank(spellings: pd.Series, keys: pd.Series) -> np.ndarray:
    blank = keys.isin(parsing.BLANKS)
    others = spellings[~blank].str.strip()
    if others.str.fullmatch("[A-Z]{2,4}").all() and (others.str.len() == 2).any():
        blank &= spellings != "NA"  # Among codes such as US and DE, NA is one too.
    return blank.to_numpy(bool)


def _class_names(
    spellings: pd.Series, keys: pd.Series, decimal_comma: bool
) -> list[str] | list[int]:
    """Whole numbers become numbers again, so that 10 sorts after 9."""
    if keys.str.fullmatch("0|-?[1-9][0-9]{0,14}").all():
        return [int(key) for key in keys]
    if decimal_comma and keys.str.fullmatch("-?[0-9]+(?:,[0-9]+)?").all():
        return [key.replace(",", ".") for key in keys]
    return [spelling.strip() for spelling in spellings]
