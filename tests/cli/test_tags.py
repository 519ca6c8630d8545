import ast
import json
import sys
from pathlib import Path

import pandas as pd
import pexpect
import pytest
from tagged import TAGS, as_lists, spoilt, tickets

from hostile_filter import audit

X, TRUTH = tickets(300)
GIVEN = spoilt(TRUTH)
LISTS, TRUE_SETS = as_lists(GIVEN), list(map(set, as_lists(TRUTH)))
JOINED = ("tickets.csv", "-t", "tags", "--tag-separator", "#")
COLUMNS = ("columns.csv", "-t", "tag_*", "--target-type", "tags")
WRONG = (GIVEN != TRUTH).any(axis=1)


@pytest.fixture(autouse=True)
def tables(cli):
    X.assign(tags=["#".join(own) or "[]" for own in LISTS]).to_csv("tickets.csv", index=False)
    X.join(GIVEN.astype(int).add_prefix("tag_")).to_csv("columns.csv", index=False)


def share_true(sets):
    return sum(set(own) == true for own, true in zip(sets, TRUE_SETS, strict=True)) / len(X)


def test_suspects_say_what_to_add_or_remove_and_why(cli):
    said = cli.json("score", *JOINED)
    first = said["suspects"][0]
    change, row = first["changes"][0], first["row"] - 1
    assert said["target_type"] == "tags" and [each["tag"] for each in said["tags"]] == TAGS
    assert first["tags"] == LISTS[row] and change["suggested"]
    assert (change["action"] == "add") == TRUTH[change["tag"]][row]
    assert f"{change['action']} '{change['tag']}': ".capitalize() in first["reason"]
    assert "Left out" in cli("score", *JOINED).stdout
    text = cli("explain", *JOINED, "--row", row + 1).stdout
    assert f"{change['action']} {change['tag']}" in text and "most similar rows" in text


@pytest.mark.parametrize(
    ("spelt", "read", "options"),
    [
        ("; ".join, lambda cell: cell.split("; ") if cell else [], ["--tag-separator", ";"]),
        (json.dumps, json.loads, ["--target-type", "tags"]),
        (repr, ast.literal_eval, ["--target-type", "tags"]),
    ],
)
def test_text_cells_are_mended_in_their_own_style(cli, spelt, read, options):
    cells = [spelt(own[::-1]) if own else "[]" for own in LISTS]
    X.assign(tags=cells).to_csv("typed.csv", index=False)
    said = cli.json(
        "clean", "typed.csv", "-t", "tags", *options, "--action", "relabel", "-o", "o.csv"
    )
    before, after = (Path(name).read_text().splitlines() for name in ("typed.csv", "o.csv"))
    assert sum(map(str.__ne__, before, after)) == said["relabelled"] > 20
    found = pd.read_csv("o.csv", keep_default_na=False)["tags"]
    assert share_true([] if cell == "[]" else read(cell) for cell in found) > 0.95


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_lists_stay_lists(cli, suffix):
    frame, name = X.assign(tags=LISTS), f"lists.{suffix}"
    frame.to_parquet(name) if suffix == "parquet" else frame.to_json(
        name, orient="records", lines=True
    )
    target = "-t", "tags", "--target-type", "tags"
    cli("clean", name, *target, "--action", "relabel", "-o", f"o.{suffix}")
    found = (
        pd.read_parquet("o.parquet") if suffix == "parquet" else pd.read_json("o.jsonl", lines=True)
    )
    assert share_true(found["tags"]) > 0.95


@pytest.mark.parametrize("cells", [(0, 1), (False, True), ("no", "Yes"), ("", "x")])
@pytest.mark.parametrize("output", ["o.csv", "o.xlsx", "o.parquet"])
def test_a_column_a_tag_is_mended_with_its_own_cells(cli, cells, output):
    X.join(GIVEN.map(lambda has: cells[has])).to_csv("own.csv", index=False)
    targets = [word for tag in TAGS for word in ("-t", tag)]
    cli("clean", "own.csv", *targets, "--target-type", "tags", "--action", "relabel", "-o", output)
    read = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[output[2:]]
    found = read(output)[TAGS].map(lambda cell: "" if pd.isna(cell) else str(cell))
    assert set(found.stack()) == set(map(str, cells))
    assert share_true(as_lists(found == str(cells[1]))) > 0.95


def test_spellings_of_a_tag_are_one_tag_and_an_empty_cell_is_no_label(cli):
    cells = pd.Series([" # ".join(own) or "[]" for own in LISTS])
    cells[::7], cells[3] = cells[::7].str.upper(), ""
    X.assign(tags=cells).to_csv("tickets.csv", index=False)
    said = cli.json("score", *JOINED, "--to-label", 1)
    assert len(said["tags"]) == 4 and {"merged-labels", "unlabelled"} <= set(said["notice_codes"])
    assert said["to_label"][0]["suggestion"] == (", ".join(sorted(TRUE_SETS[3])) or "no tags")


