"""A class such as `yes` may have been typed to say that the label is right."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

CLEAN = "clean", "in.csv", "-t", "kind", "-o", "out.csv"


def sample(cli, mixed, yes, no, size):
    table = mixed.assign(kind=np.where(mixed["kind"] == "cat", yes, no))
    table.to_csv("in.csv", index=False)
    cli("score", "in.csv", "-t", "kind", "--sample", size, "-o", "review.csv")
    return pd.read_csv("review.csv", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("option", ["--verified", "--decisions"])
@pytest.mark.parametrize(
    ("yes", "no", "size"),
    [("yes", "no", 60), ("Yes", "No", 20), ("Y", "N", 20), ("1", "0", 20), ("ok", "faulty", 20)],
)
def test_yes_for_a_right_label_is_refused(cli, mixed, option, yes, no, size):
    review = sample(cli, mixed, yes, no, size)
    review.assign(decision=np.where(review["kind"] == "mislabelled", no, yes)).to_csv("done.csv")
    message = cli.error(*CLEAN, option, "done.csv")
    assert "write 'label is right'" in message and f"write 'label: {yes}'" in message
    assert not Path("out.csv").exists()


def test_true_classes_are_taken_and_so_is_a_plain_statement(cli, mixed):
    review = sample(cli, mixed, "yes", "no", 60)
    is_wrong = review["kind"] == "mislabelled"
    review.assign(decision=review["label"].mask(is_wrong, review["suggestion"])).to_csv("done.csv")
    assert cli.json(*CLEAN, "--decisions", "done.csv")["relabelled"] == is_wrong.sum()
    review.assign(decision="label: yes").to_csv("done.csv")
    said = cli.json(*CLEAN, "--decisions", "done.csv")
    assert said["relabelled"] == (review["label"] == "no").sum()


def test_a_sample_without_the_kind_column_is_refused_too(cli, mixed):
    review = sample(cli, mixed, "yes", "no", 20)
    review.drop(columns="kind").assign(decision="yes").to_csv("done.csv")
    assert "label: yes" in cli.error(*CLEAN, "--verified", "done.csv")
