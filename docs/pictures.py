"""Draw the manual's pictures: those of the benchmarks, the examples, a review and a report.

The tutorial's need the public data, at HOSTILE_FILTER_DATA.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt
import pexpect
from matplotlib.figure import Figure

from hostile_filter import plot

DOCS = Path(__file__).resolve().parent
BLUE, GREY = "#0072B2", "#999999"
# The benchmark's rows that are drawn, with their captions.
CONTENDERS = {
    "soft labels": "Train on soft labels",
    "the filter relabels": "Let the filter relabel the other rows",
    "corrected, weight 5": "Correct them, and weigh them five times",
    "corrected, cleanlab": "Correct them, and let cleanlab drop others",
    "corrected": "Only correct them",
    "those rows alone": "Train on them alone",
}


def gains_in_auc() -> dict[str, tuple[float, float]]:
    """Read each contender's mean gain and its standard error from the benchmark page."""
    section = (DOCS / "benchmarks.md").read_text("utf-8").split("### With 100 checked rows")[1]
    rows = re.findall(r"^\| ([^|]+) \|[^|]+\| (\S+) ± (\S+) ", section.split("\n#")[0], re.M)
    return {name: (float(gain), float(error)) for name, gain, error in rows}


def draw_checking() -> None:
    found, figure = gains_in_auc(), Figure(figsize=(7.2, 2.8), layout="constrained")
    gains, errors = zip(*(found[name] for name in CONTENDERS), strict=True)
    ax = figure.add_subplot()
    colours = [BLUE] * 2 + [GREY] * (len(CONTENDERS) - 2)
    ax.barh(list(CONTENDERS.values()), gains, xerr=errors, color=colours)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set(title="What to do with 100 checked rows", xlabel="Gain in AUC, with its standard error")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "checking.png", dpi=110)


def draw_summary() -> None:
    """Draw the summary's first three rows, whose last two cells are our figure and cleanlab's."""
    section = (DOCS / "benchmarks.md").read_text("utf-8").split("## Summary")[1]
    rows = re.findall(r"^\| \[.*\| \**([-+.\d]+)\** \| \**([-+.\d]+)\** \|$", section, re.M)
    titles = (
        "Gain in AUC,\nnothing checked",
        "Gain in AUC,\n100 rows checked",
        "Seconds for\n100,000 rows",
    )
    figure = Figure(figsize=(7.2, 2.8), layout="constrained")
    axes = figure.subplots(1, 3)
    axes[1].sharey(axes[0])
    for ax, title, cells in zip(axes, titles, rows, strict=False):
        bars = ax.bar(["hostile-filter", "cleanlab"], list(map(float, cells)), color=[BLUE, GREY])
        ax.bar_label(bars, cells, padding=2)
        ax.axhline(0, color="black", linewidth=0.8)
        ax.set(title=title, yticks=[], ymargin=0.2)
        ax.spines[:].set_visible(False)
    figure.savefig(DOCS / "summary.png", dpi=110)


def python_in(page: str) -> list[str]:
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def draw_models() -> None:
    """Run the first example of the page on models, and keep what it draws."""
    exec(python_in("models.md")[0], {})
    plt.savefig(DOCS / "models.png", dpi=110, bbox_inches="tight")


def draw_tutorial() -> None:
    found: dict = {}
    with chdir(Path(os.environ["HOSTILE_FILTER_DATA"], "natural-noise")):
        exec("\n".join(python_in("tutorial.md")), found)
    plt.savefig(DOCS / "tutorial_models.png", dpi=110, bbox_inches="tight")
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    titles = {"unchecked": "Nothing checked", "checked": "100 rows checked"}
    for ax, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        plot.row_map(found["X_train"], found["y_train"], found[name].flagged, ax=ax)
        ax.set_title(title, pad=38, weight="bold")
    figure.savefig(DOCS / "tutorial_rows.png", dpi=110)


def draw_report() -> None:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        shutil.copy(DOCS.parent / "examples/wine.csv", folder)
        words = ["report", "wine.csv", "-t", "cultivar", "--model", "tree"]
        subprocess.run([sys.executable, "-m", "hostile_filter", *words], cwd=folder, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 800})
        page.goto(Path(folder, "report.html").as_uri())
        page.screenshot(path=DOCS / "report.png")


def draw_review(n_answers: int = 21) -> None:
    """Confirm the labels that the example table has right, and correct the others."""
    from sklearn.datasets import load_wine

    truth = load_wine().target
    with tempfile.TemporaryDirectory() as folder:
        words = ["review", str(DOCS.parent / "examples/wine.csv"), "-t", "cultivar", "-o", "r.csv"]
        child = pexpect.spawn(
            sys.executable,
            ["-m", "hostile_filter", *words],
            cwd=folder,
            encoding="utf-8",
            dimensions=(19, 84),
            timeout=120,
        )
        for _ in range(n_answers + 1):
            child.expect("q  quit")
            screen = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", child.before + child.after)
            row, label = re.findall(r"Row (\d+) is labelled '(.)'", screen)[-1]
            child.waitnoecho()
            right = truth[int(row) - 1]
            child.send("k" if label == "ABC"[right] else str(right + 1))
        child.close(force=True)
    lines = screen.strip().splitlines()
    figure = Figure(figsize=(7.2, 0.3 + 0.17 * len(lines)), facecolor="#1e1e1e")
    figure.text(
        0.02, 0.5, "\n".join(lines), family="monospace", size=9, color="#e6e6e6", va="center"
    )
    figure.savefig(DOCS / "review.png", dpi=110)


if __name__ == "__main__":
    draw_summary()
    draw_checking()
    draw_models()
    draw_tutorial()
    draw_review()
    draw_report()
