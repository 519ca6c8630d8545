"""Review files as people really fill them in, and tables that change meanwhile."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

OTHER = {"cat": "dog", "dog": "cat"}


@pytest.fixture
def truth(mixed, flipped):
    return mixed["kind"].mask(mixed.index.isin(flipped), mixed["kind"].map(OTHER))


@pytest.fixture
def sample(cli, pets, truth):
    """Sixty sampled rows, with honest answers."""
    cli("score", pets, "-t", "kind", "--id", "id", "--sample", "60", "-o", "review.csv")
    review = pd.read_csv("review.csv", dtype=str, keep_default_na=False)
    true = truth[review["row"].astype(int) - 1].to_numpy()
    return review.assign(decision=np.where(review["label"] == true, "Label is right", true))


def verified(review, table="pets.csv", *more):
    review.to_csv("filled.csv", index=False)
    return "clean", table, "-t", "kind", "--verified", "filled.csv", "-o", "out.csv", *more


def test_the_file_says_what_to_do_and_how_each_row_was_asked(sample):
    assert sample["asked"].tolist() == [f"sample {place}" for place in range(1, 61)]
    assert all(word in sample["how_to_answer"][59] for word in ("label is right", "unsure"))
    assert sample["row_key"].is_unique and sample["review_id"].str.startswith("hf2-").all()


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.iloc[::-1],
        lambda table: pd.concat([table, table[:9].assign(id=table["id"][:9] + 900, size=1.5)]),
        lambda table: table.sample(frac=1, random_state=0).assign(added=1).iloc[:, ::-1],
    ],
)
def test_it_still_applies_and_teaches_after_the_table_changed(cli, sample, mixed, truth, change):
    sample.loc[0, "decision"] = "label: fox"
    change(mixed).to_csv("later.csv", index=False)
    result = cli.json(*verified(sample, "later.csv", "--id", "id", "--action", "relabel"))
    truth[int(sample["row"][0]) - 1] = "fox"
    labels = pd.read_csv("out.csv", index_col="id")["kind"]
    assert labels[range(1, 201)].tolist() == truth.tolist()
    assert result["checked"] == 60 and result["noise_interval"]


def test_format_1_applies_to_a_table_with_rows_appended(cli):
    Path("in.csv").write_text("x,kind\n1.5,a\n2.5,a\n3.5,b\n4.5,b\n5.5,b\n")
    Path("review.csv").write_text(
        "row,decision,suggestion,review_id\n2,accept,b,hf1-35675c109b39d207"
    )
    cli("clean", "in.csv", "-t", "kind", "--decisions", "review.csv", "-o", "out.csv")
    assert pd.read_csv("out.csv")["kind"].tolist() == list("abbbb")


def test_a_table_that_lost_the_rows_found_wrong_is_not_called_clean(cli, sample, mixed):
    wrong = sample["row"][sample["decision"] != "Label is right"].astype(int) - 1
    mixed.drop(index=wrong).to_csv("later.csv", index=False)
    result = cli.json(*verified(sample, "later.csv"))
    assert {"review-absent", "no-interval"} <= set(result["notice_codes"])
    assert result["checked"] == 60 - len(wrong) < 60


@pytest.mark.parametrize("n_keeps", [0, 1, 3, 25])
def test_answers_only_where_the_label_is_wrong_teach_nothing(cli, sample, mixed, truth, n_keeps):
    right = sample.index[sample["decision"] == "Label is right"]
    sample.loc[right.difference(right[1::2][:n_keeps]), "decision"] = ""
    mixed.iloc[::-1].to_csv("later.csv", index=False)
    result = cli.json(*verified(sample, "later.csv", "--action", "relabel"))
    assert result["noise_interval"] is None and "no-interval" in result["notice_codes"]
    assert pd.read_csv("out.csv")["kind"].tolist() == truth[::-1].tolist()


def test_a_review_that_stops_halfway_teaches_however_it_is_sorted(cli, sample):
    sample.loc[30:, "decision"] = ""
    sample.loc[[3, 4], "decision"] = ["unsure", "Not sure"]
    result = cli.json(*verified(sample.sort_values("size")))
    assert result["checked"] == 28 and result["noise_interval"]


@pytest.mark.parametrize("n_rows", [15, 60])
def test_accept_for_a_label_that_is_fine_is_questioned(cli, sample, n_rows):
    sample["decision"] = sample["decision"].replace("Label is right", "accept")
    sample.loc[n_rows:, "decision"] = ""
    assert "write 'label is right'" in cli.error(*verified(sample))
    assert not Path("out.csv").exists()


def test_a_label_cell_that_was_edited_is_an_answer(cli, sample):
    review, new = sample[:3].assign(decision=""), OTHER[sample["label"][0]]
    review.loc[[0, 1], "label"] = [new.upper(), "dgo"]
    result = cli.json(*verified(review))
    assert result["checked"] == 1 and result["notice_codes"].count("review-label-edited") == 2
    assert pd.read_csv("out.csv", index_col="id")["kind"][int(review["row"][0])] == new
    assert "label was changed" in cli.error(*verified(review.assign(decision="label is right")))


def test_a_class_called_unsure_stays_a_class(cli, mixed):
    mixed.replace({"kind": {"dog": "unsure"}}).to_csv("pets.csv", index=False)
    cli("score", "pets.csv", "-t", "kind", "--top", "2", "-o", "review.csv")
    review = pd.read_csv("review.csv").assign(decision=["unsure", "do: unsure"])
    assert cli.json(*verified(review))["checked"] == 1


def test_a_new_review_never_destroys_answers(cli, pets, sample):
    sample.to_csv("review.csv", index=False)
    filled = Path("review.csv").read_bytes()
    for _ in range(2):
        cli("score", pets, "-t", "kind", "-o", "review.csv")
    assert [path.read_bytes() for path in Path().glob("review.*.csv")] == [filled]


def test_the_verified_column_fills_in_a_missing_label(cli, mixed):
    rows = mixed.index
    table = mixed.assign(kind=mixed["kind"].mask(rows < 2), gold=np.where(rows == 0, "DOG", ""))
    table.to_csv("in.csv", index=False)
    cli("clean", "in.csv", "-t", "kind", "--verified-column", "gold", "-o", "out.csv")
    assert pd.read_csv("out.csv")["kind"][:2].fillna("").tolist() == ["dog", ""]
