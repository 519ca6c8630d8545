import gc
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings

from hostile_filter._cli.main import main

ROOT = Path(__file__).parents[1]
os.environ["MPLBACKEND"] = "Agg"
# The tests read workbooks back with another library than the product does.
pd.set_option("io.excel.xlsx.reader", "openpyxl")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    report_multiple_bugs=False,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries' objects live to the end, so searching them for garbage only costs time."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("HOSTILE_FILTER_DATA", ROOT / "../shared/data")).resolve()
    if not folder.is_dir():
        pytest.skip("the public data is absent; point HOSTILE_FILTER_DATA at it")
    return folder


@pytest.fixture
def flipped():
    """The positions whose labels are wrong in `blobs` and `mixed`."""
    return np.arange(7, 200, 25)


@pytest.fixture
def blobs(flipped):
    """Two classes that lie well apart."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(200) % 2)
    X = rng.normal(size=(200, 4)) + 4 * y[:, None]
    y[flipped] = 1 - y[flipped]
    return X, y


@pytest.fixture
def mixed(blobs, flipped):
    """The same rows as a raw table, with the target in `kind`."""
    X, y = blobs
    rng = np.random.default_rng(1)
    truth = y.copy()
    truth[flipped] = 1 - truth[flipped]
    return pd.DataFrame(
        {
            "id": np.arange(1, 201),
            "size": X[:, 0].round(2),
            "weight": np.where(rng.random(200) < 0.05, np.nan, X[:, 1].round(2)),
            "depth": (X[:, 2] * 1000).round(1),
            "town": np.where(rng.random(200) < 0.1 + 0.8 * truth, "Málaga", "Köln"),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta((X[:, 3] * 30).round(), "D"),
            "noise": rng.normal(size=200).round(2),
            "kind": np.array(["cat", "dog"])[y],
        }
    )


@pytest.fixture
def messy():
    """Three well-separated classes with 5% wrong labels, typed by people."""
    rng, n = np.random.default_rng(0), 6000
    truth = rng.integers(3, size=n)
    X = (rng.normal(size=(n, 3)) + 12 * np.eye(3)[truth]).round(3)
    given = np.where(rng.random(n) < 0.05, (truth + rng.integers(1, 3, n)) % 3, truth)
    frame = pd.DataFrame(
        {
            "id": np.arange(n),
            "size": X[:, 0],
            "weight": [f"{value} kg" for value in X[:, 1]],
            "depth": X[:, 2],
            "shop": pd.array(rng.integers(1, 4, n), "Int64"),
            "town": rng.choice(["Köln", "köln ", "Bonn"], n),
            "kind": np.array(["cat", "dog", "fox"], object)[given],
        }
    )
    frame.loc[10::50, "kind"] = frame["kind"].str.upper() + " "
    frame.loc[[5, 2500, 5999], "kind"] = [None, "", "n/a"]
    frame.loc[[20, 4000], "weight"], frame.loc[4100, "shop"] = "heavy", None
    first = np.flatnonzero(given == truth)[30]
    frame.iloc[[3000, 5000], 1:] = frame.iloc[[first, first], 1:].to_numpy()
    frame.loc[5000, "kind"] = "dog" if given[first] == 0 else "cat"
    return frame


class Command:
    """Runs the command in this process, and insists on the exit status and on no traceback."""

    def __call__(self, *words, status=0, input=None):
        result = CliRunner().invoke(main, list(map(str, words)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *words):
        return json.loads(self(*words, "--json").stdout)

    def error(self, *words, status=1):
        return self(*words, status=status).stderr


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def pets(mixed, cli):
    """`mixed` as a file in the working folder."""
    mixed.to_csv("pets.csv", index=False, lineterminator="\n")
    return Path("pets.csv")


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (program := next(found, None)):
        pytest.skip("no Chromium or Chrome on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
