"""Text files as people save them give the clean file's result, and come back as they were."""

import gzip
import io
import re
from csv import reader
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hostile_filter._files import formats, records
from hostile_filter._files.dataset import load
from hostile_filter._files.records import Dialect
from hostile_filter._files.rows import find_rows
from hostile_filter._files.source import ReadOptions, Selection
from hostile_filter._inputs.frames import Layout
from hostile_filter._messages import DataError


def outcome(cli, path, *options):
    rows = cli.json("clean", path, "-t", "kind", "-o", "out.csv", *options)["flagged_rows"]
    features = cli.json("rank", path, "-t", "kind", *options)["features"]
    return rows, [(f["name"].lower(), f["role"], round(f["score"], 9)) for f in features]


def csv(frame, **how):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | how)


RESAVINGS = {
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "a space after each comma": lambda f: csv(f).replace(",", ", "),
    "everything quoted": lambda f: csv(f, quoting=1),
    "a byte-order mark and CRLF": lambda f: "\ufeff" + csv(f, lineterminator="\r\n"),
    "carriage returns": lambda f: csv(f, lineterminator="\r"),
    "no last line end": lambda f: csv(f).rstrip(),
    "empty rows": lambda f: "\n" + csv(f).replace("\n5", "\n\n,,,,,,,\n5") + "\n \n",
    "a title": lambda f: "Pets, by kind\nkind\n,,,,,,,\n" + csv(f),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "a trailing separator in the header": lambda f: csv(f).replace("\n", ",\n", 1),
    "a repeated header": lambda f: csv(f[:90]) + csv(f[90:]),
    "upper case": lambda f: csv(f).upper(),
    "a padded target": lambda f: csv(f.rename(columns={"kind": " Kind "})),
    "day first": lambda f: csv(f, date_format="%d/%m/%Y"),
    "month names": lambda f: csv(f, date_format="%b %d, %Y"),
    "question marks": lambda f: csv(f, na_rep="?"),
    "decomposed accents": lambda f: csv(f[:90]) + csv(f[90:], header=False).replace("ö", "o\u0308"),
    "thousands": lambda f: csv(f.assign(depth=f["depth"].map("{:,.1f}".format))),
}


@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_file_gives_the_same_result(cli, pets, mixed, flipped, resave):
    Path("other.csv").write_bytes(resave(mixed).encode())
    rows, features = outcome(cli, "other.csv")
    assert rows == (flipped + 1).tolist()
    assert features == outcome(cli, pets)[1]


