from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from crowds import CLASSES, columns, items, of_items, rows

from hostile_filter import audit

X, TRUTH = items(120)
WIDE = columns(TRUTH, ann=0.1, bob=0.25, cy=0.6)
VOTES = rows(X, WIDE).assign(when=pd.date_range("2024", periods=360).astype(str))
LONG = ("-t", "label", "--item", "item", "--annotator", "who", "--time", "when")
COLUMNS = ("-t", "ann", "-t", "bob", "-t", "cy", "--target-type", "votes")
WRITERS = {
    "csv": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (lambda frame, path: frame.to_excel(path, index=False), pd.read_excel),
    "jsonl": (
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        lambda path: pd.read_json(path, lines=True),
    ),
}


@pytest.fixture(autouse=True)
def files(cli):
    VOTES.to_csv("votes.csv", index=False)
    X.join(WIDE).to_csv("wide.csv", index=False)


@pytest.mark.parametrize("kind", WRITERS)
def test_clean_writes_one_row_an_item_with_its_likeliest_label(cli, kind):
    write, read = WRITERS[kind]
    write(VOTES, f"long.{kind}"), write(X.join(WIDE), f"columns.{kind}")
    said = cli.json("clean", f"long.{kind}", *LONG, "-o", f"a.{kind}", "--action", "reweight")
    found = read(f"a.{kind}")
    assert list(found) == ["item", "label", "a", "b", "c", "sample_weight"]
    assert found["item"].tolist() == VOTES["item"].unique().tolist()
    assert (found["label"] == of_items(CLASSES[TRUTH], found["item"])).mean() > 0.95
    assert (said["rows"], said["kept"], said["votes"], said["unlabelled"]) == (120, 120, 360, 0)
    cli("clean", f"columns.{kind}", *COLUMNS, "-o", f"b.{kind}", "--action", "reweight")
    found = read(f"b.{kind}")
    assert list(found) == [*X, *WIDE, "label", "sample_weight"]
    assert (found["label"] == CLASSES[TRUTH]).mean() > 0.95 and found["sample_weight"].min() < 0.8


def test_a_threshold_leaves_out_unsure_items_with_all_their_votes(cli):
    cli("clean", "votes.csv", *LONG, "-o", "a.csv", "--threshold", "0.2", "--removed", "b.csv")
    kept, removed = pd.read_csv("a.csv"), pd.read_csv("b.csv")
    assert 60 < len(kept) < 120 and set(kept["item"]) | set(removed["item"]) == set(VOTES["item"])
    assert (removed["item"].value_counts() == 3).all()


def test_names_as_people_type_them_give_the_same_result(cli):
    typed = VOTES.copy()
    typed.loc[200::3, "label"] = typed["label"].str.upper()
    for name in ("who", "item", "label"):
        typed.loc[200::3, name] = typed[name] + " "
    typed.assign(when=pd.to_datetime(typed["when"]).dt.strftime("%d/%m/%Y")).to_csv(
        "typed.csv", sep=";", index=False
    )
    plain, other = (cli.json("score", name, *LONG) for name in ("votes.csv", "typed.csv"))
    assert plain["annotators"] == other["annotators"] and len(plain["annotators"]) == 3


def test_score_explain_and_report_show_the_annotators_and_the_votes(cli):
    first = cli.json("score", "votes.csv", *LONG)["suspects"][0]
    own = VOTES[VOTES["item"] == first["item"]]
    assert [tuple(vote.values()) for vote in first["votes"]] == list(
        zip(own.index + 1, own["who"], own["label"], strict=True)
    )
    said = cli("score", "votes.csv", *LONG).stdout
    assert "Votes: " in said and "●" in said and "Of 120 items" in said and "--item item" in said
    said = cli("explain", "votes.csv", *LONG, "--row", own.index[-1] + 1).stdout
    assert f"item {first['item']} " in said and said.count("●") == 3
    VOTES.replace("cy", "<b>$cy$").to_csv("votes.csv", index=False)
    cli("report", "votes.csv", *LONG, "--model", "tree")
    page = Path("report.html").read_text("utf-8")
    assert "&lt;b&gt;$cy$" in page and "<b>$cy" not in page and 'id="annotators"' in page


def test_votes_without_features_work_wherever_they_can(cli):
    VOTES[["item", "who", "label", "when"]].to_csv("bare.csv", index=False)
    assert cli.json("report", "bare.csv", *LONG, "-o", "page.html")["annotators"][0]["name"] == "cy"
    assert "Votes: " in cli("explain", "bare.csv", *LONG, "--row", 1).stdout
    assert cli.json("clean", "bare.csv", *LONG, "-o", "out.csv")["kept"] == 120
    for command in ("rank", "measure", "evaluate"):
        assert "needs features" in cli.error(command, "bare.csv", *LONG)


