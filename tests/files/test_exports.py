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
    assert found["annotators"][0]["name"] == exports.user_id(3) and found["votes"] == 3 * N
    wanted = [e | {"label": label} for e, label in zip(exports.argilla(), TRUE, strict=True)]
    assert Path("clean.json").read_text() == json.dumps(wanted, indent=2)


def test_mechanical_turk(cli):
    found = cli.json(*COMMANDS["batch.csv"])
    assert found["votes"] == 3 * N - 5 and "360 of the rows have fewer" in found["notices"][0]
    assert not {"WorkTimeInSeconds", "RequesterFeedback"} & set(pd.read_csv("clean.csv"))
    assert pd.read_csv("clean.csv")["Answer.sentiment"].tolist() == TRUE


def test_prodigy_keeps_rejected_suggestions_as_they_are(cli):
    cli(*COMMANDS["prodigy.jsonl"])
    wanted = [
        line | {"label": label} if line["answer"] == "accept" else line
        for line, label in zip(exports.prodigy(), TRUE, strict=True)
    ]
    assert list(map(json.loads, Path("clean.jsonl").read_text().splitlines())) == wanted


@pytest.mark.parametrize(
    ("field", "spelt"),
    [("answer", str.title), ("Answer", str), ("answer", " {} ".format), ("ANSWER ", str.upper)],
)
def test_a_status_is_known_in_any_case_and_spacing(cli, field, spelt):
    wanted = cli.json("score", "prodigy.jsonl", "-t", "label")
    frame = pd.DataFrame(exports.prodigy())
    frame[field] = frame.pop("answer").map(spelt)
    frame.to_json("in.jsonl", orient="records", lines=True)
    found = cli.json("score", "in.jsonl", "-t", "label")
    assert found["suspects"] == wanted["suspects"] != []
    assert any("12 rows" in said and "does not count" in said for said in found["notices"])


def test_a_stray_status_is_named_and_rejected_labels_still_do_not_count(cli):
    frame = pd.DataFrame(exports.prodigy())
    frame.loc[[0, 2], "answer"] = "maybe", None
    frame.to_csv("in.csv", index=False)
    said = " ".join(cli.json("score", "in.csv", "-t", "label")["notices"])
    assert "In 12 rows, 'answer' is 'reject'" in said and "In 1 row, 'answer' is 'maybe'" in said


def test_a_column_of_other_answers_is_a_feature(cli):
    frame = pd.DataFrame(exports.prodigy())
    frame["answer"] = ["reject" if at % 10 == 1 else "later" for at in range(N)]
    frame.to_csv("in.csv", index=False)
    assert "'answer'" not in cli("score", "in.csv", "-t", "label").stderr


def test_labelling_rules(cli):
    cli(*COMMANDS["rules.csv"])
    assert pd.read_csv("labels.csv")["label"].tolist() == TRUTH.tolist()
    said = cli("score", "rules.csv", "-t", "lf_*", "--target-type", "votes").stderr
    assert "--unlabelled -1" in said and "Read as one class" not in said


def test_no_documented_command_lists_columns_to_ignore():
    assert len(COMMANDS) == 7 and not any("--ignore" in words for words in COMMANDS.values())


@pytest.mark.parametrize("fault", [{"was_cancelled": True}, {"result": []}])
def test_void_annotations_are_no_votes_and_stay_as_they_are(cli, fault):
    tasks = exports.label_studio()
    for task in [tasks[at] for at in (*FLIPPED, *range(0, N, 9))]:
        task["annotations"].insert(0, task["annotations"][0] | {"completed_by": 2} | fault)
        task["total_annotations"] = 2
    Path("in.json").write_text(text := json.dumps(tasks))
    cli(
        "clean", "in.json", "-t", CHOICES, "--annotator", WHO, "--action", "relabel", "-o", "o.json"
    )
    tasks = json.loads(text)
    for task, label in zip(tasks, TRUE, strict=True):
        task["annotations"][-1]["result"][-1]["value"]["choices"] = [label]
    assert json.loads(Path("o.json").read_text()) == tasks


def filled_in(cli):
    """Answer tasks that have no annotation, a cancelled one, or one with only a note."""
    tasks = exports.label_studio()
    tasks[1]["annotations"], tasks[2]["annotations"][0]["was_cancelled"] = [], True
    tasks[0]["annotations"][0]["result"].pop()
    Path("in.json").write_text(json.dumps(tasks))
    cli("score", "in.json", "-t", CHOICES, "--to-label", 3, "-o", "review.csv")
    pd.read_csv("review.csv").assign(decision="Positive").to_csv("review.csv", index=False)
    cli("clean", "in.json", "-t", CHOICES, "--decisions", "review.csv", "-o", "out.json")
    return tasks, json.loads(Path("out.json").read_text())


def test_a_label_that_is_filled_in_names_its_question(cli):
    before, after = filled_in(cli)
    wanted = before[3]["annotations"][0]["result"][0] | {"value": {"choices": ["Positive"]}}
    assert [task["annotations"][-1]["result"][-1] for task in after[:3]] == [wanted] * 3
    assert after[0]["annotations"][0]["result"][0] == before[0]["annotations"][0]["result"][0]
    assert after[2]["annotations"][0] == before[2]["annotations"][0]


def test_a_consensus_becomes_a_prediction(cli):
    cli("clean", "votes.json", "-t", CHOICES, "--annotator", WHO, "-o", "out.json")
    for task, label in zip(json.loads(Path("out.json").read_text()), TRUE, strict=True):
        theirs, ours = task["predictions"]
        result = theirs["result"][0] | {"value": {"choices": [label]}}
        assert ours == {"model_version": "hostile-filter", "result": [result]}


def test_label_studios_own_library_accepts_what_is_written(cli):
    sdk = pytest.importorskip("label_studio_sdk.label_interface", reason="tox -e tools runs this")
    choices = "".join(f'<Choice value="{name}"/>' for name in NAMES)
    project = sdk.LabelInterface(
        '<View><Text name="text" value="$text"/><TextArea name="note" toName="text"/>'
        f'<Choices name="mood" toName="text">{choices}</Choices></View>'
    )
    assert not project.validate_annotation(
        {
            "result": [
                {
                    "from_name": "mood",
                    "to_name": "text",
                    "type": "choices",
                    "value": {"choices": ["Other"]},
                }
            ]
        }
    )
    cli(*COMMANDS["label-studio.json"])
    for task in filled_in(cli)[1] + json.loads(Path("clean.json").read_text()):
        assert project.validate_annotation(task["annotations"][-1])
    cli("clean", "votes.json", "-t", CHOICES, "--annotator", WHO, "-o", "out.json")
    for task in json.loads(Path("out.json").read_text()):
        assert project.validate_prediction(task["predictions"][-1])


def test_argillas_own_library_reads_what_is_written(cli):
    argilla = pytest.importorskip("argilla", reason="tox -e tools runs this")
    cli(*COMMANDS["argilla.json"])
    records = map(argilla.Record.from_dict, json.loads(Path("clean.json").read_text()))
    assert [len(record.responses["sentiment"]) for record in records] == [3] * N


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
