from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from amounts import graded, houses
from sklearn.linear_model import Ridge

from hostile_filter import audit

X, PRICES = houses(200)
GIVEN = (PRICES * pd.Series({3: 100, 40: -1, 77: 0}).reindex(X.index, fill_value=1)).rename("price")
NUMBERS = ("-t", "price", "--target-type", "continuous")


@pytest.fixture(autouse=True)
def table(cli):
    X.assign(price=GIVEN.astype(int)).to_csv("homes.csv", index=False)


def test_a_suspect_has_its_expected_value_its_range_and_its_slip(cli):
    said = cli.json("score", "homes.csv", *NUMBERS)
    found = {each["row"] - 1: each for each in said["suspects"]}
    slips = {3: "100 times too large", 40: "sign reversed", 77: "a placeholder 0"}
    assert {row: each["slip"] for row, each in found.items()} == slips
    assert said["target_type"] == "continuous" and found[3]["suggestion"] == PRICES[3]
    assert found[77]["expected_range"][0] < PRICES[77] < found[77]["expected_range"][1]
    text = cli("explain", "homes.csv", *NUMBERS, "--row", 4).stdout
    assert "Rows like it have about" in text and "100 times too large" in text and "area" in text


@pytest.mark.parametrize(
    ("spelt", "sep"),
    [
        ("{:.2f}".format, ","),
        (lambda value: f"{'-' * bool(value < 0)}${abs(value):,.2f}", ","),
        (lambda value: f"{value:.2f} €".replace(".", ","), ";"),
        ("{:.2f} kg".format, "\t"),
    ],
)
def test_numbers_as_people_type_them_are_mended_in_their_own_style(cli, spelt, sep):
    X.assign(price=(GIVEN / 16).map(spelt)).to_csv("typed.csv", sep=sep, index=False)
    said = cli.json("clean", "typed.csv", *NUMBERS, "--action", "relabel", "-o", "out.csv")
    found = pd.read_csv("out.csv", sep=sep, dtype=str)["price"]
    assert (said["relabelled"], said["removed"]) == (2, 1) and found[0] == spelt(PRICES[0] / 16)
    assert found[3].strip("0123456789.,") == found[0].strip("0123456789.,")
    again = cli.json("explain", "out.csv", "-t", "price", "--row", 41)
    assert again["label"] == PRICES[40] / 16


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "jsonl"])
def test_a_mended_value_keeps_its_type(cli, kind):
    cli("clean", "homes.csv", *NUMBERS, "--remove", 0, "-o", f"in.{kind}")
    cli("clean", f"in.{kind}", *NUMBERS, "--action", "relabel", "-o", f"out.{kind}")
    cli("clean", f"out.{kind}", *NUMBERS, "--remove", 0, "-o", "out.csv")
    pd.testing.assert_series_equal(
        pd.read_csv("out.csv")["price"], PRICES.drop(77).astype(int), check_index=False
    )


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_a_review_file_takes_typed_values(cli, name):
    cli("score", "homes.csv", *NUMBERS, "--top", 5, "-o", name)
    review = pd.read_csv(name) if name.endswith("csv") else pd.read_excel(name)
    review = review.set_index("row", drop=False).astype(object)
    fine = [row for row in review.index if row not in (4, 41, 78)]
    review.loc[[4, 41, 78, fine[0]], "decision"] = [
        "accept",
        "label is wrong",
        "123,456",
        "label is right",
    ]
    review.loc[fine[1], "label"] = 5
    review.to_csv("done.csv", index=False)
    for option in ("--verified", "--decisions"):
        cli("clean", "homes.csv", *NUMBERS, option, "done.csv", "-o", "out.csv")
        wanted = PRICES.mask(X.index == 77, 123_456).mask(X.index == fine[1] - 1, 5).drop(40)
        assert pd.read_csv("out.csv")["price"].tolist() == wanted.tolist()
    review.assign(decision="cheap").to_csv("done.csv", index=False)
    assert "the true number" in cli.error("score", "homes.csv", *NUMBERS, "--verified", "done.csv")


def test_a_spreadsheets_rounding_is_no_edit_but_a_typed_last_digit_is(cli):
    X.assign(price=(PRICES * 1e6 + 123_456).astype(int)).to_csv("large.csv", index=False)
    cli("score", "large.csv", *NUMBERS, "--top", 3, "-o", "review.csv")
    review, before = pd.read_csv("review.csv"), pd.read_csv("large.csv")["price"]
    typed = ["", "", str(review["label"][2] + 1)]
    review.assign(label=review["label"].map("{:.5E}".format), decision=typed).to_csv(
        "review.csv", index=False
    )
    cli("clean", "large.csv", *NUMBERS, "--verified", "review.csv", "-o", "out.csv")
    change = pd.read_csv("out.csv")["price"] - before
    assert change[change != 0].to_dict() == {review["row"][2] - 1: 1}


