"""The report on a batch beside its reference."""

from pathlib import Path

import pytest

WORDS = "report", "batch.csv", "-t", "kind", "--reference", "trusted.csv"


@pytest.fixture
def batch(cli, mixed):
    table = mixed.assign(kind="<b>" + mixed["kind"]).rename(columns={"size": "<i>size"})
    table[80:].to_csv("trusted.csv", index=False)
    return table[:80]


def page():
    text = Path("report.html").read_text("utf-8")
    assert "<b>cat" not in text and "<i>" not in text and "<script" not in text
    return text


def test_an_honest_batch(cli, batch):
    batch.to_csv("batch.csv", index=False)
    result = cli.json(*WORDS, "-o", "report.html")
    assert result["headline"].endswith("of the labels may be wrong.") and result["faults"] == []
    assert result["contradicted"] == 3
    assert [each["rows"] for each in result["classes"]] == batch.groupby("kind").size().tolist()
    assert [each["difference"] for each in result["columns"]] == [None] * 6
    assert "&lt;b&gt;cat" in page() and "--reference trusted.csv" in page()


def test_a_broken_batch_leads_with_its_faults(cli, batch):
    kinds = batch["kind"].mask(batch.index < 5, "<script>owl")
    batch.assign(noise=None, kind=kinds).to_csv("batch.csv", index=False)
    assert "not fit to use" in cli(*WORDS).stdout
    result = cli.json(*WORDS)
    first, new = result["columns"][0], result["classes"][0]
    assert (first["name"], first["batch"]) == ("noise", "empty") and "100%" in first["difference"]
    assert (new["class"], new["rows"], new["reference_rows"]) == ("<script>owl", 5, 0)
    assert page().index("Columns differ") < page().index('id="classes"')


def test_a_batch_without_labels(cli, batch):
    batch.drop(columns="kind").to_csv("batch.csv", index=False)
    assert "suggestions for 80 rows" in cli(*WORDS).stdout
    assert 'id="suggestions"' in page() and 'id="suspects"' not in page()


def test_options_of_the_evaluation_are_refused(cli, batch):
    batch.to_csv("batch.csv", index=False)
    assert "Leave out --model" in cli.error(*WORDS, "--model", "tree", status=2)
