"""A review file spells numbers in one way: with the table's decimal mark."""

import re

import openpyxl
import pandas as pd
import pytest
from amounts import houses

OPTIONS = "in.csv", "-t", "price", "--target-type", "continuous"


@pytest.fixture(autouse=True)
def table(cli):
    X, prices = houses(200)
    prices = (prices / 23_000).round(3).mask(X.index == 3, 8.229)
    X.loc[3, ["area", "age", "town"]] = X.loc[(prices - 8.229).abs().drop(3).idxmin()]
    X.loc[3, "area"] += 0.1
    X.assign(price=prices.mask(X.index == 3, 822.9)).to_csv(
        "in.csv", sep=";", decimal=",", index=False
    )


def price_after(cli, review):
    cli("clean", *OPTIONS, "--decisions", review, "-o", "out.csv")
    return pd.read_csv("out.csv", sep=";", decimal=",")["price"][3]


@pytest.fixture
def sheet(cli):
    cli("score", *OPTIONS, "--top", 1, "-o", "review.csv")
    return pd.read_csv("review.csv", dtype=str, keep_default_na=False)


def test_the_sheet_has_the_tables_mark(sheet):
    assert sheet.loc[0, ["label", "suggestion"]].tolist() == ["822,9", "8,229"]
    assert not re.search(r"\d\.\d", sheet["reason"][0] + sheet["error_probability"][0])


# Earlier releases wrote the label and the suggestion with a point.
@pytest.mark.parametrize("mark", [",", "."])
@pytest.mark.parametrize(
    ("column", "typed", "price"),
    [
        ("decision", "8{}229", 8.229),
        ("label", "8{}229", 8.229),
        ("decision", "accept", 8.229),
        ("decision", "822{}9", 822.9),
        ("decision", "8,231", 8.231),
        ("label", "8,231", 8.231),
        ("decision", "250.000", 250_000),
        ("decision", "1.250,5", 1_250.5),
    ],
)
def test_a_copied_or_typed_number_keeps_its_value(cli, sheet, mark, column, typed, price):
    sheet = sheet.assign(label=f"822{mark}9", suggestion=f"8{mark}229")
    sheet.assign(**{column: typed.format(mark)}).to_csv("done.csv", index=False)
    assert price_after(cli, "done.csv") == price


def test_a_decision_that_repeats_the_label_cell(cli, sheet):
    both = sheet.assign(suggestion="240000", label="250.000", decision="250.000")
    both.to_csv("done.csv", index=False)
    assert price_after(cli, "done.csv") == 250_000
    cli("score", *OPTIONS, "--sample", 20, "-o", "sample.csv")
    earlier = pd.read_csv("sample.csv", dtype=str)
    labels = earlier["label"].str.replace(",", ".")
    earlier.assign(label=labels, decision=labels).to_csv("done.csv", index=False)
    said = cli.json("clean", *OPTIONS, "--decisions", "done.csv", "-o", "out.csv")
    assert (said["checked"], said["relabelled"]) == (20, 0)


def test_an_ambiguous_number_over_the_label_is_refused(cli, sheet):
    sheet.assign(label="250.000").to_csv("done.csv", index=False)
    assert "'250000' or '250,000'" in cli.error("score", *OPTIONS, "--verified", "done.csv")


@pytest.mark.parametrize("column", ["B", "C"])
@pytest.mark.parametrize("number", [8.229, 8.231])
def test_a_workbooks_number_has_no_mark_to_misread(cli, column, number):
    cli("score", *OPTIONS, "--top", 1, "-o", "review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    assert book.active["D2"].value == 8.229
    book.active[f"{column}2"] = number
    book.save("review.xlsx")
    assert price_after(cli, "review.xlsx") == number
