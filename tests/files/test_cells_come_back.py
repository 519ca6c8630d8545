"""Between any two formats, a cell keeps its value or a notice names its column."""

import datetime as dt
import itertools
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_tables import ROWS, arrow_tables
from hypothesis import given, settings

from hostile_filter._files import formats
from hostile_filter._files.source import ReadOptions, Selection
from hostile_filter._saving import save

FORMATS = ["parquet", "csv", "tsv", "jsonl", "xlsx", "arff"]
PARSERS = {
    bool: {"True": True, "False": False}.get,
    int: Decimal,
    float: float,
    Decimal: Decimal,
    bytes: bytes.fromhex,
    list: json.loads,
    dict: json.loads,
    dt.date: dt.date.fromisoformat,
    dt.datetime: dt.datetime.fromisoformat,
    dt.time: dt.time.fromisoformat,
    dt.timedelta: pd.Timedelta,
    pd.Timestamp: pd.Timestamp,
    pd.Timedelta: pd.Timedelta,
    str: str,
}


def is_same(original, cell):
    """A format without the type spells the value out, and the original's type reads that."""
    if original is None or cell is None or cell is pd.NA or cell is pd.NaT or cell == "":
        return original is None and (pd.isna(cell) or cell == "")
    if isinstance(original, str | bytes | Decimal | dt.datetime):
        cell = cell if isinstance(cell, str | bytes) else str(cell)
    return original == (PARSERS[type(original)](cell) if isinstance(cell, str) else cell)


def converted(source, path, rows):
    data, notices = formats.render(source, Selection(rows), str(path))
    save({str(path): data})
    return formats.read(str(path), ReadOptions(target="y")), " ".join(notices)


@settings(max_examples=5)
@given(arrow_tables(every_type=True))
def test_every_type_through_every_pair_of_formats(tmp_path, table):
    pq.write_table(table, tmp_path / "in.parquet")
    source, rows = formats.read(str(tmp_path / "in.parquet"), ReadOptions(target="y")), np.arange(4)
    expected = table[:4].to_pydict()
    middles = {each: converted(source, tmp_path / f"a.{each}", rows) for each in FORMATS}
    for first, second in itertools.product(FORMATS, repeat=2):
        last, said = converted(middles[first][0], tmp_path / f"b.{second}", rows)
        cells = (
            last.converted(Selection(rows), typed=True) if second == "jsonl" else last.cells(rows)
        )
        cells = pd.concat([last.index_cells(rows), cells], axis=1)
        for name, originals in expected.items():
            found = cells[name].tolist()
            assert all(map(is_same, originals, found)) or f"'{name}'" in said, (
                first,
                second,
                found,
                originals,
            )


@settings(max_examples=8)
@given(arrow_tables(every_type=True))
def test_any_arrow_table_can_be_cleaned(cli, table):
    pq.write_table(table, "in.parquet")
    result = cli.json(
        "clean", "in.parquet", "-t", "y", "-o", "out.parquet", "--removed", "out.xlsx"
    )
    stored = pq.read_table("in.parquet")
    assert result["flagged_rows"] == [8] and result["kept"] == ROWS - 1
    assert pq.read_table("out.parquet").equals(pa.concat_tables([stored[:7], stored[8:]]))
    cli("score", "in.parquet", "-t", "y", "-o", "review.csv")


def keep_all(cli, source, output):
    return cli.json("clean", source, "-t", "kind", "--remove", "0", "-o", output)


def test_times_of_day_survive_a_first_one_at_midnight(cli, mixed):
    moments = pd.date_range("2024-01-01", periods=200, freq="5h")
    mixed.assign(seen=moments).to_excel("in.xlsx", index=False)
    keep_all(cli, "in.xlsx", "out.parquet")
    assert pd.read_parquet("out.parquet")["seen"].tolist() == moments.tolist()


def test_a_named_range_index_comes_back(cli, mixed, flipped):
    mixed.set_index(pd.RangeIndex(1000, 1200, name="key")).to_parquet("in.parquet")
    cli("clean", "in.parquet", "-t", "kind", "-o", "out.parquet", "--removed", "gone.csv")
    assert pd.read_parquet("out.parquet").index.equals(
        pd.Index(np.delete(range(1000, 1200), flipped))
    )
    assert pd.read_parquet("out.parquet").index.name == "key"
    assert pd.read_csv("gone.csv")["key"].tolist() == (1000 + flipped).tolist()


def test_old_timestamps_reach_the_year_9999(cli, mixed):
    ends = [dt.datetime(9999, 12, 31), dt.datetime(2020, 1, 1, 0, 0, 0, 5)] * 100
    table = pa.Table.from_pandas(mixed).append_column("end", pa.array(ends))
    pq.write_table(table, "in.parquet", flavor="spark", store_schema=False)
    keep_all(cli, "in.parquet", "out.parquet")
    assert pq.read_table("out.parquet")["end"].to_pylist() == ends


def test_relabelling_keeps_the_order_of_categories(cli, mixed, flipped):
    kinds = pd.CategoricalDtype(["eel", "dog", "cat"], ordered=True)
    mixed.astype({"kind": kinds}).to_parquet("in.parquet", row_group_size=70)
    cli("clean", "in.parquet", "-t", "kind", "--action", "relabel", "-o", "out.parquet")
    labels = pd.read_parquet("out.parquet")["kind"]
    assert labels.dtype == kinds
    assert np.flatnonzero(labels != mixed["kind"]).tolist() == flipped.tolist()


def test_a_sheet_gets_typed_cells_or_a_notice(cli, mixed):
    held = {"at": dt.time(14, 5), "took": dt.timedelta(hours=30), "sum": 0.1 + 0.2}
    others = {"born": dt.date(1850, 1, 2), "long": Decimal("0.12345678901234567890")}
    mixed.assign(**held, price=Decimal("12.50"), **others).to_parquet("in.parquet")
    notices = keep_all(cli, "in.parquet", "out.xlsx")["notices"]
    first = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2]]
    assert first[8:] == [*held.values(), 12.5, *map(str, others.values())]
    assert notices[-1].startswith("Column 'born', 'long' has values that a sheet cannot hold")


def test_numbers_are_declared_numeric_in_arff(cli, mixed):
    mixed.to_excel("in.xlsx", index=False)
    mixed.assign(weight=Decimal("1.50")).to_parquet("in.parquet")
    for source in ("in.xlsx", "in.parquet"):
        keep_all(cli, source, "out.arff")
        assert "@attribute weight numeric" in Path("out.arff").read_text()


def test_a_changed_json_line_keeps_the_digits_of_its_other_values(cli):
    lines = [f'{{"x":{at}.10,"d":[0.12345678901234567890],"kind":{at % 2}}}\n' for at in range(20)]
    Path("in.jsonl").write_text("".join(lines))
    cli("clean", "in.jsonl", "-t", "kind", "--action", "reweight", "-o", "out.jsonl")
    assert Path("out.jsonl").read_text().startswith('{"x":0.10,"d":[0.12345678901234567890],')


@pytest.mark.parametrize("output", ["out.parquet", "out.xlsx", "out.jsonl"])
def test_a_new_label_has_the_type_of_the_others(cli, mixed, output):
    mixed.assign(kind=(mixed["kind"] == "dog") * 1).to_csv("in.csv", index=False)
    cli("clean", "in.csv", "-t", "kind", "--action", "relabel", "-o", output)
    labels = formats.read(output, ReadOptions(target="kind")).frame["kind"]
    assert set(labels) == {0, 1}
