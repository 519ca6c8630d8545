"""Rounds of review through files."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

TABLE = "pets.csv", "-t", "kind"


@pytest.fixture
def fill(cli, pets):
    """Write a review file with these decisions by row number."""

    def write(path, decisions):
        if not Path("blank.csv").exists():
            cli("score", *TABLE, "--top", "200", "-o", "blank.csv")
        review = pd.read_csv("blank.csv")
        review.assign(decision=review["row"].map(decisions)).to_csv(path, index=False)
        return path

    return write


def test_clean_applies_the_decisions_and_then_its_own(cli, fill, mixed, flipped):
    review = fill("a.csv", {8: "keep", 33: "accept", 1: "drop", 58: "label: fox"})
    words = "clean", *TABLE, "--verified", review, "-o", "out.csv"
    result = cli.json(*words, "--removed", "gone.csv")
    labels = pd.read_csv("out.csv", index_col="id")["kind"]
    assert sorted({*range(1, 201)} - {*labels.index}) == [1, *(flipped[3:] + 1)]
    assert labels[[8, 33, 58]].tolist() == [
        mixed["kind"][7],
        {"cat": "dog", "dog": "cat"}[mixed["kind"][32]],
        "fox",
    ]
    assert (result["removed"], result["relabelled"], result["checked"]) == (6, 2, 4)
    assert (
        pd.read_csv("gone.csv")["kind"].tolist()
        == mixed["kind"][[0, 32, 57, *flipped[3:]]].tolist()
    )

    result = cli.json(*words, "--action", "relabel")
    assert (result["removed"], result["relabelled"]) == (1, 7)
    cli(*words, "--action", "reweight")
    assert pd.read_csv("out.csv", index_col="id")["sample_weight"][[1, 8, 33, 58]].tolist() == [
        0,
        1,
        1,
        1,
    ]


def test_a_settled_row_never_comes_up_again(cli, fill):
    first = [each["row"] for each in cli.json("score", *TABLE, "--sample", "30")["suspects"]]
    review = fill("a.csv", dict.fromkeys([*first, 8], "keep"))
    for listing in ((), ("--sample", "100"), ("--top", "200")):
        later = cli.json("score", *TABLE, "--verified", review, *listing)["suspects"]
        assert not {*first, 8} & {each["row"] for each in later}
    assert (
        cli.json("explain", *TABLE, "--verified", review, "--row", "8")["kind"]
        == "checked and right"
    )


@pytest.mark.parametrize("flag", ["--decisions", "--verified"])
def test_files_merge_and_a_conflict_names_the_row(cli, fill, mixed, flag):
    files = (
        flag,
        fill("a.csv", {1: "drop", 2: "keep"}),
        flag,
        fill("b.csv", {3: "drop", 2: mixed["kind"][1]}),
    )
    cli("clean", *TABLE, *files, "-o", "out.csv")
    assert pd.read_csv("out.csv")["id"].tolist()[:2] == [2, 4]
    message = cli.error("clean", *TABLE, *files, flag, fill("c.csv", {3: "keep"}), "-o", "out.csv")
    assert "Row 3 has two different decisions: 'drop' in 'b.csv' and 'keep' in 'c.csv'" in message


def test_accept_always_names_another_class_and_only_changes_count(cli, fill, mixed):
    review = fill("a.csv", {1: "accept", 2: mixed["kind"][1]})
    assert (pd.read_csv(review)["suggestion"] != pd.read_csv(review)["label"]).all()
    assert cli.json("clean", *TABLE, "--decisions", review, "-o", "out.csv")["relabelled"] == 1
    assert (pd.read_csv("out.csv")["kind"] != mixed["kind"]).tolist() == [True] + [False] * 199


def test_the_workbook_has_a_drop_down_list(cli, pets):
    cli("score", *TABLE, "-o", "review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    (rule,) = book.active.data_validations.dataValidation
    sheet, cells = rule.formula1.replace("$", "").split("!")
    assert str(rule.sqref) == "B2:B9"
    assert [row[0].value for row in book[sheet][cells]] == [
        "label is right",
        "cat",
        "dog",
        "label is wrong",
        "unsure",
    ]
    assert "Answer every row" in rule.prompt


def test_with_nothing_checked_the_commands_say_how_to_find_out(cli, pets):
    command = "hostile-filter review pets.csv -t kind --ignore noise -o review.csv"
    assert command in cli("clean", *TABLE, "--ignore", "noise", "-o", "out.csv").stdout
    assert command in cli("score", *TABLE, "--ignore", "noise").stdout
    cli("report", *TABLE, "--ignore", "noise", "--model", "tree")
    assert command.replace("review.csv", "review.html") in Path("report.html").read_text("utf-8")


def test_a_verified_column_is_no_feature_and_gives_an_interval(cli, mixed, flipped):
    truth = mixed["kind"].mask(
        mixed.index.isin(flipped), mixed["kind"].map({"cat": "dog", "dog": "cat"})
    )
    mixed.assign(gold=truth.str.upper().where(np.arange(200) % 4 == 0)).to_csv(
        "in.csv", index=False
    )
    table = "in.csv", "-t", "kind", "--verified-column", "gold"
    result = cli.json("clean", *table, "-o", "out.csv", "--action", "relabel")
    assert pd.read_csv("out.csv")["kind"].tolist() == truth.tolist()
    assert result["noise_interval"][0] < 0.04 < result["noise_interval"][1]
    assert result["columns"][-1]["used"] is False and result["remaining_errors"] < 3
    assert "90% interval" in cli("score", *table).stdout
    cli("report", *table, "--model", "tree")
    assert "going by 50 checked rows" in Path("report.html").read_text("utf-8")
