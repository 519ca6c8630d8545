"""The gate passes only what is shown to be fit."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from animals import animals

from hostile_filter import score_labels


@pytest.fixture(scope="module")
def trusted():
    return animals(600, 0)


def fifth(y):
    return y.index % 5 == 0


BROKEN = {
    "wrong labels": (
        lambda X, y: (X, y.mask(fifth(y), y.map(NEXT))),
        "noise-rate",
        "limit is 5.0%",
    ),
    "one label": (lambda X, y: (X, y.map(lambda _: "cat")), "classes-disagree", "look like 'dog'"),
    "class lost": (lambda X, y: (X, y.replace("fox", "dog")), "classes-disagree", "like 'fox'"),
    "new class": (lambda X, y: (X, y.mask(y.index == 3, "owl")), "new-class", "class 'owl'"),
    "unlabelled": (lambda X, y: (X, y.mask(fifth(y))), "too-few-scored", "have no known label"),
    "larger units": (
        lambda X, y: (X.assign(b=X["b"].mask(fifth(y), 1000 * X["b"])), y),
        *("columns-differ", "in 'b'"),
    ),
    "smaller units": (
        lambda X, y: (X.assign(b=X["b"].mask(y.index % 5 < 2, X["b"] / 1000)), y),
        *("columns-differ", "in 'b'"),
    ),
    "empty columns": (lambda X, y: (X.assign(a=None, c=None), y), "columns-differ", "in 'c'"),
}
NEXT = {"cat": "dog", "dog": "fox", "fox": "cat"}


@pytest.mark.parametrize("n_rows", [30, 1_000])
@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_batch_fails_and_the_reason_names_the_cause(trusted, name, n_rows):
    spoil, code, words = BROKEN[name]
    verdict = score_labels(*spoil(*animals(n_rows, 1)), reference=trusted).gate(0.05)
    assert not verdict and not verdict.passed
    assert words in verdict.reasons[verdict.reason_codes.index(code)]


@pytest.mark.parametrize(("n_rows", "noise"), [(1, 0), (30, 0), (1_000, 0), (1_000, 0.03)])
def test_an_honest_batch_passes(trusted, n_rows, noise):
    scores = score_labels(*animals(n_rows, 1, noise), reference=trusted)
    assert scores.gate(0.05).reasons == [] and scores.gate(0.05)
    assert {notice.code for notice in scores.notices} <= {"unlike-reference"}
    assert scores.gate(0.02).passed == (not noise)


def test_a_real_change_of_the_class_shares_is_reported_and_passes(trusted):
    X, y = animals(600, 1)
    scores = score_labels(X[y == "cat"], y[y == "cat"], reference=trusted)
    assert scores.gate(0.05) and [notice.code for notice in scores.notices] == ["class-shift"]
    assert "to 100%" in scores.notices[0]
    assert scores.gate(0.05, fail_on="class-shift").reason_codes == ["class-shift"]


def test_a_rare_class_that_is_lost_fails_under_the_limit():
    rng = np.random.default_rng(0)
    truth = rng.random(4_000) < 0.03
    X = rng.normal(size=(4_000, 3)) + 4 * truth[:, None]
    scores = score_labels(X[:1_000], np.zeros(1_000, bool), reference=(X[1_000:], truth[1_000:]))
    assert scores.noise_rate < 0.05 and scores.gate(0.05).reason_codes == ["classes-disagree"]


def test_a_few_strays_are_bad_luck_only_where_the_reference_has_them_too(cli, trusted):
    batch = animals(30, 1, 2 / 30)
    assert not score_labels(*batch, reference=trusted).gate(0.05)
    for name, (X, y) in {"batch.csv": batch, "trusted.csv": animals(600, 0, 0.03)}.items():
        X.assign(kind=y).to_csv(name, index=False)
    words = "batch.csv", "-t", "kind", "--reference", "trusted.csv", "--fail-above", "5%"
    assert (
        "Passed: the labels agree with the features about as well as" in cli("score", *words).stdout
    )


def test_overlap_takes_more_rows_to_pass():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=5_000)
    X = rng.normal(size=(5_000, 2)) + y[:, None]
    few, many = (score_labels(X[:n], y[:n], reference=(X[2_000:], y[2_000:])) for n in (40, 2_000))
    assert few.gate(0.05).reason_codes == ["cannot-tell"]
    more = int(
        re.search(r"about ([\d,]+) more rows", few.gate(0.05).reasons[0])[1].replace(",", "")
    )
    assert 40 < more < 2_000
    assert many.gate(0.05) and not many.flagged.any()


def test_a_checked_sample_settles_what_the_features_cannot():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1_000)
    X, reference = rng.normal(size=(1_000, 2)), (rng.normal(size=(1_000, 2)), y)
    scores, verified = score_labels(X, y, reference=reference), np.full(1_000, np.nan)
    verified[scores.to_check(200)] = y[scores.to_check(200)]
    assert not scores.gate(0.05)
    assert score_labels(X, y, reference=reference, verified=verified).gate(0.05)


@pytest.mark.parametrize(
    ("rate", "codes", "message"),
    [
        (5, (), "such as 0.05"),
        (None, (), "not None"),
        ("5%", (), "0.05"),
        (0.1, ["leek"], "'leak'"),
    ],
)
def test_a_wrong_call_is_refused(blobs, rate, codes, message):
    with pytest.raises(ValueError, match=message):
        score_labels(*blobs).gate(rate, fail_on=codes)


def failed(cli, *words):
    result = cli("score", "batch.csv", "-t", "kind", *words, "--json", status=3)
    gate = json.loads(result.stdout)["gate"]
    assert not gate["passed"] and result.stderr.count("Failed: ") == len(gate["reasons"])
    return gate


@pytest.mark.parametrize("name", BROKEN)
def test_the_command_gives_the_same_verdict(cli, trusted, name):
    X, y = BROKEN[name][0](*animals(100, 1))
    X.assign(kind=y).to_csv("batch.csv", index=False)
    trusted[0].assign(kind=trusted[1]).to_csv("trusted.csv", index=False)
    gate = failed(cli, "--reference", "trusted.csv", "--fail-above", "5%")
    assert gate["reasons"] == score_labels(X, y, reference=trusted).gate(0.05).reasons


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"kind": "cat"}, "cannot-tell", "only one class"),
        ({"kind": ""}, "cannot-tell", "no rows with a value"),
        ({"kind": lambda t: t["kind"].mask(t.index % 5 > 0)}, "too-few-scored", "240 have no"),
        (dict.fromkeys("defg", ""), "empty-columns", "'d', 'e'"),
        (dict.fromkeys("abc", ""), "cannot-tell", "no usable column"),
    ],
)
def test_one_table_fails_closed_too(cli, change, code, words):
    X, y = animals(300, 1)
    X.assign(kind=y).assign(**change).to_csv("batch.csv", index=False)
    gate = failed(cli, "--fail-above", "5%")
    assert gate["reason_codes"] == [code] and words in gate["reasons"][0]


def test_passing_and_failing_on_a_notice(cli, pets):
    words = "score", pets, "-t", "kind"
    assert cli.json(*words)["gate"] is None
    assert cli(*words, "--fail-above", "6%", "--fail-on", "leak").stdout.endswith("Passed.\n")
    assert cli.json(*words, "--fail-on", "leak")["gate"]["passed"]
    assert cli.error(*words, "--fail-on", "Leak, left-out", status=3).count("Columns left") == 1
    assert "Did you mean 'left-out'" in cli.error(*words, "--fail-on", "leftout", status=2)


def test_what_cannot_be_read_is_no_verdict(cli, pets):
    pd.read_csv(pets).drop(columns="size").to_csv("batch.csv", index=False)
    words = "score", "batch.csv", "-t", "kind", "--reference", pets, "--fail-above", "5%"
    assert "lack the column 'size'" in cli.error(*words)
    Path("batch.csv").write_text(pets.read_text("utf-8").splitlines()[0])
    assert "no rows" in cli.error(*words)


def test_a_column_that_repeats_the_label_cannot_pass_a_batch(trusted):
    X, y = animals(200, 1, 0.2)
    reference = trusted[0].assign(outcome=trusted[1]), trusted[1]
    assert not score_labels(X.assign(outcome=y), y, reference=reference).gate(0.05)


def test_without_a_reference_the_whole_range_must_be_within_the_limit(cli, pets):
    table = "score", pets, "-t", "kind", "--fail-above"
    low, high = cli.json(*table[:-1])["noise_range"]
    assert low < 0.04 < high < 0.06 and cli(*table, high).stdout.endswith("Passed.\n")
    assert "check a sample of" in cli.error(*table, high - 0.001, status=3)
    assert "the limit is 3.0%" in cli.error(*table, "3%", "--json", status=3)
    assert "such as 5%" in cli.error(*table, "5", status=2)


@pytest.mark.parametrize(("share_wrong", "codes"), [(0, []), (0.25, ["noise-rate"])])
def test_the_checks_that_the_gate_asks_for_settle_it(share_wrong, codes):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1_000)
    X = rng.normal(size=(1_000, 2)) + truth[:, None]
    y = np.where(X[:, 0] > np.quantile(X[:, 0], 1 - share_wrong), 1 - truth, truth)
    scores, verified = score_labels(X, y), np.full(1_000, np.nan)
    (reason,) = scores.gate(0.05).reasons
    asked = scores.to_check(int(re.search(r"check a sample of (\d+) rows", reason)[1]))
    verified[asked] = truth[asked]
    assert len(asked) <= 150 and reason.code == "cannot-tell"
    assert score_labels(X, y, verified=verified).gate(0.05).reason_codes == codes
