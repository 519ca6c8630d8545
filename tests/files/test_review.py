from pathlib import Path

import openpyxl
import pandas as pd
import pytest


@pytest.fixture
def review(cli, pets):
    cli("score", pets, "-t", "kind", "-o", "review.csv")
    return pd.read_csv("review.csv", dtype=str, keep_default_na=False)


def apply(cli, review, table="pets.csv", status=0):
    review.to_csv("edited.csv", index=False)
    return cli(
        "clean", table, "-t", "kind", "--decisions", "edited.csv", "-o", "out.csv", status=status
    )


def test_decisions_survive_a_spreadsheet_and_only_they_apply(cli, pets, review, mixed, flipped):
    assert sorted(review["row"].astype(int)) == (flipped + 1).tolist()
    assert (review["decision"] == "").all() and set(mixed) - {"kind"} < set(review)
    review["decision"] = [
        "Drop",
        " keep",
        "",
        review["suggestion"][3],
        "ACCEPT",
        "label: fox, red",
        "drop",
        "",
    ]
    edited = review.iloc[::-1, ::-1].rename(columns=str.title)
    edited.assign(Review_Id=edited["Review_Id"].str.upper()).to_csv(
        "edited.csv", sep=";", index=False, lineterminator="\r\n", encoding="utf-8-sig"
    )
    options = "--decisions", "edited.csv", "-o", "out.csv", "--removed", "gone.csv"
    result = cli.json("clean", pets, "-t", "kind", *options)

    rows = review["row"].astype(int).to_numpy() - 1
    expected = mixed.copy()
    expected.loc[rows[[3, 4, 5]], "kind"] = [*review["suggestion"][3:5], "fox, red"]
    as_text = {"index": False, "lineterminator": "\n"}
    assert Path("out.csv").read_text() == expected.drop(index=rows[[0, 6]]).to_csv(**as_text)
    assert Path("gone.csv").read_text() == mixed.loc[sorted(rows[[0, 3, 4, 5, 6]])].to_csv(
        **as_text
    )
    assert (result["removed"], result["relabelled"]) == (2, 3)


@pytest.mark.parametrize("extension", ["xlsx", "parquet"])
def test_a_workbook_review_of_typed_labels(cli, mixed, extension):
    mixed.assign(kind=(mixed["kind"] == "dog") * 7).to_csv("numbers.csv", index=False)
    table = f"in.{extension}"
    cli("clean", "numbers.csv", "-t", "kind", "--remove", "0", "-o", table)
    cli("score", table, "-t", "kind", "-o", "review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    for row in book.active.iter_rows(min_row=2):
        row[1].value = row[3].value
    book.save("review.xlsx")
    cli("clean", table, "-t", "kind", "--decisions", "review.xlsx", "-o", f"out.{extension}")
    result = cli.json("clean", f"out.{extension}", "-t", "kind", "-o", "again.csv")
    assert (result["rows"], result["flagged"]) == (200, 0)


def test_decisions_for_another_table_are_refused(cli, review, mixed):
    mixed.assign(size=mixed["size"][::-1].to_numpy()).to_csv("other.csv", index=False)
    assert "made for another table" in apply(cli, review, "other.csv", status=1).stderr


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.assign(decision="kep"), "has the decision 'kep'. Write 'label is right'"),
        (lambda r: r.assign(decision="drop", row="900"), "the rows are 1 to 200"),
        (lambda r: r.iloc[[0, 0]].assign(decision=["drop", "keep"]), "two different decisions"),
        (lambda r: r.drop(columns="review_id"), "no column 'review_id'"),
        (lambda r: r.assign(review_id="x"), "review_id column"),
        (lambda r: r.assign(review_id="hf3-00"), "format 3. Upgrade"),
    ],
)
def test_a_faulty_review_names_the_fault(cli, review, edit, message):
    assert message in apply(cli, edit(review), status=1).stderr
    assert not Path("out.csv").exists()


def test_a_review_without_suspects_changes_nothing(cli, pets, review):
    assert "nothing changed" in apply(cli, review[:0]).stderr
    assert Path("out.csv").read_bytes() == pets.read_bytes()


def test_formulas_stay_text(cli, mixed):
    mixed.assign(**{"=name": "=1+1", "row": -1.5, "kind": "@" + mixed["kind"]}).to_csv(
        "in.csv", index=False
    )
    cli("score", "in.csv", "-t", "kind", "-o", "review.csv")
    review = pd.read_csv("review.csv", dtype=str)
    assert review.loc[0, ["'=name", "row (data)"]].tolist() == ["'=1+1", "-1.5"]
    assert review["label"].str.startswith("'@").all()
    assert "relabelled 8" in apply(cli, review.assign(decision="accept"), "in.csv").stdout


def test_a_stored_review_of_format_1_still_opens(cli):
    Path("in.csv").write_text("x,kind\n1.5,a\n2.5,a\n3.5,b\n4.5,b\n")
    Path("review.csv").write_text(
        "row,decision,label,suggestion,error_probability,kind,reason,x,review_id\n"
        "2,accept,a,b,0.9,likely mislabelled,why,2.5,hf1-35675c109b39d207\n"
        "3,drop,b,a,0.8,likely mislabelled,why,3.5,hf1-35675c109b39d207\n"
    )
    cli("clean", "in.csv", "-t", "kind", "--decisions", "review.csv", "-o", "out.csv")
    assert Path("out.csv").read_text() == "x,kind\n1.5,a\n2.5,b\n4.5,b\n"