def test_a_review_file_takes_edits_whole_sets_and_a_changed_label(cli):
    cli("score", *JOINED, "--top", 6, "-o", "review.csv")
    review = pd.read_csv("review.csv", dtype=str)
    rows, first = review["row"].astype(int) - 1, review["label"][0].split(", ")[0]
    review["decision"] = [
        f"Remove {first}; add BUG, urgent" if first != "no tags" else "add bug, urgent",
        *("mobile#bug", "no tags", "label is wrong", "label is right", ""),
    ]
    review.loc[5, "label"] = "billing, bug, mobile, urgent"
    review.to_csv("review.csv", index=False)
    for option in ("--decisions", "--verified"):
        cli("clean", *JOINED, option, "review.csv", "-o", "o.csv")
        found = pd.read_csv("o.csv", keep_default_na=False).set_index(["a", "b"])["tags"]
        cells = found.reindex(X.loc[rows].set_index(["a", "b"]).index)
        sets = [set(cell.split("#")) - {"", "[]"} for cell in cells.dropna()]
        edited = set(LISTS[rows[0]]) - {first} | {"bug", "urgent"}
        assert sets == [edited, {"mobile", "bug"}, set(), set(LISTS[rows[4]]), set(TAGS)]
    review.assign(decision="add nonsense").to_csv("review.csv", index=False)
    assert "'add X, remove Y'" in cli.error("score", *JOINED, "--verified", "review.csv")


def test_a_checked_sample_gives_an_interval(cli):
    cli("score", *COLUMNS, "--sample", 60, "-o", "review.xlsx")
    review = pd.read_excel("review.xlsx")
    true = [TRUE_SETS[row - 1] for row in review["row"]]
    review["decision"] = [", ".join(f"tag_{tag}" for tag in own) or "no tags" for own in true]
    review.to_excel("review.xlsx", index=False)
    said = cli.json("score", *COLUMNS, "--verified", "review.xlsx")
    assert said["checked"] == 60
    assert said["noise_interval"][0] <= WRONG.mean() <= said["noise_interval"][1]
    tried = cli.json("evaluate", *COLUMNS, "--verified", "review.xlsx", "--action", "relabel")
    assert tried["mended"] > 3 * tried["broken"]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_the_terminal_review_toggles_tags_and_shows_the_whole_row(cli):
    words = ["-m", "hostile_filter", "review", *JOINED, "-o", "review.csv"]
    child = pexpect.spawn(sys.executable, words, encoding="utf-8", timeout=120)
    for key in "2m 4\rkq":
        child.expect("(?s)d: .*any key  back" if key == " " else "q  quit")
        child.waitnoecho()
        child.send(key)
    child.expect("2 checked, 1 wrong")
    first, second = pd.read_csv("review.csv").to_dict("records")
    toggled = set(LISTS[first["row"] - 1]) ^ {"bug", "urgent"}
    assert first["decision"] == "tags: " + (", ".join(sorted(toggled)) or "no tags")
    assert second["decision"] == "label is right"
    assert cli.json("score", *JOINED, "--verified", "review.csv")["checked"] == 2


def test_the_report_tests_cleaning_and_lists_the_tags(cli):
    said = cli.json("report", *COLUMNS, "--model", "logistic", "-o", "report.html")
    assert said["evaluation"]["results"][0]["balanced_accuracy"]["mean"] > 0.85
    assert "of the rows may have a wrong tag" in said["headline"]
    assert "Added wrongly" in Path("report.html").read_text("utf-8")
    found = audit(pd.read_csv("tickets.csv"), "tags", tag_separator="#").to_dict()
    assert found["mislabelled"] == said["mislabelled"]


def test_rank_serves_all_the_tags_and_writes_all_their_columns(cli):
    said = cli.json("rank", *COLUMNS, "--curve", "-o", "narrow.csv")
    assert {rule["class"] for rule in said["features"][0]["rules"]} & {f"tag_{e}" for e in TAGS}
    assert list(pd.read_csv("narrow.csv")) == list(pd.read_csv("columns.csv"))


def test_a_batch_is_gated_mended_and_given_suggestions(cli):
    points, truth = tickets(150, seed=4)
    X.join(TRUTH.astype(int).add_prefix("tag_")).to_csv("trusted.csv", index=False)
    options = "batch.csv", *COLUMNS[1:], "--reference", "trusted.csv"
    for marks, status in ((truth, 0), (spoilt(truth, 0.2), 3)):
        points.join(marks[TAGS[::-1]].add_prefix("tag_")).to_csv("batch.csv", index=False)
        cli("score", *options, "--fail-above", "5%", status=status)
    cli("clean", *options, "--action", "relabel", "-o", "o.csv")
    assert (pd.read_csv("o.csv")["tag_bug"] == truth["bug"]).mean() > 0.97
    assert "of the rows may have a wrong tag" in cli("report", *options).stdout
    points.to_csv("batch.csv", index=False)
    assert len(cli.json("score", *options)["suggestions"]) == len(points)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("measure", *JOINED), "The command measure needs one class a row"),
        (("score", *JOINED, "--method", "paper"), "holds tags"),
        (("score", *JOINED, "--annotator", "a"), "holds tags"),
        (("clean", *JOINED, "--delta", "minority", "-o", "o.csv"), "The minority δ"),
        (("score", *JOINED, "--order", "a,b"), "only tags can have one"),
        (("score", *JOINED[:3], "--target-type", "tags"), "--tag-separator"),
        (("score", *COLUMNS, "-t", "a"), "holds 1 and 0"),
        (("score", "columns.csv", "-t", "label_*", "--target-type", "tags"), "no column 'label_*'"),
    ],
)
def test_what_is_not_offered_is_refused_by_name(cli, words, message):
    assert message in cli.error(*words)


def test_lists_in_a_text_file_get_a_notice_that_names_the_option(cli):
    X.assign(tags=LISTS).to_csv("lists.csv", index=False)
    assert "--target-type tags" in cli("score", "lists.csv", "-t", "tags").stderr


def test_several_targets_without_a_type_name_the_option(cli):
    for targets in (["-t", "tag_bug", "-t", "tag_urgent"], ["-t", "tag_*"]):
        assert "--target-type tags" in cli("score", "columns.csv", *targets).stderr
