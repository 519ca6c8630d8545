"""A stated target type beats a guess, and a guess is announced."""

import numpy as np
import pandas as pd
import pytest
from amounts import houses
from tagged import as_lists, tickets

from hostile_filter import HostilityFilter, audit, score_labels

CODES = np.array([f"{20 + at}.{at % 9 + 1}" for at in range(30)])
TRUTH = np.arange(360) % 30
X = pd.DataFrame(
    np.random.default_rng(0).normal(size=(360, 2)) + 9 * np.column_stack(np.divmod(TRUTH, 6)),
    columns=["a", "b"],
).round(3)
GIVEN = CODES[np.where(np.arange(360) == 7, 25, TRUTH)]


def guesses(notices):
    return [notice for notice in notices if notice.code == "target-type"]


@pytest.mark.parametrize("option", ["--target-type classes", "--categorical code"])
def test_codes_that_look_like_amounts_can_be_classes(cli, option):
    X.assign(code=GIVEN).to_csv("in.csv", index=False)
    words = "clean", "in.csv", "-t", "code", *option.split(), "--action", "relabel"
    said = cli.json(*words, "-o", "out.parquet")
    assert said["target_type"] == "classes" and "target-type" not in said["notice_codes"]
    assert pd.read_parquet("out.parquet")["code"].tolist() == CODES[TRUTH].tolist()


@pytest.mark.parametrize(
    ("y", "target_type"),
    [
        (GIVEN, "classes"),
        (GIVEN.astype(float), "classes"),
        (GIVEN.astype(float), "ordered"),
        (pd.Categorical(GIVEN), "auto"),
        (pd.Categorical(GIVEN, ordered=True), "auto"),
        (pd.Categorical(TRUTH), "auto"),
    ],
)
def test_in_python_an_option_or_a_dtype_states_the_type(y, target_type):
    assert not guesses(score_labels(X, y, target_type=target_type).notices)
    assert set(HostilityFilter(target_type=target_type).fit_resample(X, y)[1]) == set(y)


def test_guessed_amounts_are_never_rewritten(cli):
    X.assign(code=GIVEN).to_csv("in.csv", index=False)
    for more in ((), ("--reference", "in.csv")):
        message = cli.error(
            "clean", "in.csv", "-t", "code", "--action", "relabel", "-o", "o.csv", *more
        )
        assert "--target-type continuous" in message and "--target-type classes" in message
    with pytest.raises(ValueError, match="--target-type continuous"):
        HostilityFilter(action="relabel").fit_resample(X, GIVEN)


def test_votes_may_be_such_codes():
    votes = np.column_stack([GIVEN, CODES[TRUTH], CODES[TRUTH]])
    assert len(score_labels(None, votes, target_type="votes").items) == 360


def test_stated_classes_may_have_a_row_each_and_guessed_ones_may_not():
    y = [f"code {at}" for at in range(40)]
    with pytest.raises(ValueError, match="--target-type classes"):
        score_labels(X[:40], y)
    assert not score_labels(X[:40], y, target_type="classes").flagged.any()


def test_guessed_numbers_are_announced_even_through_a_reference(cli):
    rows, prices = houses(200)
    rows.assign(price=prices / 7).to_csv("in.csv", index=False)
    for more in ((), ("--reference", "in.csv")):
        words = "score", "in.csv", "-t", "price", *more
        assert cli.json(*words)["notice_codes"].count("target-type") == 1
        assert "target-type" not in cli.json(*words, "--target-type", "continuous")["notice_codes"]


@pytest.mark.parametrize("path", ["in.jsonl", "in.parquet"])
def test_an_empty_list_in_a_file_is_unlabelled_unless_tags_are_stated(cli, path):
    rows, truth = tickets()
    table = rows.assign(tags=[[] if at < 20 else tags for at, tags in enumerate(as_lists(truth))])
    table.to_parquet("in.parquet")
    table.to_json("in.jsonl", orient="records", lines=True)
    n_empty = sum(not tags for tags in table["tags"])
    words = "clean", path, "-t", "tags", "-o", "out.jsonl"
    for more in ((), ("--action", "relabel"), ("--reference", path)):
        said = cli.json(*words, *more)
        assert (said["unlabelled"], said["notice_codes"].count("target-type")) == (n_empty, 1)
        assert pd.read_json("out.jsonl", lines=True)["tags"][:20].tolist() == [[]] * 20
        assert not any("write []" in notice for notice in said["notices"])
    said = cli.json(*words, "--target-type", "tags")
    assert said["unlabelled"] == 0 and "target-type" not in said["notice_codes"]


def test_in_python_a_list_a_row_states_tags():
    rows, truth = tickets(150)
    scores = score_labels(rows, as_lists(truth))
    assert not guesses(scores.notices) and scores.rows["error_probability"].notna().all()
    said = audit(rows.assign(tags=as_lists(truth)), "tags", model="tree").to_dict()
    assert said["unlabelled"] == 0 and "target-type" not in said["notice_codes"]
