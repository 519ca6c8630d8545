"""A last row of totals is no observation, so every action leaves it alone."""

from pathlib import Path

import pandas as pd
import pytest
from amounts import houses
from crowds import items, noisy
from tagged import tickets

NUMBERS = "-t", "price", "--target-type", "continuous"


def with_totals(table, **cells):
    totals = table.select_dtypes("number").sum().round(3).to_frame().T.assign(**cells)
    return pd.concat([table, totals], ignore_index=True)


@pytest.fixture
def homes():
    X, prices = houses(100)
    return with_totals(X.assign(price=prices), town="Total")


@pytest.mark.parametrize(
    "options",
    [
        "--action remove",
        "--action relabel",
        "--action reweight",
        "--remove 5",
        "--action relabel --reference in.csv",
    ],
)
def test_no_action_touches_it(cli, homes, options):
    homes.to_csv("in.csv", index=False)
    said = cli.json("clean", "in.csv", *NUMBERS, *options.split(), "-o", "out.csv")
    assert "totals-row" in said["notice_codes"] and 101 not in said["flagged_rows"]
    before, after = (Path(name).read_text().splitlines()[-1] for name in ("in.csv", "out.csv"))
    assert after == (f"{before},1" if "reweight" in options else before)


@pytest.mark.parametrize("path", ["in.xlsx", "in.jsonl", "in.parquet", "only-target.csv"])
def test_it_is_recognised_in_every_format(cli, homes, path):
    homes.loc[5, "age"] = None
    homes.loc[100, "age"] = homes["age"][:100].sum()
    homes.to_excel("in.xlsx", index=False)
    homes.to_json("in.jsonl", orient="records", lines=True)
    homes.to_parquet("in.parquet")
    homes[["town", "price"]].to_csv("only-target.csv", index=False)
    said = cli.json("clean", path, *NUMBERS, "--action", "relabel", "-o", "out.csv")
    assert "totals-row" in said["notice_codes"]
    assert pd.read_csv("out.csv")["price"].iloc[-1] == homes["price"][100]


@pytest.mark.parametrize("label", ["Total", None])
def test_it_is_no_class_and_gets_no_suggestion(cli, mixed, label):
    with_totals(mixed.drop(columns="id"), kind=label).to_csv("in.csv", index=False)
    said = cli.json("clean", "in.csv", "-t", "kind", "-o", "out.csv")
    assert [each["class"] for each in said["classes"]] == ["cat", "dog"]
    wanted = cli.json("score", "in.csv", "-t", "kind", "--to-label", 5)["to_label"]
    assert 201 not in [each["row"] for each in wanted]
    assert "not scored" in cli.error("explain", "in.csv", "-t", "kind", "--row", 201)
    assert "totals-row" in cli.json("rank", "in.csv", "-t", "kind")["notice_codes"]


def test_it_stays_below_columns_of_votes(cli):
    X, truth = items()
    with_totals(X.assign(ann=noisy(truth, 0.1, 0), bob=truth)).to_csv("in.csv", index=False)
    votes = "-t", "ann", "-t", "bob", "--target-type", "votes"
    said = cli.json("clean", "in.csv", *votes, "-o", "out.csv")
    assert said["removed"] == 0 and pd.read_csv("out.csv")["bob"].iloc[-1] == truth.sum()


def test_it_may_count_the_tags(cli):
    X, truth = tickets()
    with_totals(X.join(truth.astype(int).add_prefix("tag_"))).to_csv("in.csv", index=False)
    cli("clean", "in.csv", "-t", "tag_*", "--target-type", "tags", "-o", "out.csv")
    assert pd.read_csv("out.csv")["tag_bug"].iloc[-1] == truth["bug"].sum()
