import datetime
import os
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hostile_filter._files import excel, packing

EXTENSIONS = ["csv", "tsv", "parquet", "xlsx", "arff", "dat"]


@pytest.mark.parametrize("first", EXTENSIONS)
@pytest.mark.parametrize("second", EXTENSIONS)
def test_any_format_becomes_any_other(cli, pets, flipped, first, second):
    cli("clean", pets, "-t", "kind", "--remove", "0", "-o", f"a.{first}")
    result = cli.json("clean", f"a.{first}", "-t", "kind", "-o", f"b.{second}")
    assert result["flagged_rows"] == (flipped + 1).tolist()
    cli("rank", f"b.{second}", "-t", "kind", "-k", "99", "-o", "back.csv")
    expected = pd.read_csv(pets).drop(index=flipped).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("back.csv"), expected, check_exact=True)


def test_parquet_keeps_its_schema_and_index(cli, mixed, flipped):
    frame = mixed.astype({"size": "float32", "town": "category", "id": "int16"})
    frame = frame.assign(big=pd.array([2**53 + 1, None] * 100, "Int64"), tags=[["a"], []] * 100)
    frame.set_axis(pd.Index([f"r{at}" for at in range(200)], name="key")).to_parquet("in.parquet")
    cli("clean", "in.parquet", "-t", "kind", "-o", "out.parquet")
    before, after = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    assert after.schema.equals(before.schema, check_metadata=True)
    assert after.to_pylist() == before.take(np.delete(range(200), flipped)).to_pylist()
    cli("clean", "in.parquet", "-t", "kind", "--action", "reweight", "-o", "out.parquet")
    assert pq.read_schema("out.parquet").field("sample_weight").type == pa.float64()


def test_text_stays_text_in_a_workbook(cli, mixed):
    mixed.assign(**{"=A1": "=1+1", "zip": "00501", "big": 2**53 + 1}).to_csv("in.csv", index=False)
    cli("clean", "in.csv", "-t", "kind", "-o", "out.xlsx")
    header, first = openpyxl.load_workbook("out.xlsx").active[1:2]
    assert [(c.value, c.data_type) for c in (header[-3], *first[-3:])] == [
        (text, "s") for text in ("=A1", "=1+1", "00501", str(2**53 + 1))
    ]
    assert first[1].value == mixed["size"][0]


def test_a_workbook_with_a_cover_a_title_and_gaps(cli, mixed, flipped):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Pets")
    rows = mixed.astype(object).where(mixed.notna(), None).to_numpy().tolist()
    rows[3][1] = str(rows[3][1])
    for row in [["All our pets"], [], [name.upper() for name in mixed], *rows[:9], [], *rows[9:]]:
        sheet.append([None, *row])
    book.save("in.xlsx")
    for options in ((), ("--sheet", "pets"), ("--sheet", "2")):
        result = cli.json("clean", "in.xlsx", "-t", "kind", "-o", "out.xlsx", *options)
        assert result["flagged_rows"] == (flipped + 1).tolist()
    assert [c["role"] for c in result["columns"]][:2] == ["identifier", "number"]
    assert isinstance(openpyxl.load_workbook("out.xlsx").active["F2"].value, datetime.datetime)
    assert "The sheets are 'Sheet', 'Pets'" in cli.error(
        "rank", "in.xlsx", "-t", "kind", "--sheet", "x"
    )


def test_arff_keeps_its_header_and_its_declared_categories(cli):
    header = "% It's a test\n@RELATION r\n@attribute 'a b' {1,2,3}\n@attribute x real\n"
    header += "@attribute y {'no, never', yes}\n@DATA\n"
    rows = [
        f"{at % 3 + 1},{at / 4 if at else '?'},{'yes' if at % 2 else repr('no, never')}\n"
        for at in range(20)
    ]
    Path("in.arff").write_text("".join([header, *rows, "% The end, isn't it\n"]))
    result = cli.json("clean", "in.arff", "-t", "y", "--remove", "0", "-o", "out.arff")
    assert [(c["name"], c["role"]) for c in result["columns"]] == [
        ("a b", "category"),
        ("x", "number"),
    ]
    assert [c["class"] for c in result["classes"]] == ["no, never", "yes"]
    assert Path("out.arff").read_text() == "".join([header, *rows])


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.csv.gz", "x.xls"])
def test_a_file_that_is_not_what_its_name_says(cli, pets, name):
    message = cli.error("rank", pets.rename(name), "-t", "kind")
    assert any(advice in message for advice in ("Save it", "Write it again", "Fetch it again"))


def test_limits_are_refused_before_unpacking(cli, pets, monkeypatch):
    monkeypatch.setattr(excel, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sheet.xml", " " * 20_000)
    assert "the limit is 10,000. Save the sheet as CSV" in cli.error("rank", "big.xlsx", "-t", "y")
    monkeypatch.setattr(packing, "MAX_FILE_BYTES", 100)
    assert "past the limit" in cli.error("rank", pets, "-t", "kind")


def test_the_input_is_never_overwritten(cli, pets):
    before = pets.read_bytes()
    Path("link.csv").symlink_to(pets)
    for outputs in (("-o", pets), ("-o", "link.csv"), ("-o", "a.csv", "--removed", pets)):
        assert "is also an input" in cli.error("clean", pets, "-t", "kind", *outputs)
    assert "another output" in cli.error(
        "clean", pets, "-t", "kind", "-o", "a.csv", "--removed", "a.csv"
    )
    assert pets.read_bytes() == before


@pytest.mark.parametrize(
    ("failure", "said"),
    [(OSError(28, "No space left"), "No space left"), (KeyboardInterrupt, "Aborted")],
)
def test_a_failed_write_leaves_earlier_output_whole(cli, pets, monkeypatch, failure, said):
    written = []

    def fail_on_the_second_file(_):
        if written:
            raise failure
        written.append(True)

    Path("out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail_on_the_second_file)
    assert said in cli.error("clean", pets, "-t", "kind", "-o", "out.csv", "--removed", "gone.csv")
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "pets.csv"]
    assert Path("out.csv").read_text() == "earlier"
