"""Install the wheel, the sdist and the git repository elsewhere, and use each one read-only."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TABLE = ["wine.csv", "-t", "cultivar"]


def check(requirement: str, folder: Path) -> None:
    environment, work = folder / "environment", folder / "work"
    venv.create(environment, with_pip=True)
    work.mkdir()
    shutil.copy(ROOT / "examples/wine.csv", work)
    install = [environment / "bin/pip", "install", "--quiet"]
    # With a read-only home too, numba has nowhere to keep what it compiles.
    home = str(environment / "lib")
    variables = {"PATH": os.environ["PATH"], "HOME": home, "MPLCONFIGDIR": str(work)}
    # Root can write anywhere, so it gives up that power for the commands.
    without_override = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*words: str) -> subprocess.CompletedProcess[str]:
        call = [*without_override, environment / "bin/hostile-filter", *words, *TABLE]
        return subprocess.run(call, cwd=work, env=variables, capture_output=True, text=True)

    subprocess.run([*install, requirement], check=True)
    refusal = run("report")
    assert refusal.returncode == 1 and 'pip install ".[report]"' in refusal.stderr, refusal.stderr

    subprocess.run([*install, "jinja2", "matplotlib"], check=True)
    for path in filter(Path.is_dir, environment.rglob("*")):
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    for words in (["clean", "-o", "clean.csv"], ["review", "-o", "review.html"], ["report"]):
        result = run(*words)
        assert result.returncode == 0, result.stderr
    assert "function showRow" in (work / "review.html").read_text("utf-8")
    assert (work / "report.html").exists() and not list(environment.rglob("*.nbi"))
    print(f"ok: {requirement}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as built:
        subprocess.run([sys.executable, "-m", "build", "--outdir", built, ROOT], check=True)
        sources = [path.as_uri() for path in Path(built).iterdir()]
        for source in [*sources, f"git+{ROOT.as_uri()}"]:
            with tempfile.TemporaryDirectory() as scratch:
                check(source, Path(scratch))
