"""No output destroys a reviewer's work."""

from pathlib import Path

import pandas as pd
import pytest

from hostile_filter import audit


def review(cli, pets, path, encoding="utf-8", **cells):
    cli("score", pets, "-t", "kind", "--top", 5, "-o", "blank.csv")
    sheet = pd.read_csv("blank.csv").assign(**cells)
    if path.endswith("xlsx"):
        sheet.to_excel(path, index=False)
    else:
        sheet.to_csv(path, index=False, encoding=encoding)
    return Path(path).read_bytes()


@pytest.mark.parametrize(
    ("path", "encoding"), [("r.csv", "utf-8"), ("r.csv", "utf-16"), ("r.xlsx", None)]
)
@pytest.mark.parametrize(
    "words",
    [
        "clean -o out.csv --changes",
        "clean -o out.csv --removed",
        "clean -o",
        "rank -o",
        "measure -o",
        "report -o",
    ],
)
def test_another_output_may_not_replace_a_review(cli, pets, words, path, encoding):
    before = review(cli, pets, path, encoding, decision="label is right")
    assert "is a review file" in cli.error(*words.split(), path, pets, "-t", "kind")
    assert Path(path).read_bytes() == before and not Path("out.csv").exists()


def test_nor_may_an_audit_in_python(cli, pets):
    before = review(cli, pets, "r.csv", decision="label is right")
    with pytest.raises(ValueError, match="is a review file"):
        audit(pd.read_csv(pets), "kind").to_html("r.csv")
    assert Path("r.csv").read_bytes() == before


def test_decisions_list_the_relabelled_rows_among_the_removed(cli, pets):
    review(cli, pets, "r.csv", decision=["drop", "label: fox", "keep", "", ""])
    cli("clean", pets, "-t", "kind", "--decisions", "r.csv", "-o", "out.csv", "--removed", "x.csv")
    rows = sorted(pd.read_csv("r.csv")["row"][:2] - 1)
    assert pd.read_csv("x.csv").equals(pd.read_csv(pets).iloc[rows].reset_index(drop=True))


def test_a_table_of_reviews_and_decisions_is_no_review_file(cli, mixed):
    mixed.assign(review_id=mixed["id"], decision="keep").to_csv("in.csv", index=False)
    for _ in range(2):
        cli("clean", "in.csv", "-t", "kind", "-o", "out.xlsx", "--changes", "changes.csv")


@pytest.mark.parametrize(
    "work",
    [
        {"decision": "keep", "encoding": "cp1252"},
        {"label": "cat"},
        {"label": "fox"},
        {"reviewer_comment": "Ask the vet."},
    ],
)
def test_a_new_review_first_copies_any_work_in_the_old_one(cli, pets, work):
    before = review(cli, pets, "r.csv", **work)
    for _ in range(2):
        cli("score", pets, "-t", "kind", "-o", "r.csv")
    assert Path("r.1.csv").read_bytes() == before and not Path("r.2.csv").exists()
