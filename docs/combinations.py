"""Find out which options work together, by running `clean` with each on small tables."""

import tempfile
from contextlib import chdir
from inspect import signature

import numpy as np
import pandas as pd
from click.testing import CliRunner

from hostile_filter import HostilityFilter, HostilityWeightedClassifier, score_labels
from hostile_filter._cli.main import main

INTRODUCTION = """# Which options combine

Each row is an option of `clean`. The five columns from classes to votes say whether it is accepted
for that kind of target. The last two say whether it is accepted together with `--reference` or
`--method paper`, for a target of classes. A combination marked no stops with an error. Two are
accepted but ignored, with a notice: `--group` with `--method paper`, and `--judged` where items
have several votes.

In Python, the options belong to
`HostilityFilter`, its `fit`, `HostilityWeightedClassifier` or `score_labels`.
[Dask](pipelines.md#beyond-one-machine) has limits of its own.

"""
# Each setting's target column, and its own options.
SETTINGS = {
    "classes": ("kind", ""),
    "grades": ("grade", "--target-type ordered"),
    "numbers": ("amount", "--target-type continuous"),
    "tags": ("tags", "--tag-separator #"),
    "votes": ("kind", "--item item"),
    "`--reference`": ("kind", "--reference in.csv"),
    "`--method paper`": ("kind", "--method paper"),
}
# Each option, and its name in Python.
OPTIONS = {
    "--action relabel": "action",
    "--action reweight": "action",
    "--action soften": "soft",
    "--threshold 0.4": "threshold",
    "--remove 3": "n_remove",
    "--delta minority": "delta",
    "--judged": "judged",
    "--group extra": "groups",
    "--verified-column extra": "verified",
    "--proba extra": "pred_proba",
    "--annotator extra": "annotators",
    "--time extra": "time",
    "--reference in.csv": "reference",
    "--method paper": "method",
}


def table(target: str, option: str, has_items: bool) -> pd.DataFrame:
    rows = np.arange(60)
    item = rows // 2 if has_items else rows
    grade, x = item % 3, np.random.default_rng(0).random(60)[item]
    tags = np.array(["a", "b", "a#b"])[grade]
    targets = {"kind": grade, "grade": grade, "amount": grade + x, "tags": tags}
    extra = {
        "--group": {"extra": item // 2},
        "--verified-column": {"extra": pd.Series(targets[target][:6])},
        "--proba": {f"extra{each}": 0.2 + 0.4 * (grade == each) for each in range(3)},
        "--annotator": {"extra": rows % 2},
        "--time": {"extra": rows},
    }.get(option.split()[0], {})
    columns = {"x": grade + x / 2, "y": targets[target]} | ({"item": item} if has_items else {})
    return pd.DataFrame(columns | extra, index=rows)


def is_taken(option: str, target: str, setting: str) -> bool:
    table(target, option, "--item" in setting).to_csv("in.csv", index=False)
    words = f"clean in.csv -t y -o out.csv {setting} {option}".split()
    return CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 0


def page() -> str:
    takers = HostilityFilter, HostilityWeightedClassifier, HostilityFilter.fit, score_labels
    assert set(OPTIONS.values()) <= {name for each in takers for name in signature(each).parameters}
    rows = [["Option", "In Python", *SETTINGS], ["---"] * (len(SETTINGS) + 2)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for option, name in OPTIONS.items():
            flag, _, value = option.partition(" ")
            shown = option if value.isalpha() and value != "extra" else flag
            cells = ["yes" if is_taken(option, *each) else "no" for each in SETTINGS.values()]
            rows.append([f"`{shown}`", f"`{name}`", *cells])
    return INTRODUCTION + "".join(f"| {' | '.join(row)} |\n" for row in rows)