def test_a_verified_column_corrects_values_and_fills_gaps(cli):
    checked = PRICES.where(X.index.isin([3, 5, 77]))
    X.assign(price=GIVEN.mask(X.index == 5, -999), true=checked).to_csv("some.csv", index=False)
    words = *NUMBERS, "--unlabelled", "-999", "--verified-column", "true"
    cli("clean", "some.csv", *words, "-o", "out.csv")
    assert pd.read_csv("out.csv")["price"].tolist() == PRICES.drop(40).tolist()
    (wanted,) = cli.json("score", "some.csv", *words, "--to-label", 3)["to_label"]
    assert (
        wanted["row"] == 6 and wanted["expected_range"][0] < PRICES[5] < wanted["expected_range"][1]
    )


def test_evaluate_and_report_use_regression(cli):
    said = cli.json("evaluate", "homes.csv", *NUMBERS, "--model", "linear", "--action", "relabel")
    assert (said["metric"], said["verdict"]) == ("mean-error", "relabel")
    assert said["results"][3]["median_error"]["change"] < 0
    assert "Mean absolute error" in cli("evaluate", "homes.csv", *NUMBERS, "--model", "tree").stdout
    cli("report", "homes.csv", *NUMBERS, "--model", "tree")
    page = Path("report.html").read_text("utf-8")
    assert 'id="values"' in page and "sign reversed" in page and 'id="classes"' not in page
    found = audit(X.assign(price=GIVEN / 7), "price", model=Ridge(), metric="median-error")
    assert found.to_dict()["verdict"] in ("remove", "reweight")


def test_the_largest_float_does_not_overflow_a_report(cli):
    X.assign(price=GIVEN.mask(X.index == 9, 1.797e308)).to_csv("homes.csv", index=False)
    assert (
        cli.json("report", "homes.csv", *NUMBERS, "--model", "linear", "-o", "a.html")["flagged"]
        == 4
    )


def test_rank_and_the_gate_take_numbers(cli):
    assert cli.json("rank", "homes.csv", *NUMBERS, "--curve")["features"][0]["name"] == "area"
    rows, prices = houses(300, seed=1)
    rows.assign(price=prices).to_csv("trusted.csv", index=False)
    words = "homes.csv", *NUMBERS, "--reference", "trusted.csv"
    assert "Passed" in cli("score", *words, "--fail-above", "5%").stdout
    assert cli.json("report", *words, "-o", "page.html")["mislabelled"] == 3
    X.to_csv("new.csv", index=False)
    assert "90% for " in cli("score", "new.csv", *words[1:], "-o", "todo.csv").stdout


@pytest.mark.parametrize(
    ("words", "message", "status"),
    [
        (("score", "-t", "price"), "--target-type continuous", 1),
        (("score", "-t", "town", "--target-type", "continuous"), "in row 1 ", 1),
        (("score", *NUMBERS, "--scheduler", "x"), "not offer --target-type continuous", 2),
        (("score", *NUMBERS, "--order", "1,2"), "An order is for grades", 1),
        (("score", *NUMBERS, "--annotator", "town"), "needs classes", 1),
        (("measure", *NUMBERS), "measure needs classes", 1),
        (("evaluate", *NUMBERS, "--model", "logistic"), "must be a regressor", 1),
        (("evaluate", *NUMBERS, "--metric", "auc"), "'mean-error'", 1),
        (("evaluate", "-t", "town", "--model", "linear"), "must be a classifier", 1),
        (("score", "-t", "town", "--target-type", "ordered"), "--order A,B,C", 1),
        (("score", "-t", "town", "--order", "north,south"), "lacks the grade 'east'", 1),
        (("score", "-t", "town", "--order", "north,south,east,north"), "twice", 1),
    ],
)
def test_careless_options_get_a_message(cli, words, message, status):
    assert message in cli.error(words[0], "homes.csv", *words[1:], status=status)


def test_the_order_of_words_can_be_given(cli):
    rows, truth = graded()
    y, words = (
        truth.mask(truth.index % 10 == 0, 6 - truth),
        np.array(["poor", "fair", "good", "fine", "top"]),
    )
    rows.assign(grade=words[y - 1]).to_csv("graded.csv", index=False)
    said = cli.json(
        "clean", "graded.csv", "-t", "grade", "--order", "Poor, fair,good,fine,top", "-o", "out.csv"
    )
    flagged = np.array(said["flagged_rows"]) - 1
    assert (
        said["target_type"] == "ordered"
        and len(flagged) > 15
        and (y != truth)[flagged].mean() > 0.8
    )
