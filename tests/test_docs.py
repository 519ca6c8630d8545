"""The manual and the examples stay true."""

import re
import runpy
import shlex
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from hostile_filter._notice_codes import NOTICE_CODES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def links(text):
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text)


def sections(page):
    """Return the text under each heading, by the anchor that GitHub gives the heading."""
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    _, *parts = re.split(r"^#+ (.*)\n", prose, flags=re.MULTILINE)
    anchors = (re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in parts[::2])
    return dict(zip(anchors, parts[1::2], strict=True))


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", ["cli.md", "api.md", "notices.md", "options.md"])
def test_the_references_are_current(name):
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"][name]()
    assert (ROOT / "docs" / name).read_text("utf-8") == generated, "run: python docs/generate.py"


def names_after_running(page):
    exec("\n".join(blocks(page, "python")), names := {})
    return names


@pytest.mark.parametrize(
    "page", [p for p in PAGES[1:] if blocks(p, "python") and p != TUTORIAL], ids=lambda p: p.name
)
def test_the_python_in_a_page_runs(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names_after_running(page)


def test_the_readmes_model_predicts_the_true_class_of_the_flipped_rows(monkeypatch):
    monkeypatch.chdir(ROOT)
    np.random.seed(0)  # noqa: NPY002  The forest in the README has no seed.
    names, truth = names_after_running(PAGES[0]), np.array(list("ABC"))[load_wine().target]
    X, y, wrapped = names["X"].drop(columns="cultivar"), names["X"]["cultivar"], names["model"]
    is_flipped = (y != truth).to_numpy()
    assert (wrapped.predict(X) == truth)[is_flipped].sum() == 9
    assert (wrapped.estimator.fit(X, y).predict(X) == y)[is_flipped].sum() == 9


def test_the_tutorial_comes_out_as_it_says(public_data, cli):
    Path("appendicitis.csv").symlink_to(public_data / "natural-noise/appendicitis.csv")
    names = names_after_running(TUTORIAL)
    true_rate = (names["y_train"] != names["expert"][names["y_train"].index]).mean()
    low, high = names["checked"].noise_range
    assert names["unchecked"].noise_range[1] < low <= true_rate <= high
    results, true = names["results"], names["true_accuracy"]
    assert results["on_given_labels"].idxmin() == results["estimate"].idxmax() == "soft labels"
    assert true.idxmax() == "soft labels" and true.between(results["low"], results["high"]).all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in links(page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in sections(target)), f"{name}#{anchor}"


@pytest.mark.parametrize(
    ("page", "section", "count"),
    [("README.md", "how-well-it-works", 4), ("docs/benchmarks.md", "summary", 8)],
)
def test_the_headline_figures_are_the_benchmarks(page, section, count):
    """A row's figures stand in the section that it links to, in lines that name the two tools."""
    claims = re.findall(r"^\| \[.*", sections(ROOT / page)[section], re.MULTILINE)
    assert len(claims) == count
    for claim in claims:
        ((name, anchor),) = links(claim)
        lines = sections((ROOT / page).parent / name if name else ROOT / page)[anchor].splitlines()
        figures = [cell.strip(" *") for cell in claim.split("|")[-3:-1]]
        tools = "hostile-filter|soft labels|100,000 × 20: cleanlab, boosting", "cleanlab|CROWDLAB"
        for figure, names in zip(figures, tools, strict=True):
            assert any(f"| {figure} " in e and re.search(names, e) for e in lines), claim


def test_the_readmes_command_for_each_kind_of_label_runs(cli, mixed):
    rank = mixed["size"].rank(pct=True)
    frame = mixed.drop(columns=["id", "kind"])
    tables = {
        "data": frame.assign(
            label=mixed["kind"], grade=pd.cut(rank, 3, labels=["poor", "fair", "good"])
        ),
        "homes": frame.assign(price=(1_000 * (rank + 1)).round()),
        "tickets": frame.assign(tags=mixed["kind"] + "#" + mixed["town"]),
        "votes": frame.assign(label=mixed["kind"], item=frame.index).merge(
            pd.Series(["first", "second"], name="worker"), how="cross"
        ),
        "trusted": frame.assign(label=np.where(rank > 0.5, "dog", "cat")),
        "test": frame.assign(label=mixed["kind"], old="cat", new=mixed["kind"]),
    }
    for name, table in (tables | {"batch": tables["trusted"][::2]}).items():
        table.to_csv(f"{name}.csv", index=False)
    commands = re.findall(r"\| `(.*)` \|", sections(PAGES[0])["what-do-you-have"])
    assert len(commands) == 9 and all(cli(*shlex.split(each)).stdout for each in commands)


def test_the_readmes_first_command_prints_what_it_shows_and_finds_the_flipped_rows(cli):
    Path("examples").symlink_to(ROOT / "examples")
    words = shlex.split(blocks(PAGES[0], "sh")[0].rpartition("&& hostile-filter ")[2])
    assert re.search("It prints `(.*?)`", PAGES[0].read_text("utf-8"))[1] in cli(*words).stdout
    maker = runpy.run_path(str(ROOT / "examples/make_table.py"))
    wine = pd.read_csv("examples/wine.csv")
    pd.testing.assert_frame_equal(wine, maker["wine_with_wrong_labels"](), check_dtype=False)
    assert not set(maker["FLIPPED_ROWS"]) & set(pd.read_csv("clean.csv")["sample_id"])


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("remove_noise", "cleaned:  0.9"),
        ("imbalanced_search", "delta=minority"),
        ("clear_then_oversample", "minority δ, then SMOTE: balanced accuracy 0."),
        ("reweight", "\nweighted: accuracy 0.9"),
        ("check_a_sample", "100 rows checked: 9"),
        ("tracking_graphs", "sparse"),
    ],
)
def test_a_python_example(name, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / f"examples/{name}.py"))
    assert printed in capsys.readouterr().out


def test_the_example_on_real_errors_gets_a_better_model(public_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["", str(public_data / "natural-noise/triage.csv")])
    results = runpy.run_path(str(ROOT / "examples/better_model.py"))["results"]
    means = results.groupby("model")[["Accuracy", "AUC"]].mean()
    assert (means.loc["soft labels"] > means.loc["labels as given"]).all()
    assert Path("better_model.png").exists()


def test_the_shell_example(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")
    printed = subprocess.check_output(["sh", ROOT / "examples/rank_features.sh"], text=True)
    assert re.search(r"^sample_id(,[^,]+){3},cultivar$", printed, re.MULTILINE)


def test_every_notice_code_is_documented_and_known_to_the_gate():
    modules = (path for path in (ROOT / "hostile_filter").rglob("*.py") if path.name != "gate.py")
    source = "".join(path.read_text("utf-8") for path in modules)
    assert set(re.findall(r'[nN]otice\(\s*"([a-z-]+)"', source)) <= set(NOTICE_CODES)
