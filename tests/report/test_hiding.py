"""`report --hide-values` shows no cell in any output, whatever the kind of target."""

import base64
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from amounts import houses
from crowds import CLASSES, columns, items, noisy, rows
from tagged import as_lists, spoilt, tickets

# A cell ends in 7, so that its rounded forms differ from it. They are searched for too.
PLACEHOLDER = -987_657
NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?")


def numbers():
    X, prices = houses(150)
    prices = (prices * 10 + 7).mask(X.index == 3, prices * 1000 + 7).mask(X.index < 2, PLACEHOLDER)
    options = "--target-type", "continuous", "--unlabelled", PLACEHOLDER
    return X[["area", "age"]].assign(y=prices.astype(int)), options


def classes(*options):
    X, truth = items(150)
    who, when = np.arange(150) % 3, pd.date_range("1987-03-01", periods=150).astype(str)
    table = X.assign(y=CLASSES[noisy(truth, 0.1, 0)], who=[f"zed{at}" for at in who], when=when)
    return table, ("--annotator", "who", "--time", "when", *options)


def tags():
    X, truth = tickets(150)
    return X.assign(y=list(map("#".join, as_lists(spoilt(truth))))), ("--tag-separator", "#")


def votes():
    X, truth = items(80)
    table = rows(X, columns(truth, zed0=0.1, zed1=0.3, zed2=0.3)).rename(columns={"label": "y"})
    return table.assign(item="zed" + table["item"]), ("--item", "item", "--annotator", "who")


def grades():
    return classes("--order", "cat,dog,fox")


@pytest.mark.parametrize("more", [("--model", "tree"), ("--reference", "trusted.csv")])
@pytest.mark.parametrize("kind", [numbers, classes, grades, tags, votes])
def test_no_output_holds_a_cell(cli, kind, more):
    table, options = kind()
    features = [name for name in table.select_dtypes("number") if name != "y"]
    table[features] = (table[features] * 1000).round() * 10 + 5_000_007
    side = table[features[0]].rank(method="dense").astype(int)
    table["place"] = np.array(["zedtown", "ZEDTOWN", "zedville"])[side % 3]
    table["name"] = "zed" + side.astype(str)
    table[::2].to_csv("trusted.csv", index=False)
    table.astype({features[1]: object}).assign(
        **{features[1]: table[features[1]].astype(object).mask(side == 5, "zed stray")}
    ).to_csv("in.csv", index=False)
    words = "report", "in.csv", "-t", "y", *options, *more, "--id", "name", "--hide-values"
    results = cli(*words, "--json", "-o", "page.html"), cli(*words, "-o", "page.html")

    page = Path("page.html").read_text("utf-8")
    pictures = [base64.b64decode(each).decode() for each in re.findall('base64,([^"]+)', page)]
    captions = re.findall(r"<!--(.*?)-->|<text[^>]*>(.*?)<", "".join(pictures))
    shown = " ".join(
        [re.sub('"data:[^"]*"', "", page), str(captions), *(e.stdout + e.stderr for e in results)]
    )
    assert not re.findall(
        r"(?i)\w*zed(?:[\di ]|town|ville)|(?<![\d.])1987", shown.replace("ized", "")
    )
    cells = np.abs(table.select_dtypes("number").to_numpy(float)).ravel()
    cells = {*cells, *(float(f"{cell:.4g}") for cell in cells)}
    assert not {float(each.replace(",", "")) for each in NUMBER.findall(shown)} & cells
