"""Read numbers and dates out of text cells."""

import re
import warnings
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

BLANKS = ("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "<null>", "\\n")
# In a column of categories these may be real values.
NUMBER_BLANKS = (*BLANKS, "none", "nil", "-", "--", "–", "—", ".", "n.a.", "missing", "unknown")

# A measurement past an instrument's range, such as <0.8, is read as the bound.
BOUND = "^[<>≤≥]=?"
_DECORATION = f"[$€£¥%'’ ]|{BOUND}"
# The unit of times of day and of durations, which are read as hours.
CLOCK = "h:mm"
_TIME = r"^([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?(?:([ap])\.?m\.?)?$"
_UNIT = r"^[^a-z]*[0-9]([a-z°μ][a-z°μ/.]*[23]?)$"
_NUMBER = (
    r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)(?:{point}[0-9]*)?|{point}[0-9]+)"
    r"(?:e[+-]?[0-9]+)?|[+-]?inf(?:inity)?"
)
# India groups by two, but for the last three digits.
_POINT_NUMBER = _NUMBER.format(group="(?:,[0-9]{2})*,", point=r"\.")
_COMMA_NUMBER = _NUMBER.format(group=r"\.", point=",")
_GROUPED = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,2}(?:\.[0-9]{3})*)")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_MONTH_NUMBER = "(?:0[1-9]|1[0-2])"
_DAY_AND_MONTH = r"^([0-9]{1,2})([-/.]) ?([0-9]{1,2})[-/.] ?(?:[0-9]{4}|[0-9]{2})\b"
_DATE = re.compile(
    rf"[0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}|{_DAY_AND_MONTH}"
    rf"|(?:[a-z]+,? )?(?:[0-9]{{1,2}}(?:st|nd|rd|th|\.)?[- ]?{_MONTH}"
    rf"|{_MONTH} [0-9]{{1,2}}(?:st|nd|rd|th)?),?[- ]?[0-9]{{2,4}}"
    rf"|[12][0-9]{{3}}[-/]{_MONTH_NUMBER}$|(?:{_MONTH_NUMBER}[-/]|{_MONTH}[- ])[12][0-9]{{3}}$"
)


def folded(cells: pd.Series) -> pd.Series:
    """Drop the differences of case, spacing, width and accent encoding that typing brings."""
    spaced = cells.astype(str).str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)
    # Python and Arrow, which pandas 3 uses, lower-case these two letters in different ways.
    return spaced.str.strip().str.replace("İ", "I").str.lower().str.replace("ς", "σ")


def label_keys(spellings: pd.Series, exact: bool = False) -> pd.Series:
    """Return what is left of labels without case, spacing and a spreadsheet's trailing zeros."""
    if exact:
        return spellings.astype(str).str.strip()
    return folded(spellings).str.replace(r"^(-?[0-9]+)[.,]0+$", r"\1", regex=True)


def shared_unit(cells: pd.Series) -> str:
    """Return the unit that follows nearly every number in folded cells, if there is one."""
    head = _undecorated(cells[~cells.isin(NUMBER_BLANKS)].iloc[:200])
    if head.str.match(_TIME).sum() > 0.9 * len(head):
        return CLOCK
    units = head.str.extract(_UNIT)[0].dropna()
    return str(units.iloc[0]) if len(units) > 0.9 * len(head) and units.nunique() == 1 else ""


def _undecorated(cells: pd.Series) -> pd.Series:
    return cells.str.replace("−", "-").str.replace(_DECORATION, "", regex=True)


def _bare(cells: pd.Series, unit: str) -> pd.Series:
    """Strip currencies, grouping spaces and the unit, and put any minus sign in front."""
    bare = _undecorated(cells).str.removesuffix(unit) if unit else _undecorated(cells)
    bare = bare.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    return bare.str.replace(r"^([0-9.,]+)-$", r"-\1", regex=True)


def is_in_thousands(cells: pd.Series, unit: str) -> bool:
    return points_group(_bare(cells, unit))


