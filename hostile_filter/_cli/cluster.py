"""`clean` and `score` for Parquet folders, on a Dask scheduler."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from hostile_filter import distributed
from hostile_filter._audit.explanations import AMBIGUOUS, MISLABELLED
from hostile_filter._audit.summaries import plain
from hostile_filter._cli.invocation import Invocation, Record
from hostile_filter._decision.plan import Policy
from hostile_filter._files.cleaning import WEIGHT_COLUMN, refuse_second_weights
from hostile_filter._messages import DataError, DataWarning, quoted, require
from hostile_filter._runtime import report
from hostile_filter._saving import beside
from hostile_filter._tables.table import find_column


@dataclass(frozen=True)
class _Scored:
    frame: Any
    scores: Any
    target: str
    # By class: rows, flagged, ambiguous, and the summed error probability.
    classes: pd.DataFrame
    lengths: list[int]

    @property
    def noise_rate(self) -> float:
        return float(self.classes["errors"].sum() / self.classes["rows"].sum())

    def each(self, function: Any, *arguments: Any) -> list[Any]:
        """Delay `function(rows, scores, ...)` for each partition."""
        return _each(self.frame, self.scores, function, *arguments)


def clean_on_cluster(
    run: Invocation, address: str, output: str, removed: str | None, action: str
) -> Record:
    folders = {Path(path): keep for path, keep in ((output, True), (removed, False)) if path}
    for folder in folders:
        if str(folder) == "-" or folder.exists():
            raise DataError(f"With --scheduler the output is a new folder, and '{folder}' is not.")
    with _scored(run, address) as scored:
        dd, pa = require("dask.dataframe", "dask"), require("pyarrow", "dask")
        classes, schema = (
            scored.classes,
            require("pyarrow.parquet", "dask").ParquetDataset(run.data).schema,
        )
        floors = classes["rows"].clip(upper=Policy().min_class_size)
        spared = classes.index[classes["rows"] - classes["flagged"] < floors].tolist()
        if spared:
            run.notices.append(f"Left class {quoted(spared)} alone: too few rows would remain.")
            classes.loc[spared, "flagged"] = 0
        if action == "reweight":
            refuse_second_weights(list(scored.frame.columns))
            schema = schema.append(pa.field(WEIGHT_COLUMN, pa.float64()))
        report("Writing")
        staged = {folder: beside(folder.resolve()) for folder in folders}
        try:
            for folder, keep in folders.items():
                how = (scored.target, spared, action, keep)
                meta = _cleaned(scored.frame._meta, scored.scores._meta, *how)
                rows = dd.from_delayed(scored.each(_cleaned, *how), meta, verify_meta=False)
                types = {field.name: field.type for field in schema if field.name in meta}
                rows.to_parquet(
                    staged[folder], schema=types, write_index=meta.index.name is not None
                )
            for folder, part in staged.items():
                part.rename(folder)
        finally:
            for part in staged.values():
                shutil.rmtree(part, ignore_errors=True)
    n_rows, flagged = sum(scored.lengths), int(classes["flagged"].sum())
    n_removed = flagged if action == "remove" else 0
    return {
        "action": action,
        "rows": n_rows,
        "kept": n_rows - n_removed,
        "removed": n_removed,
        "flagged": flagged,
        "relabelled": 0,
        "unlabelled": n_rows - int(classes["rows"].sum()),
        "classes": [
            {"class": plain(label), "rows": int(row["rows"]), "flagged": int(row["flagged"])}
            for label, row in classes.iterrows()
        ],
        "delta": 0.5,
        "noise_rate": scored.noise_rate,
        "output": output,
    }


def score_on_cluster(run: Invocation, address: str, top: int) -> Record:
    with _scored(run, address) as scored:
        tops = require("dask", "dask").compute(*scored.each(_likeliest, scored.target, top))
    starts = np.cumsum([1, *scored.lengths])
    best = pd.concat(
        [part.set_axis(part.index + start) for part, start in zip(tops, starts, strict=False)]
    )
    suspects = [
        {
            "row": int(row.Index),
            "label": plain(row.label),
            "suggestion": plain(row.suggested_label),
            "error_probability": row.error_probability,
            "hostility": row.hostility,
            "kind": MISLABELLED if row.error_probability >= 0.5 else AMBIGUOUS,
            "reason": f"Rows like it are {1 - row.hostility:.0%} '{row.label}'",
        }
        for row in best.nlargest(top, "error_probability").itertuples()
    ]
    return {
        "rows": sum(scored.lengths),
        "mislabelled": int(scored.classes["flagged"].sum()),
        "ambiguous": int(scored.classes["ambiguous"].sum()),
        "noise_rate": scored.noise_rate,
        "suspects": suspects,
        "conflicts": [],
        "output": None,
    }


@contextmanager
def _scored(run: Invocation, address: str) -> Iterator[_Scored]:
    if run.method != "ensemble":
        raise click.UsageError("--scheduler works with --method ensemble only.")
    dask, dd = require("dask", "dask"), require("dask.dataframe", "dask")
    try:
        frame = dd.read_parquet(str(Path(run.data).resolve()))
        target = str(find_column(run.target, frame.columns))
    except DataError:
        raise
    except (ValueError, OSError) as error:
        raise DataError(f"--scheduler needs Parquet, and '{run.data}' is not ({error}).") from None
    try:
        client = require("distributed", "dask").Client(address, timeout=15)
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler answers at '{address}' ({error}). Start one.") from None
    with client, run.terminal.progress():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            scores = distributed.score(
                frame, target, ignore=run.ignore + run.id, categorical=run.categorical,
                numeric=run.numeric, sigma=run.sigma, random_state=run.seed,
            ).persist()  # fmt: skip
        run.notices += [str(each.message) for each in caught if each.category is DataWarning]
        report("Scoring on the cluster")
        lengths, counts = zip(*dask.compute(*_each(frame, scores, _counts, target)), strict=True)
        yield _Scored(
            frame, scores, target, pd.concat(counts).groupby(level=0).sum(), list(lengths)
        )


def _each(frame: Any, scores: Any, function: Any, *arguments: Any) -> list[Any]:
    pairs = zip(
        frame.to_delayed(optimize_graph=False), scores.to_delayed(optimize_graph=False), strict=True
    )
    return [require("dask", "dask").delayed(function)(*pair, *arguments) for pair in pairs]


def _counts(rows: pd.DataFrame, scores: pd.DataFrame, target: str) -> tuple[int, pd.DataFrame]:
    error = scores["error_probability"].to_numpy()
    hostile = scores["hostility"].to_numpy() >= 0.5
    marks = {
        "rows": 1,
        "flagged": error >= 0.5,
        "ambiguous": hostile & (error > 0) & (error < 0.5),
        "errors": error,
    }
    return len(rows), pd.DataFrame(marks).groupby(rows[target].to_numpy(object)).sum()


def _likeliest(rows: pd.DataFrame, scores: pd.DataFrame, target: str, top: int) -> pd.DataFrame:
    both = scores.reset_index(drop=True).assign(label=rows[target].to_numpy(object))
    suspect = (both["error_probability"] >= 0.5) | (both["hostility"] >= 0.5)
    return both[suspect & (both["error_probability"] > 0)].nlargest(top, "error_probability")


def _cleaned(
    rows: pd.DataFrame,
    scores: pd.DataFrame,
    target: str,
    spared: list[Any],
    action: str,
    keep: bool,
) -> pd.DataFrame:
    error = np.where(rows[target].isin(spared), 0, scores["error_probability"].fillna(0))
    if action == "reweight":
        return rows.assign(**{WEIGHT_COLUMN: 1 - error})
    return rows[(error < 0.5) == keep]
