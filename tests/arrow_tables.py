"""A Hypothesis strategy for Arrow tables of all the ordinary types."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import strategies as st

ROWS = 60
TEXTS = st.sampled_from(
    [
        "007",
        "NA",
        "?",
        " x",
        "a\rb",
        "a\r\nb",
        "=1+1",
        "q\"'",
        "a,b;c\t",
        "50%",
        "\\n",
        "é😀",
        "_x000D_",
    ]
) | st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1, max_size=4)
DAYS = st.dates() | st.sampled_from([dt.date(1899, 12, 31), dt.date(1900, 1, 1), dt.date.max])
MOMENTS = st.datetimes() | st.sampled_from([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 8, 5)])
FLOATS = st.floats(-1e300, 1e300) | st.just(0.1 + 0.2)
WHOLE = st.integers(-(2**63), 2**63 - 1) | st.sampled_from([2**53 + 1, 2**63 - 1, -(2**63)])
CELLS = {
    pa.bool_(): st.booleans(),
    pa.int8(): st.integers(-128, 127),
    pa.int64(): WHOLE,
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float32(): st.floats(allow_nan=False, allow_infinity=False, width=32),
    pa.float64(): FLOATS,
    pa.decimal128(30, 10): st.decimals(-(10**19), 10**19, places=10) | st.just(Decimal("12.5")),
    pa.string(): TEXTS,
    pa.large_string(): TEXTS,
    pa.dictionary(pa.int32(), pa.string()): TEXTS,
    pa.binary(): st.binary(min_size=1, max_size=4),
    pa.date32(): DAYS,
    pa.timestamp("us"): MOMENTS,
    pa.timestamp("ns", "UTC"): st.integers(-(2**62), 2**62),
    pa.time64("us"): st.times() | st.sampled_from([dt.time(14, 5), dt.time(0)]),
    pa.duration("ms"): st.integers(-(10**11), 10**11),
    pa.list_(pa.int64()): st.lists(WHOLE, max_size=2),
    pa.list_(pa.string()): st.lists(TEXTS, max_size=2),
    pa.struct({"a": pa.int64(), "b": pa.string()}): st.fixed_dictionaries({"a": WHOLE, "b": TEXTS}),
    pa.null(): st.none(),
}
INDEXES = [
    pd.RangeIndex(ROWS),
    pd.Index(2**53 + np.arange(ROWS) ** 2, name="key"),
    pd.Index([f"r{at}" for at in range(ROWS)], name="key"),
]


@st.composite
def arrow_tables(draw, every_type=False):
    """Column x settles the target y, but for one wrong label, in row 8."""
    truth = np.arange(ROWS) % 2
    frame = pd.DataFrame(
        {"x": 9 * truth + np.sin(np.arange(ROWS)), "y": truth ^ (np.arange(ROWS) == 7)}
    )
    table = pa.Table.from_pandas(frame.set_index(draw(st.sampled_from(INDEXES))))
    kinds = list(CELLS) if every_type else draw(st.lists(st.sampled_from(list(CELLS)), max_size=6))
    for at, kind in enumerate(kinds):
        cells = draw(st.lists(CELLS[kind] | st.none(), min_size=3, max_size=3))
        table = table.append_column(f"c{at}", pa.array(cells * (ROWS // 3), kind))
    return table