def _fits(bare: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Say which cells are numbers with a decimal point, and which with a decimal comma."""
    point, comma = (bare.str.fullmatch(f"(?:{form})") for form in (_POINT_NUMBER, _COMMA_NUMBER))
    return point.to_numpy(bool), comma.to_numpy(bool)


def has_decimal_commas(cells: pd.Series) -> bool | None:
    """Say which decimal mark folded cells use, or None if nothing shows it."""
    point, comma = _fits(_bare(cells, shared_unit(cells)))
    return None if point.sum() == comma.sum() else bool(comma.sum() > point.sum())


def points_group(cells: Iterable[str]) -> bool:
    """Say whether 1.234 stands for over a thousand: it does where a smaller number has no point.

    >>> points_group(["1.234", "987", "12.500", "40", "311"]), points_group(["1.234", "0", "999"])
    (True, False)
    """
    small, has_points = set(), False
    for cell in (cell for cell in cells if cell.lower() not in NUMBER_BLANKS):
        if not _GROUPED.fullmatch(cell):
            return False
        if "." in cell:
            has_points = True
        else:
            small.add(cell)
    # A few may be placeholders among fractions.
    return has_points and len(small - {"0", "-1", "99", "-99", "999", "-999"}) >= 3


def numbers(cells: pd.Series, decimal_comma: bool, unit: str = "") -> np.ndarray:
    """Parse folded cells; NaN where one is no number. `decimal_comma` settles only `1,234`.

    >>> numbers(pd.Series(["1,5", "$1,234.50", "1,234", "x"]), decimal_comma=False).tolist()
    [1.5, 1234.5, 1234.0, nan]
    """
    bare = _bare(cells, unit)
    if unit == CLOCK:
        return _hours(bare)
    point, comma = _fits(bare)
    comma = comma & (decimal_comma | ~point)
    point = point & ~comma
    values = np.full(len(cells), np.nan)
    values[point] = bare[point].str.replace(",", "").to_numpy(object).astype(float)
    values[comma] = (
        bare[comma].str.replace(".", "").str.replace(",", ".").to_numpy(object).astype(float)
    )
    return values


def _hours(bare: pd.Series) -> np.ndarray:
    parts = bare.str.extract(_TIME)
    hours, minutes, seconds = (
        parts[at].to_numpy(object, na_value=np.nan).astype(float) for at in range(3)
    )
    hours = np.where(parts[3].notna(), hours % 12 + 12 * parts[3].isin(["p"]), hours)
    return np.asarray(hours + minutes / 60 + np.nan_to_num(seconds) / 3600)


def looks_like_dates(cells: pd.Series) -> bool:
    return bool(np.mean([_DATE.match(cell) is not None for cell in cells]) >= 0.9)


def has_day_first(cells: pd.Series) -> bool | None:
    """Say whether dates such as 01/02/2024 start with the day, or None if nothing shows it."""
    parts = cells.str.extract(_DAY_AND_MONTH).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).any():
        return True
    if (second > 12).any() or (first == second).all():
        return False
    return True if (parts[1] == ".").all() else None


def dates(cells: pd.Series, day_first: bool) -> np.ndarray:
    """Parse folded cells to seconds since 1970; NaN where one is no date."""
    cells = cells.str.upper().reset_index(drop=True)
    values = np.full(len(cells), np.nan)
    year_first = cells.str.match("[0-9]{4}").to_numpy(bool)
    # pandas warns of layouts that it guesses, and of time zones that it does not know.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        warnings.simplefilter("ignore", FutureWarning)
        for group, by_day in ((year_first, False), (~year_first, day_first)):
            if not group.any():
                continue
            # One layout parses at compiled speed; only cells that break it go one by one.
            for layout in (guess_datetime_format(cells[group].iloc[0], dayfirst=by_day), "mixed"):
                todo = group & np.isnan(values)
                values[todo] = seconds(
                    pd.to_datetime(
                        cells[todo], format=layout, dayfirst=by_day, errors="coerce", utc=True
                    )
                )
    return values


def seconds(moments: pd.Series) -> np.ndarray:
    if isinstance(moments.dtype, pd.ArrowDtype):
        moments = moments.array.__arrow_array__().to_pandas(date_as_object=False)
    if moments.dt.tz is not None:
        moments = moments.dt.tz_convert(None)
    return (moments.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


@lru_cache(maxsize=16_384)
def key_of(label: str) -> str:
    return str(label_keys(pd.Series([label], dtype=object)).iloc[0])
