"""`score_labels`, and judging rows by a trusted table."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hostile_filter import HostilityFilter, score_labels

NAMES = np.array(["cat", "dog", "fox"])


def animals(n, seed, noise=0.0):
    rng = np.random.default_rng(seed)
    truth, wrong = rng.integers(3, size=n), np.arange(n) < noise * n
    X = pd.DataFrame(rng.normal(size=(n, 3)) + 6 * np.eye(3)[truth], columns=["a", "b", "c"])
    return X.round(4), pd.Series(NAMES[(truth + wrong * rng.integers(1, 3, n)) % 3], name="kind")


@pytest.fixture(scope="module")
def trusted():
    return animals(600, 0)


def flagged(scores):
    return np.flatnonzero(scores.rows["error_probability"] >= 0.5).tolist()


def test_without_a_reference_it_agrees_with_the_filter(mixed):
    y = mixed.pop("kind")
    X = mixed.set_axis(mixed.index * 2)
    scores, cleaner = score_labels(X, y), HostilityFilter().fit(X, y)
    assert scores.rows.index.equals(X.index)
    assert scores.rows.to_dict("list") == {
        "hostility": cleaner.hostility_.tolist(),
        "error_probability": cleaner.error_probability_.tolist(),
        "suggested_label": cleaner.suggested_labels_.tolist(),
    }
    assert scores.noise_rate == cleaner.noise_rate_
    assert [notice.code for notice in scores.notices] == ["left-out"]


@pytest.mark.parametrize(("n", "noise"), [(100, 0), (100, 0.2), (100, 0.7), (1, 0), (1, 1)])
def test_a_batch_is_judged_by_the_reference(trusted, n, noise):
    scores = score_labels(*animals(n, 1, noise), reference=trusted)
    assert flagged(scores) == list(range(int(n * noise)))
    assert scores.noise_rate == pytest.approx(noise, abs=0.02 if n > 1 else 0.2)


def test_the_rows_do_not_vouch_for_each_other(trusted):
    X, y = animals(900, 1)
    cats = y == "cat"
    assert (
        len(flagged(score_labels(X[cats], ["dog"] * cats.sum(), reference=trusted))) == cats.sum()
    )


def test_repeated_and_unfamiliar_rows_are_reported(trusted):
    X, y = animals(50, 1, 0.2)
    X.iloc[20], y[20] = trusted[0].iloc[3], trusted[1][3]
    X.iloc[[0, 30]] = [[-40, 50, -30], [90, 90, 90]]
    scores = score_labels(X, y, reference=trusted)
    assert (scores.repeated.tolist(), scores.unfamiliar.tolist()) == ([20], [0, 30])
    assert flagged(scores) == list(range(1, 10))
    assert scores.noise_rate == pytest.approx(9 / 48, abs=0.01)
    assert [notice.code for notice in scores.notices] == ["repeats-reference", "unlike-reference"]


@pytest.mark.parametrize("convert", [pl.from_pandas, np.array, lambda X: X.iloc[:, ::-1]])
def test_any_container_and_column_order(trusted, convert):
    X, y = animals(40, 1, 0.1)
    assert flagged(score_labels(convert(X), y, reference=trusted)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y, r: (X.drop(columns="b"), y, r), "lack the column 'b'"),
        (lambda X, y, r: (X.to_numpy()[:, :2], y, r), "2 columns, but the reference has 3"),
        (lambda X, y, r: (X, y.replace("fox", "owl"), r), "class 'owl', which the reference lacks"),
        (lambda X, y, r: (X[:0], y[:0], r), "no rows"),
        (lambda X, y, r: (X, y, r[0]), r"a pair \(X, y\)"),
        (lambda X, y, r: (X, y, (r[0], ["cat"] * 600)), "Cannot use the reference.*one class"),
    ],
)
def test_a_mismatch_is_named(trusted, change, message):
    X, y, reference = change(*animals(30, 1), trusted)
    with pytest.raises(ValueError, match=message):
        score_labels(X, y, reference=reference)


@pytest.fixture
def files(cli, trusted):
    codes = np.random.default_rng(9).choice(["007", "x1", "x2", "x3"], 600)
    trusted[0].assign(code=codes, kind=trusted[1]).to_csv("trusted.csv", index=False)
    X, y = animals(40, 1, 0.1)
    batch = X.assign(code="007", Kind=y.str.upper().mask(y.index == 9))
    batch.to_csv("batch.csv", index=False, sep=";", decimal=",")
    return "batch.csv", "-t", "kind", "--reference", "trusted.csv"


def test_the_commands(cli, files):
    result = cli.json("clean", *files, "-o", "out.csv")
    assert (result["flagged_rows"], result["notice_codes"]) == ([1, 2, 3, 4], ["unlabelled"])
    assert result["reference"] == {"rows": 600, "repeated_rows": [], "unfamiliar_rows": []}
    lines = Path("batch.csv").read_text().splitlines()
    assert Path("out.csv").read_text().splitlines() == lines[:1] + lines[5:]
    assert sorted(s["row"] for s in cli.json("score", *files)["suspects"]) == [1, 2, 3, 4]
    why = cli.json("explain", *files, "--row", "1")
    assert {row["values"]["kind"] for row in why["similar"]} == {why["suggestion"]}
    assert "most similar rows in the reference" in cli("explain", *files, "--row", "1").stdout


def test_the_commands_name_what_is_wrong(cli, files):
    assert "is also an input" in cli.error("clean", *files, "-o", "trusted.csv")
    assert "needs the method 'ensemble'" in cli.error("score", *files, "--method", "paper")
    Path("batch.csv").write_text("a,b,c,code,kind\n1,2,3,x1,owl\n")
    assert "class 'owl', which the reference lacks" in cli.error("score", *files)
    Path("trusted.csv").write_text("a,b\n1,2\n")
    assert "Cannot use 'trusted.csv' as the reference" in cli.error("score", *files)


def test_noise_into_a_small_overlapping_class_of_the_reference_is_found():
    rng = np.random.default_rng(0)
    truth, wrong = rng.random(1700) < 0.08, np.arange(200) < 40
    X = rng.normal(size=(1700, 2)) + 1.8 * truth[:, None]
    scores = score_labels(X[:200], truth[:200] ^ wrong, reference=(X[200:], truth[200:]))
    assert (scores.rows["error_probability"][wrong] >= 0.5).mean() > 0.8
