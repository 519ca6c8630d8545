import numpy as np
import pandas as pd
import pytest

from hostile_filter._report import evaluation


def table(gap, noise, n=300):
    rng = np.random.default_rng(0)
    y = np.arange(n) % 2
    X = rng.normal(size=(n, 3)) + gap * y[:, None]
    pd.DataFrame(X).add_prefix("x").assign(y=y ^ (rng.random(n) < noise)).to_csv(
        "in.csv", index=False
    )
    return "evaluate", "in.csv", "-t", "y"


def test_cleaning_helps_a_tree_on_noisy_labels(cli):
    result = cli.json(*table(gap=3, noise=0.2, n=500), "--model", "tree")
    assert result["verdict"] in ("remove", "reweight")
    assert result["results"][1]["balanced_accuracy"]["low"] > 0


def test_a_rule_that_wipes_out_the_minority_is_advised_against(cli):
    y = np.arange(1500) % 6 == 0
    X = np.random.default_rng(0).normal(size=(1500, 2)) + 0.7 * y[:, None]
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("in.csv", index=False)
    words = "evaluate", "in.csv", "-t", "y", "--model", "tree", "--delta", "0.3"
    result = cli.json(*words, "--method", "paper")
    assert result["verdict"] == "do not clean", result["results"]


@pytest.mark.parametrize(
    "rule", [("--model", "boosting"), ("--model", "tree", "--method", "paper")]
)
def test_random_labels_stay_at_chance(cli, rule):
    result = cli.json(*table(gap=0, noise=0.5), *rule)
    assert result["verdict"] == "no clear difference"
    assert all(abs(each["balanced_accuracy"]["mean"] - 0.5) < 0.07 for each in result["results"])


def test_only_training_rows_are_cleaned_and_the_caveat_is_shown(cli, monkeypatch):
    sizes, analyse = [], evaluation.analyse
    monkeypatch.setattr(
        evaluation, "analyse", lambda t, *a: sizes.append(len(t.rows)) or analyse(t, *a)
    )
    said = cli(*table(gap=3, noise=0, n=100), "--model", "logistic").stdout
    assert sizes == [80] * 10
    assert "Verdict: no clear difference" in said and "test labels are as noisy" in said


def test_too_few_rows(cli):
    assert "5 or more rows" in cli.error(*table(gap=3, noise=0, n=8))