def test_gzip_standard_input_and_no_header(cli, pets, mixed):
    cli("clean", pets, "-t", "kind", "-o", "plain.csv")
    expected = Path("plain.csv").read_bytes()
    Path("pets.csv.gz").write_bytes(gzip.compress(pets.read_bytes()))
    cli("clean", "pets.csv.gz", "-t", "kind", "-o", "out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == expected
    assert (
        cli("clean", "-", "-t", "kind", "-o", "-", input=pets.read_bytes()).stdout_bytes == expected
    )
    Path("bare.csv").write_bytes(csv(mixed, header=False).encode())
    for target in ("last", "8"):
        cli("clean", "bare.csv", "-t", target, "--no-header", "-o", "out.csv")
        assert Path("out.csv").read_bytes() == expected.split(b"\n", 1)[1]
    assert "--no-header" in cli.error("rank", "bare.csv", "-t", "kind")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_kept(cli, mixed, encoding):
    Path("old.csv").write_bytes(csv(mixed).encode(encoding))
    assert "--encoding" in cli.error("rank", "old.csv", "-t", "kind")
    cli("clean", "old.csv", "-t", "kind", "--encoding", encoding, "--remove", "0", "-o", "out.csv")
    assert Path("out.csv").read_bytes() == Path("old.csv").read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda text: text.replace("\n5,", "\n5,extra,"),
            "Line 6 has 9 fields, but the table has 8",
        ),
        (lambda text: text.replace("\n5,", "\n"), "Line 6 has 7 fields"),
        (lambda text: text.replace("\n5,", '\n5,"'), "Line 6 opens a quote"),
        (lambda text: text.replace("weight", "size"), "More than one column is named 'size'"),
        (lambda text: text.replace("kind", "kinds"), "no column 'kind'. Did you mean 'kinds'"),
        (lambda text: re.sub("\n5,[^,]*", "\n5,inf", text), "'size' holds infinity in row 5"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: "", "empty"),
    ],
)
def test_a_damaged_file_names_the_cause(cli, mixed, damage, message):
    Path("bad.csv").write_bytes(damage(csv(mixed)).encode())
    assert message in cli.error("clean", "bad.csv", "-t", "kind", "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_spellings_of_a_label_are_one_class_and_stay_as_typed(cli, mixed, flipped):
    mixed["kind"] = [
        (str.lower, str.upper, "{} ".format)[at % 3](k) for at, k in enumerate(mixed["kind"])
    ]
    mixed.loc[[0, 1], "kind"] = ["", "NA"]
    Path("typed.csv").write_bytes(csv(mixed).encode())
    said = cli("clean", "typed.csv", "-t", "kind", "-o", "out.csv").stderr
    assert "Read as one class each" in said and "2 rows without a label" in said
    assert Path("out.csv").read_bytes() == csv(mixed.drop(index=flipped)).encode()


def test_na_among_country_codes_is_a_class(cli, mixed):
    mixed["kind"] = mixed["kind"].map({"cat": "NA", "dog": "DE"})
    Path("codes.csv").write_bytes(csv(mixed).encode())
    classes = cli.json("clean", "codes.csv", "-t", "kind", "-o", "out.csv")["classes"]
    assert [each["class"] for each in classes] == ["DE", "NA"]


CELLS = st.sampled_from(
    ["00501", "NA", "22", "", "1.50", " x", '5" nail', '"a,b"', '"a\nb"', '"q""q"', "=1+1"]
)


@given(
    st.lists(CELLS, min_size=30, max_size=30), st.sampled_from(["\n", "\r\n"]), st.integers(0, 9)
)
def test_kept_plus_removed_is_exactly_the_input(cli, cells, end, count):
    header = f'"odd cell", x ,y{end}'
    records = [f"{cell},{at / 7:.3f},{at % 2}{end}" for at, cell in enumerate(cells)]
    Path("in.csv").write_bytes("".join([header, *records]).encode())
    options = "-o", "kept.csv", "--removed", "gone.csv", "--remove", count
    gone = cli.json("clean", "in.csv", "-t", "y", *options)["flagged_rows"]
    assert len(gone) == count
    for name, is_gone in (("kept.csv", False), ("gone.csv", True)):
        rows = [record for at, record in enumerate(records, 1) if (at in gone) == is_gone]
        assert Path(name).read_bytes() == "".join([header, *rows]).encode()


def test_added_and_dropped_columns_leave_the_other_cells_alone(cli):
    # The first row lies among the other class, so that its weight is a fraction.
    rows = [f'"a;{at % 3}";{(at % 2 or at == 0) * 100 + at},50;0{at % 2};\r\n' for at in range(60)]
    Path("in.csv").write_bytes("".join(["name;x;y;\r\n", *rows]).encode())
    cli("clean", "in.csv", "-t", "y", "--action", "reweight", "-o", "out.csv")
    start = rb'name;x;y;sample_weight\r\n"a;0";100,50;00;0,\d+\r\n'
    assert re.match(start, Path("out.csv").read_bytes())
    cli("rank", "in.csv", "-t", "y", "-k", "1", "--keep", "name", "-o", "out.csv")
    assert Path("out.csv").read_bytes().startswith(b'name;y\r\n"a;0";00\r\n"a;1";01\r\n')


PIECES = [
    ",",
    ",",
    ";",
    "\t",
    " ",
    '"',
    "'",
    "\n",
    "\n",
    "\r",
    "\r\n",
    "y",
    "a",
    "1",
    "2,5",
    "?",
    "%",
    "{",
    "\\",
]
PIECES += ["01/02/2024", "9999-99-99", "1e999", "\ufeff", "\x0c", "é", "1,a\n", "2,b\n", "@data\n"]
STARTS = [
    "",
    "x,y\n",
    "x;y\n1;a\n2;b\n",
    "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n",
]


@settings(max_examples=600)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=25), st.booleans())
def test_any_text_is_read_or_clearly_refused(tmp_path, start, pieces, header):
    path = tmp_path / "fuzz.csv"
    path.write_bytes((start + "".join(pieces)).encode())
    try:
        source = load(
            str(path),
            ReadOptions(target="y" if header else "last", header=header),
            Layout(target="y"),
        ).source
    except DataError as error:
        assert str(error).rstrip("?").endswith((".", "'"))
    else:
        rows = pd.RangeIndex(len(source.frame)).to_numpy()
        assert source.cells(rows).shape == source.frame.shape
        for output in ("out.csv", "out.tsv", "out.arff"):
            assert formats.render(source, Selection(rows, list(source.frame)[::-1]), output)[0]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([",", '"', '""', " ", "a", "é", "\n", "\r\n"]), max_size=30))
def test_the_record_scanner_agrees_with_the_csv_module(pieces):
    text, dialect = "".join(pieces), Dialect(",")
    rows = list(reader(io.StringIO(text + "\nend", newline=""), **dialect.options))
    width = max(map(len, rows))
    full = [row for row in rows[:-1] if any(cell.strip() for cell in row)]
    if rows[-1] != ["end"]:
        with pytest.raises(DataError, match=r"Line \d+ (opens a quote|has)"):
            find_rows(text.encode(), 0, dialect, width)
    else:
        scan = records.Scan.of(text.encode(), 0, dialect)
        assert scan.fields.tolist() == list(map(len, full))
        found = scan.records(text.encode(), dialect, width).texts()
        assert [dialect.split(record) for record in found] == full


def test_text_in_one_block_does_not_change_how_the_others_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CELLS", 1)
    path = tmp_path / "in.csv"
    path.write_text("x;z;y\n" + "1,125;0,5;a\n2;1;b\n" * 3000 + "oops;1;a\n")
    values = load(str(path), ReadOptions(target="y"), Layout(target="y")).table.columns[0].values
    assert set(values[:-1]) == {1.125, 2}
