"""Tell the user which spellings were read as one level, or as one class."""

from collections.abc import Iterable

import pandas as pd

from hostile_filter._messages import Notice, listed, quoted

EXACT = "--exact, or the dtype 'category' in a data frame"


def merged_spellings(spellings: pd.Series, keys: pd.Series) -> tuple[tuple[str, ...], ...]:
    if keys.is_unique:
        return ()
    is_new = ~spellings.duplicated()
    spellings, keys = spellings[is_new], keys[is_new]
    shared = keys.duplicated(keep=False)
    return tuple(tuple(group) for _, group in spellings[shared].groupby(keys[shared]))


def merged_notice(code: str, read_as: str, merged: Iterable[Iterable[str]]) -> Notice:
    groups = listed([f"({quoted(group)})" for group in merged], 5)
    return Notice(code, f"Read as {read_as}: {groups}. To keep them apart, use {EXACT}.")
