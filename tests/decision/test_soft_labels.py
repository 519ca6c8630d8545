import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import generator, promises
from hostile_filter import HostilityFilter, audit, score_labels
from tests import tagged


@pytest.mark.parametrize("kind", ["classes", "grades", "votes"])
@pytest.mark.parametrize("seed", [2001, 2012, 2019, 2022])
def test_each_row_sums_to_one_and_the_filter_agrees(kind, seed):
    case = promises.DRAWS[kind](seed)
    soft = promises.score(case).soft_labels
    assert len(soft) == len(case.given) and (soft >= 0).all(axis=None)
    np.testing.assert_allclose(soft.sum(axis=1), 1, atol=1e-5)
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_allclose(promises.cleaned(case)[0].soft_labels_, soft, atol=1e-5)


def test_errors_are_mended_and_a_row_without_a_label_gets_its_surroundings(blobs, flipped):
    X, y = pd.DataFrame(blobs[0], np.arange(200) + 500), blobs[1].astype(float)
    truth, y[0] = y.copy(), np.nan
    truth[flipped] = 1 - truth[flipped]
    soft = score_labels(X, y).soft_labels
    assert soft.index.equals(X.index) and (soft.idxmax(axis=1) == truth).all()


def test_a_checked_row_gets_its_answer_alone(blobs):
    verified = pd.Series([1 - blobs[1][0], blobs[1][7]], [0, 7])
    soft = score_labels(*blobs, verified=verified).soft_labels.to_numpy()
    np.testing.assert_allclose(soft[verified.index, verified], 1)


def test_rare_but_true_rows_keep_their_labels():
    fixed = generator.WELL_SEPARATED | {"n_rows": 1_000, "n_columns": 3, "cells": "numbers"}
    case = generator.draw(2001, **fixed | {"errors": "none", "rarity": "of the kind"})
    scores, rare = promises.score(case), case.given.max()
    assert scores.withheld.any()
    np.testing.assert_allclose(scores.soft_labels[rare], case.given == rare, atol=0.01)


def test_labels_are_softened_less_as_the_rows_grow_and_not_where_features_say_nothing():
    rng = np.random.default_rng(0)

    def kept(n_rows, gap):
        y = rng.integers(2, size=n_rows)
        soft = score_labels(rng.normal(size=(n_rows, 2)) + gap * y[:, None], y).soft_labels
        return soft.to_numpy()[np.arange(n_rows), y].mean()

    assert kept(500, 1) < 0.85 and kept(40_000, 1) > 0.98 and kept(500, 0) > 0.99


def test_each_tag_has_its_probability():
    X, truth = tagged.tickets()
    given = tagged.spoilt(truth)
    soft = score_labels(X, given).soft_labels
    assert list(soft) == list(truth) and soft.stack().between(0, 1).all()
    assert ((soft >= 0.5) != truth).sum().sum() < (given != truth).sum().sum() / 4


def test_numbers_have_none_and_a_sampler_points_to_the_wrapper(blobs):
    assert score_labels(blobs[0][:, 1:], blobs[0][:, 0]).soft_labels is None
    with pytest.raises(ValueError, match="HostilityWeightedClassifier"):
        HostilityFilter(action="soften").fit(*blobs)


@pytest.mark.parametrize("name", ["soft.csv", "soft.parquet", "soft.jsonl"])
def test_the_command_adds_columns_that_are_no_features_afterwards(cli, mixed, flipped, name):
    mixed.assign(
        kind=mixed["kind"].mask(mixed.index == 0), soft_tissue=mixed["noise"].abs() / 9
    ).to_csv("in.csv", index=False)
    cli("clean", "in.csv", "-t", "kind", "--action", "soften", "-o", name)
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet}.get(Path(name).suffix)
    written = read(name) if read else pd.read_json(name, lines=True)
    assert len(written) == 200 and written["kind"][1:].tolist() == mixed["kind"][1:].tolist()
    differs = (written["soft_dog"] > 0.5) != (written["kind"] == "dog")
    assert np.flatnonzero(differs).tolist() == flipped.tolist() and np.isnan(written["soft_cat"][0])
    again = cli.json("clean", name, "-t", "kind", "-o", "again.csv")
    roles = {each["name"]: each["role"] for each in again["columns"]}
    assert roles["soft_cat"] == "soft label" and roles["soft_tissue"] == "number"
    refusal = cli("clean", name, "-t", "kind", "--action", "soften", "-o", "x.csv", status=1)
    assert "already has a column 'soft_cat'" in refusal.output


def test_a_class_that_a_reviewer_adds_gets_a_column(cli, mixed):
    mixed.to_csv("in.csv", index=False)
    cli("score", "in.csv", "-t", "kind", "-o", "r.csv")
    review = pd.read_csv("r.csv", dtype=str)
    review.assign(decision=["label: fox"] + [""] * (len(review) - 1)).to_csv("r.csv", index=False)
    cli("clean", "in.csv", "-t", "kind", "--verified", "r.csv", "--action", "soften", "-o", "o.csv")
    written = pd.read_csv("o.csv")
    assert written["soft_fox"].tolist() == (written["kind"] == "fox").tolist()
    np.testing.assert_allclose(written.filter(like="soft_").sum(axis=1), 1, atol=1e-3)


def test_the_verdict_may_be_soften_and_then_names_the_code():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 4))).add_prefix("x")
    frame["label"] = frame.pop("x0") + frame["x1"] > 0
    found = audit(frame, "label", model="tree", metric="auc").to_dict()["evaluation"]
    assert [each["action"] for each in found["results"]] == ["none", "remove", "reweight", "soften"]
    assert found["verdict"] == "soften" and "HostilityWeightedClassifier" in found["summary"]


def test_the_shares_and_the_record_describe_the_soft_labels(cli, pets, flipped):
    words = "-t", "kind", "--action", "soften", "-o", "o.csv", "--changes", "c.csv"
    shares = [each["share_after"] for each in cli.json("clean", pets, *words)["classes"]]
    np.testing.assert_allclose(shares, pd.read_csv("o.csv")[["soft_cat", "soft_dog"]].mean())
    changes = pd.read_csv("c.csv")
    assert (changes["row"] - 1).tolist() == flipped.tolist() and {*changes["change"]} == {
        "softened"
    }


def test_the_column_of_a_class_that_only_the_reference_has_is_no_feature(cli, messy):
    messy[:600].to_csv("trusted.csv", index=False)
    messy[600:900].query("kind in ['cat', 'dog']").to_csv("batch.csv", index=False)
    words = "-t", "kind", "--reference", "trusted.csv", "--action", "soften", "-o", "soft.csv"
    cli("clean", "batch.csv", *words)
    columns = cli.json("clean", "soft.csv", "-t", "kind", "-o", "again.csv")["columns"]
    assert [each["role"] for each in columns[-3:]] == ["soft label"] * 3


@pytest.mark.parametrize("command", [["clean", "-o", "o.csv"], ["evaluate"], ["report"]])
def test_every_command_refuses_to_soften_numbers(cli, pets, command):
    assert "no soft labels" in cli.error(*command, pets, "-t", "size", "--action", "soften")
