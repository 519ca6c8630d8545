"""An output's temporary file is as private as the output, and never stays behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hostile_filter._messages import DataError
from hostile_filter._saving import save

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no modes or such signals")

SIGNALLED = """
import os, signal, sys
from hostile_filter._saving import save

number = signal.Signals[sys.argv[1]]
signal.signal(number, signal.Handlers[sys.argv[2]])
os.fsync = lambda _: signal.raise_signal(number)
save({"out.csv": b"new"})
"""


def mode_of(file):
    return (os.fstat(file) if isinstance(file, int) else Path(file).stat()).st_mode & 0o777


@pytest.fixture(autouse=True)
def usual_umask(cli):
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("mode", [0o600, 0o400, 0o640, 0o666, None])
def test_the_temporary_file_is_never_wider_than_the_output(monkeypatch, mode):
    if mode:
        Path("out.csv").touch()
        Path("out.csv").chmod(mode)
    seen = []
    monkeypatch.setattr(os, "fsync", lambda file: seen.append(mode_of(file)))
    save({"out.csv": b"new"})
    assert mode_of("out.csv") == (mode or 0o644) and not seen[0] & ~mode_of("out.csv")


def test_the_copy_of_a_private_review_is_private(cli, pets):
    cli("score", pets, "-t", "kind", "-o", "r.csv")
    pd.read_csv("r.csv").assign(decision="keep").to_csv("r.csv", index=False)
    Path("r.csv").chmod(0o600)
    cli("score", pets, "-t", "kind", "-o", "r.csv")
    assert mode_of("r.csv") == mode_of("r.1.csv") == 0o600


@pytest.mark.parametrize(
    ("name", "handler", "left"),
    [("SIGHUP", "SIG_DFL", b"old"), ("SIGTERM", "SIG_DFL", b"old"), ("SIGHUP", "SIG_IGN", b"new")],
)
def test_a_signal_leaves_no_temporary_file(name, handler, left):
    Path("out.csv").write_bytes(b"old")
    status = subprocess.run(
        [sys.executable, "-c", SIGNALLED, name, handler], check=False
    ).returncode
    assert status == (-signal.Signals[name] if handler == "SIG_DFL" else 0)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"out.csv": left}


def test_a_failure_among_the_blocks_leaves_the_old_file(tmp_path):
    def blocks():
        yield b"new"
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.csv").write_bytes(b"old")
    with pytest.raises(DataError, match="Nothing was replaced"):
        save({str(path): blocks()})
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
