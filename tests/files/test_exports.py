"""The manual's command for each labelling tool, and what people try next."""

import json
import re
import shlex
from pathlib import Path

import exports
import pandas as pd
import pytest
from exports import FLIPPED, GIVEN, NAMES, TRUTH, N

PAGE = (Path(__file__).parents[2] / "docs/exports.md").read_text("utf-8")
COMMANDS = {
    (words := shlex.split(line))[2]: words[1:]
    for line in re.findall("^hostile-filter .*", PAGE, re.MULTILINE)
}
TRUE = [NAMES[each] for each in TRUTH]
CHOICES, WHO = "annotations.result.value.choices", "annotations.completed_by"


@pytest.fixture(autouse=True)
def _exports(cli):
    exports.write_all()
    Path("votes.json").write_text(json.dumps(exports.label_studio(with_votes=True)))


def test_label_studio(cli):
    assert "describe the annotation" in cli(*COMMANDS["label-studio.json"]).stderr
    tasks = exports.label_studio()
    for task, label in zip(tasks, TRUE, strict=True):
        task["annotations"][0]["result"][-1]["value"]["choices"] = [label]
    assert Path("clean.json").read_text() == json.dumps(tasks)


def test_doccano(cli):
    cli(*COMMANDS["doccano.jsonl"])
    assert pd.read_json("clean.jsonl", lines=True)["label"].tolist() == [[each] for each in TRUE]


def test_argilla(cli):
    found = cli.json(*COMMANDS["argilla.json"])
    assert found["annotators"][0]["name"] == "u3" and found["votes"] == 3 * N
    wanted = [e | {"label": label} for e, label in zip(exports.argilla(), TRUE, strict=True)]
    assert Path("clean.json").read_text() == json.dumps(wanted, indent=2)


def test_mechanical_turk(cli):
    assert "360 of the rows have fewer" in cli(*COMMANDS["batch.csv"]).stderr
    assert pd.read_csv("clean.csv")["Answer.sentiment"].tolist() == TRUE


@pytest.mark.parametrize("options", [(), ("--action", "reweight"), ("--action", "relabel")])
def test_qualtrics(cli, options):
    found = cli.json(*COMMANDS["survey.csv"], *options)
    assert [each["class"] for each in found["classes"]] == NAMES and found["rows"] == N
    assert found["flagged_rows"] == [at + 1 for at in FLIPPED]
    written = pd.read_csv("clean.csv", header=None).iloc[:3, :5]
    assert written.to_numpy().tolist() == exports.qualtrics()[:3]


def test_a_wrong_name_lists_the_fields_that_look_like_labels(cli):
    for name in ("label", "choices", "annotations"):
        assert f"labels: '{CHOICES}'" in cli.error("score", "label-studio.json", "-t", name)


def test_several_annotations_ask_who_gave_them(cli):
    said = cli.error("score", "votes.json", "-t", CHOICES)
    assert "Record 1 has several values" in said and f"--annotator, such as '{WHO}'" in said
    assert (
        cli.json("score", "votes.json", "-t", CHOICES, "--target-type", "votes")["votes"] == 3 * N
    )


def test_two_questions_are_never_taken_for_votes(cli):
    tasks = exports.label_studio(with_votes=True)
    tasks[4]["annotations"][1]["result"].append({"value": {"choices": ["Sport"]}})
    Path("two.json").write_text(json.dumps(tasks))
    said = cli.error("score", "two.json", "-t", CHOICES, "--annotator", WHO)
    assert "Record 5 has several" in said and "one annotator's" in said


def test_nested_votes_score_as_a_row_a_vote_does(cli):
    tasks = exports.label_studio(with_votes=True)
    tasks[3]["annotations"][0]["result"], tasks[5]["annotations"] = [], []
    tasks[8]["annotations"].append(tasks[8]["annotations"][0])
    Path("votes.json").write_text(json.dumps(tasks))
    rows = [
        (task["id"], task["data"]["text"], own["completed_by"], own["created_at"], choice)
        for task in tasks
        for own in task["annotations"]
        for result in own["result"][-1:]
        for choice in result["value"]["choices"]
    ]
    pd.DataFrame(rows, columns=["id", "text", "who", "at", "y"]).to_csv("long.csv", index=False)
    nested = cli.json(
        "score", "votes.json", "-t", CHOICES, "--annotator", WHO, "--time", "annotations.created_at"
    )
    long = cli.json(
        "score", "long.csv", "-t", "y", "--annotator", "who", "--time", "at", "--item", "id"
    )
    assert nested["votes"] == long["votes"] == 3 * N - 4
    assert any("again: row 9 " in each for each in nested["notices"])
    for ours, theirs in zip(nested["annotators"], long["annotators"], strict=True):
        assert ours["noise_rate"] == pytest.approx(theirs["noise_rate"], abs=0.01)


def test_lists_of_labels_and_of_names_side_by_side(cli):
    lines = [
        {"text": exports.text(at), "votes": [*own.values()], "by": [*own]}
        for at, own in enumerate(map(exports.votes, range(N)))
    ]
    pd.DataFrame(lines).to_parquet("in.parquet")
    cli("clean", "in.parquet", "-t", "votes", "--annotator", "by", "-o", "out.csv")
    assert pd.read_csv("out.csv")["label"].tolist() == TRUE
    lines[6]["by"].pop()
    Path("in.json").write_text(json.dumps(lines))
    assert "Row 7 has 3 votes, but 2 in 'by'" in cli.error(
        "score", "in.json", "-t", "votes", "--annotator", "by"
    )


@pytest.mark.parametrize(
    "given",
    [("label-studio.json", "-t", CHOICES), ("votes.json", "-t", CHOICES, "--annotator", WHO)],
)
def test_a_round_of_review_and_the_other_commands(cli, given):
    cli("score", *given, "--sample", 30, "-o", "review.csv")
    review = pd.read_csv("review.csv")
    review.assign(decision=[TRUE[row - 1] for row in review["row"]]).to_csv(
        "review.csv", index=False
    )
    outputs = "-o", "out.csv", "--changes", "changes.csv", "--removed", "removed.jsonl"
    assert cli.json("clean", *given, "--verified", "review.csv", *outputs)["checked"] == 30
    assert "data.text" in pd.read_csv("out.csv")
    assert exports.text(7)[:15] in cli("explain", *given, "--row", 8).stdout
    cli("review", *given, "-o", "page.html")
    cli("rank", *given, "-o", "top.json")
    assert json.loads(Path("top.json").read_text())[0]["data"] == {"text": exports.text(0)}


def test_an_export_as_a_reference_for_tasks_without_annotations(cli):
    Path("new.json").write_text(json.dumps([{"data": {"text": exports.text(at)}} for at in (0, 1)]))
    tasks = [{key: e[key] for key in ("annotations", "data")} for e in exports.label_studio()]
    Path("old.json").write_text(json.dumps(tasks))
    found = cli.json("score", "new.json", "-t", CHOICES, "--reference", "old.json")
    assert [each["suggestion"] for each in found["suggestions"]] == GIVEN[:2]