def test_rank_and_measure_go_by_items(cli):
    assert {f["name"] for f in cli.json("rank", "votes.csv", *LONG)["features"][:3]} == set(X)
    classes = cli.json("measure", "wide.csv", *COLUMNS)["hostility"]["classes"]
    assert sum(each["rows"] for each in classes) == 120


def test_a_review_of_items_outlives_new_votes_and_another_order(cli):
    cli("score", "votes.csv", *LONG, "--sample", 30, "-o", "review.csv")
    review = pd.read_csv("review.csv")
    truth = of_items(CLASSES[TRUTH], review["item"])
    review["decision"] = np.where(review["label"] == truth, "label is right", truth)
    review.to_csv("review.csv", index=False)
    assert "who" not in review and review["item"].is_unique
    more = VOTES[VOTES["item"].isin(review["item"])].assign(
        label="fox", who=lambda f: f["who"] + "2"
    )
    pd.concat([VOTES, more])[::-1].to_csv("later.csv", index=False)
    for name in ("votes.csv", "later.csv"):
        said = cli.json("clean", name, *LONG, "--verified", "review.csv", "-o", "out.csv")
        found = pd.read_csv("out.csv", index_col="item")["label"]
        assert said["checked"] == 30 and (found[review["item"]] == truth).all()
    assert "Use --verified" in cli.error(
        "clean", "votes.csv", *LONG, "--decisions", "review.csv", "-o", "x.csv"
    )


def test_to_label_lists_items_or_the_rows_that_an_unlabelled_value_marks(cli):
    wanted = cli.json("score", "votes.csv", *LONG, "--to-label", 5)["to_label"]
    assert len(wanted) == 5 and all(e["votes"] == 3 and e["confidence"] < 0.8 for e in wanted)
    X.assign(y=np.where(np.arange(120) % 6, TRUTH, -1)).to_csv("some.csv", index=False)
    words = "score", "some.csv", "-t", "y", "--unlabelled", "-1", "--to-label", 50
    assert sorted(e["row"] for e in cli.json(*words)["to_label"]) == list(range(1, 120, 6))
    assert "Wrote 20 rows" in cli(*words, "-o", "todo.csv").stdout
    assert "Every row has a label" in cli(*words[:4], "--to-label", 5).stdout
    assert "cannot be combined" in cli.error(*words, "--top", 3, status=2)


def test_a_reference_need_not_say_who_labelled_it(cli):
    known, truth = items(200, seed=1)
    known.assign(label=CLASSES[truth]).to_csv("trusted.csv", index=False)
    words = "votes.csv", *LONG, "--reference", "trusted.csv"
    assert cli.json("report", *words, "-o", "page.html")["annotators"][0]["name"] == "cy"
    assert cli.json("clean", *words, "-o", "out.csv")["kept"] == 120
    assert "may be wrong, and the limit is" in cli.error(
        "score", *words, "--fail-above", "5%", status=3
    )


def test_several_targets_of_another_kind_mean_the_last_and_a_notice_says_so(cli):
    said = cli.json("score", "wide.csv", "-t", "ann", "-t", "bob")
    assert "Only the last target, 'bob', counts" in " ".join(said["notices"])
    assert said["suspects"] == cli.json("score", "wide.csv", "-t", "bob")["suspects"]


@pytest.mark.parametrize(
    ("words", "message", "status"),
    [
        (("votes.csv", "-t", "label", "--item", "item"), "differ in the column 'who'", 1),
        (("votes.csv", "-t", "label", "--annotator", "label"), "is the target", 1),
        (("votes.csv", "-t", "label", "--annotator", "whom"), "Did you mean 'who'", 1),
        (("votes.csv", "-t", "label", "--time", "who"), "'who' holds no dates", 1),
        (("wide.csv", "-t", "ann", "--target-type", "votes"), "two or more columns", 1),
        (("votes.csv", *LONG[:2], *LONG[4:6], "--scheduler", "x"), "not offer --annotator", 2),
        (("wide.csv", *COLUMNS, "--scheduler", "x"), "not offer --target-type votes", 2),
    ],
)
def test_careless_options_get_a_message(cli, words, message, status):
    assert message in cli.error("score", *words, status=status)


def test_audit_takes_both_shapes():
    long = audit(VOTES, "label", item="item", annotator="who", time="when", model="tree")
    wide = audit(X.join(WIDE), list(WIDE), target_type="votes", model="tree")
    for found in (long.to_dict(), wide.to_dict()):
        assert (found["rows"], found["votes"], found["annotators"][0]["name"]) == (120, 360, "cy")
