"""`score_labels`, and judging rows by a trusted table."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from animals import animals
from scipy.special import expit

from hostile_filter import HostilityFilter, score_labels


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
    codes = np.random.default_rng(9).choice(["007", "x1"], 600, p=[0.95, 0.05])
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
    assert "class 'owl', which the reference lacks" in cli.error("clean", *files, "-o", "o.csv")
    Path("trusted.csv").write_text("a,b\n1,2\n")
    assert "Cannot use 'trusted.csv' as the reference" in cli.error("score", *files)


def test_noise_into_a_small_overlapping_class_of_the_reference_is_found():
    rng = np.random.default_rng(0)
    truth, wrong = rng.random(1700) < 0.08, np.arange(200) < 40
    X = rng.normal(size=(1700, 2)) + 1.8 * truth[:, None]
    scores = score_labels(X[:200], truth[:200] ^ wrong, reference=(X[200:], truth[200:]))
    assert (scores.rows["error_probability"][wrong] >= 0.5).mean() > 0.8


def test_labels_alone_cannot_make_a_class_common(trusted):
    rng = np.random.default_rng(0)
    truth = rng.random(2_000) < 0.4
    X = rng.normal(size=(2_000, 2)) + 1.5 * truth[:, None]
    reference = X[500:], truth[500:]
    one_label = score_labels(X[:500], np.zeros(500, bool), reference=reference)
    assert one_label.noise_rate == pytest.approx(truth[:500].mean(), abs=0.05)
    one_class = X[:500][~truth[:500]]
    scores = score_labels(one_class, np.zeros(len(one_class), bool), reference=reference)
    assert scores.noise_rate < 0.02 and not scores.flagged.any()


def test_a_doubtful_label_is_likelier_wrong_in_a_dirtier_batch():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1_500)
    X = rng.normal(size=(1_500, 2)) + 2 * truth[:, None]
    X[0], truth[0] = 1.4, 0
    batches = (truth[:500] ^ (np.arange(500) >= 500 - n_wrong) for n_wrong in (0, 50, 150))
    scores = (score_labels(X[:500], y, reference=(X[500:], truth[500:])) for y in batches)
    first = pd.DataFrame([each.rows.iloc[0] for each in scores])
    clean, dirty, dirtier = first["error_probability"]
    assert first["hostility"].nunique() == 1
    assert clean < 0.1 < dirty < 0.5 < dirtier


@pytest.mark.parametrize("none", [None, [None] * 40, np.full(40, np.nan)])
def test_a_batch_without_labels_gets_suggestions(trusted, none):
    X, y = animals(40, 1)
    scores = score_labels(X, none, reference=trusted)
    assert scores.rows["suggested_label"].tolist() == y.tolist()
    assert not scores.can_tell and not scores.flagged.any() and not len(scores.to_check(5))


@pytest.mark.parametrize("name", ["new.csv", "new.parquet", "new.jsonl", "new.xlsx"])
def test_a_file_without_the_target_gets_suggestions(cli, files, name):
    X, y = animals(40, 1)
    X = X.assign(code="x1")
    writers = {"csv": X.to_csv, "parquet": X.to_parquet, "xlsx": X.to_excel}
    writers["jsonl"] = lambda path, index: X.to_json(path, orient="records", lines=True)
    writers[name[4:]](name, index=False)
    words = name, *files[1:]
    result = cli.json("score", *words, "-o", "review.csv")
    assert [each["suggestion"] for each in result["suggestions"]] == y.tolist()
    assert pd.read_csv("review.csv")["suggestion"].tolist() == y.tolist()
    assert "Suggested a class for 40 rows" in cli("score", *words).stdout
    assert "no column 'kind' to clean" in cli.error("clean", *words, "-o", "out.csv")


def test_suggestions_that_a_person_accepts_fill_the_column(cli, files):
    X, y = animals(12, 1)
    X.assign(code="007", kind="").to_csv("batch.csv", index=False)
    assert "no rows with a label" in cli.error("clean", *files, "-o", "out.csv")
    cli("score", *files, "-o", "review.csv")
    pd.read_csv("review.csv").assign(decision="accept").to_csv("review.csv", index=False)
    cli("clean", *files, "--verified", "review.csv", "--delta", "minority", "-o", "out.csv")
    assert pd.read_csv("out.csv")["kind"].tolist() == y.tolist()


@pytest.mark.parametrize("reference_has_them", [False, True])
def test_given_probabilities_help_beside_a_reference(cli, reference_has_them):
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(2, size=1_400), np.arange(1_400) < 80
    table = pd.DataFrame(rng.normal(size=(1_400, 2)) + 1.3 * truth[:, None], columns=["a", "b"])
    sure = expit(4 * (2 * truth - 1) + 2.8 * rng.normal(size=1_400))
    table = table.assign(p_0=1 - sure, p_1=sure, y=truth ^ wrong)
    table[:400].to_csv("batch.csv", index=False)
    table[400:].drop(columns=[] if reference_has_them else ["p_0", "p_1"]).to_csv(
        "trusted.csv", index=False
    )
    table[400:][["a", "b", "y"]].to_csv("plain.csv", index=False)

    def found(*words):
        suspects = cli.json("score", "batch.csv", "-t", "y", "--top", 80, *words)["suspects"]
        return {each["row"] for each in suspects}

    helped, unaided = (
        found("--reference", "trusted.csv", "--proba", "p_"),
        found("--reference", "plain.csv"),
    )
    assert sum(row <= 80 for row in helped) >= sum(row <= 80 for row in unaided) + 10
    X, proba = table[["a", "b"]], table[["p_0", "p_1"]].to_numpy()
    reference = (X[400:], truth[400:], proba[400:])[: 2 + reference_has_them]
    scores = score_labels(X[:400], table["y"][:400], reference=reference, pred_proba=proba[:400])
    assert set(scores.rows["error_probability"].nlargest(80).index + 1) == helped


@pytest.mark.parametrize("moved", ["a segment", "a column lost", "a column shifted"])
def test_features_that_moved_do_not_make_honest_labels_wrong(moved):
    rng = np.random.default_rng(0)
    y = rng.random(6_000) < 0.3
    X = rng.normal(size=(6_000, 3)) + y[:, None] * [1.5, 0.7, 0.7]
    batch, given = X[3_000:].copy(), y[3_000:]
    if moved == "a segment":
        batch, given = batch[batch[:, 0] < 0.5], given[batch[:, 0] < 0.5]
    else:
        batch[:, 0] = -1 if moved == "a column lost" else batch[:, 0] - 1.5
    scores = score_labels(batch, given, reference=(X[:3_000], y[:3_000]))
    assert (scores.rows["error_probability"][given] >= 0.5).mean() < 0.05
    assert not scores.gate(0.05)
