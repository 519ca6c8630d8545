import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from amounts import houses
from tagged import tickets

from hostile_filter import F5Selector, HostilityFilter, score_labels

pytestmark = pytest.mark.filterwarnings("ignore::hostile_filter.DataWarning")


def test_suspects_are_those_of_the_command_on_the_frames_index(cli, pets, mixed):
    X = mixed.set_index(mixed["id"] * 10)
    found = score_labels(X.drop(columns="kind"), X["kind"]).suspects(5)
    listed = cli.json("score", pets, "-t", "kind", "--id", "id", "--top", 5)["suspects"]
    assert found.index.tolist() == [10 * int(each["id"]) for each in listed]
    assert found["suggestion"].tolist() == [each["suggestion"] for each in listed]
    assert found["reason"].str.startswith("Rows like it").all()


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_a_review_file_goes_out_and_comes_back(tmp_path, blobs, flipped, name):
    (X, y), path = blobs, tmp_path / name
    scores = score_labels(X, y)
    scores.review(path, 60)
    review = (pd.read_csv if name.endswith("csv") else pd.read_excel)(path)
    rows = review["row"].to_numpy() - 1
    assert rows.tolist() == scores.to_check(60).tolist()
    review["decision"] = np.where(np.isin(rows, flipped), 1 - y[rows], y[rows])
    (review.to_csv if name.endswith("csv") else review.to_excel)(path, index=False)
    assert score_labels(X, y, verified=[path]).noise_interval
    mended = HostilityFilter().fit(X[::-1], y[::-1], verified=str(path))
    assert set(mended.error_probability_[::-1][rows]) == {0, 1}


@pytest.mark.parametrize(
    ("table", "answer"), [(houses(100), "12.5"), (tickets(100), "add bug, urgent, mobile, billing")]
)
def test_numbers_and_tags_take_review_files_too(cli, table, answer):
    options = {} if "add" in answer else {"target_type": "continuous"}
    scores = score_labels(*table, **options)
    scores.review("review.html", 3)
    scores.review("review.csv", 3)
    pd.read_csv("review.csv").assign(decision=answer).to_csv("review.csv", index=False)
    after = score_labels(*table, verified=Path("review.csv"), **options)
    assert (after.rows["error_probability"].iloc[scores.to_check(3)] == 1).all()


def test_a_notebook_shows_text_as_text_and_pickles_leave_the_table_out(blobs):
    scores = score_labels(blobs[0], np.array(["<b>cat", "dog"])[blobs[1]])
    assert "&lt;b&gt;cat" in scores._repr_html_() and "<b>cat" not in scores._repr_html_()
    stored = pickle.loads(pickle.dumps(scores))
    assert stored.rows.equals(scores.rows) and "may be wrong" in stored._repr_html_()
    with pytest.raises(ValueError, match="Call score_labels again"):
        stored.suspects(3)
    with pytest.raises(ValueError, match=r"End its name in \.html"):
        scores.review("review.docx")


def test_rank_measures_text_and_vectors_which_the_selector_keeps_from_a_next_step(cli):
    rng = np.random.default_rng(0)
    y, words = (
        rng.integers(4, size=400),
        np.array("red green blue black tall short wide thin".split()),
    )

    def text(first):
        return [f"it was {words[at]} and " + " ".join(rng.choice(words[4:], 5)) for at in first]

    X = pd.DataFrame({"junk": rng.random(400), "chatter": text(rng.integers(2, size=400))})
    X["note"] = text(y % 2)
    X["vector"] = list(rng.normal(size=(400, 8)) + 2 * (y[:, None] > 1))
    X.assign(y=y).to_parquet("t.parquet")
    features = cli.json("rank", "t.parquet", "-t", "y", "--curve")["features"]
    assert {each["name"] for each in features if each["selected"]} == {"note", "vector"}
    assert F5Selector().fit(X, y).get_feature_names_out().tolist() == ["junk"]
