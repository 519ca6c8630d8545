"""Draw the README's pictures: a review, a report, and accuracy against rows checked."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pexpect
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent
CHECKED = [0, 50, 100, 200]
# For each line: its row in the benchmark's table, the row that it starts from, and its colour.
LINES = {
    "hostile-filter: check, then relabel": ("hostile-filter", "#0072B2"),
    "correct rows from the top of cleanlab's list": ("no cleaning", "#E69F00"),
    "correct rows at random": ("no cleaning", "#009E73"),
}
LEVELS = {"every true error removed": "#555555", "cleanlab, forest": "#D55E00"}


def accuracies() -> dict[str, list[float]]:
    section = (DOCS / "benchmarks.md").read_text("utf-8").split("### Accuracy afterwards")[1]
    rows = re.findall(r"^\| ([^|]+) \|(.*)$", section.split("\n#")[0], re.MULTILINE)
    return {name: list(map(float, re.findall(r"0\.\d+", cells))) for name, cells in rows}


def draw_checking() -> None:
    found, figure = accuracies(), Figure(figsize=(7.2, 3.4), layout="constrained")
    ax = figure.add_subplot()
    for name, (start, colour) in LINES.items():
        ax.plot(CHECKED, found[start] + found[name], "o-", color=colour, label=name, clip_on=False)
    for name, colour in LEVELS.items():
        ax.axhline(found[name][0], color=colour, linestyle="--", linewidth=1, label=name)
    ax.set(xlabel="Rows checked", ylabel="Balanced accuracy", xticks=CHECKED, xlim=(0, 200))
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, fontsize=8)
    figure.savefig(DOCS / "checking.png", dpi=110)


def draw_report() -> None:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        words = ["report", DOCS.parent / "examples/wine.csv", "-t", "cultivar", "--model", "tree"]
        subprocess.run([sys.executable, "-m", "hostile_filter", *words], cwd=folder, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 620})
        page.goto(Path(folder, "report.html").as_uri())
        page.screenshot(path=DOCS / "report.png")


def draw_review(n_answers: int = 21) -> None:
    """Confirm the labels that the example table has right, and correct the others."""
    from sklearn.datasets import load_wine

    truth = load_wine().target
    with tempfile.TemporaryDirectory() as folder:
        words = ["review", str(DOCS.parent / "examples/wine.csv"), "-t", "cultivar", "-o", "r.csv"]
        child = pexpect.spawn(
            sys.executable, ["-m", "hostile_filter", *words], cwd=folder, encoding="utf-8",
            dimensions=(19, 84), timeout=120,
        )  # fmt: skip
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
    draw_checking()
    draw_review()
    draw_report()
