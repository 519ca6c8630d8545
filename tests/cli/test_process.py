"""Signals and threads, which only a process of its own can show."""

import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import Mock

import pytest
from imblearn.pipeline import make_pipeline
from sklearn.naive_bayes import GaussianNB

from hostile_filter import F5Selector, HostilityFilter, HostilityWeightedClassifier

# The command, with one function replaced by a wait that would outlast any test.
STUCK = """
import os, time
import sklearn.tree
from hostile_filter._cli.main import run

def wait(*_, **__):
    print("waiting", flush=True)
    time.sleep(3600)

{} = wait
run()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize(
    ("stuck", "words", "sent", "status"),
    [
        (
            "sklearn.tree.DecisionTreeClassifier.fit",
            "evaluate --model tree --jobs 2",
            signal.SIGINT,
            1,
        ),
        ("os.fsync", "clean -o out.csv", signal.SIGTERM, 143),
    ],
)
def test_a_signal_stops_the_command_and_leaves_no_file(pets, stuck, words, sent, status):
    call = [sys.executable, "-c", STUCK.format(stuck), *words.split(), pets, "-t", "kind", "-q"]
    with subprocess.Popen(
        call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c
    ) as child:
        try:
            assert child.stdout.readline().startswith(b"waiting")
            child.send_signal(sent)
            assert b"Traceback" not in child.communicate(timeout=120)[1]
        finally:
            child.kill()
    assert child.returncode == status
    assert list(Path().iterdir()) == [pets]


def heed_ctrl_c():
    """A process that runs in the background inherits deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("command", ["score", "rank", "measure"])
def test_one_job_starts_no_thread(cli, pets, monkeypatch, command):
    pets.write_text(pets.read_text() + pets.read_text().split("\n", 1)[1] * 30)
    monkeypatch.setattr("hostile_filter._files.records.BLOCK_CELLS", 1)
    monkeypatch.setattr("hostile_filter._runtime.threads.MIN_CELLS_FOR_THREADS", 0)
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    assert cli.json(command, pets, "-t", "kind", "--jobs", "1")


def test_only_a_larger_table_is_shared_among_threads(blobs, monkeypatch):
    X, y = blobs
    monkeypatch.setattr(threading.Thread, "start", Mock(side_effect=InterruptedError))
    HostilityFilter(n_jobs=2).fit(X, y)
    with pytest.raises(InterruptedError):
        HostilityFilter(n_jobs=2).fit(X.repeat(15, axis=1), y)


def test_a_fitted_pipeline_predicts_without_numba(blobs, tmp_path):
    steps = HostilityFilter(), F5Selector(2), HostilityWeightedClassifier(GaussianNB())
    (tmp_path / "model").write_bytes(pickle.dumps((make_pipeline(*steps).fit(*blobs), blobs[0])))
    code = "import pickle, sys; model, X = pickle.load(open('model', 'rb')); model.predict(X); "
    code += "print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"False"


@pytest.mark.parametrize(("command", "offers"), [("score", True), ("rank", False)])
def test_running_out_of_memory_advises_the_commands_own_options(
    cli, pets, monkeypatch, command, offers
):
    monkeypatch.setattr("hostile_filter._files.formats.read", Mock(side_effect=MemoryError))
    message = cli.error(command, pets, "-t", "kind")
    assert "Out of memory" in message and ("--scheduler" in message) == offers
