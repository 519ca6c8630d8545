"""Write beside the destination, then rename, so that a failure destroys nothing."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from hostile_filter._messages import DataError, quoted

CLOSE_IT = "If another program has it open, close it there."
# By default, these end Python without running any `finally`. Windows has no SIGHUP.
FATAL_SIGNALS = [number for number in signal.Signals if number.name in ("SIGHUP", "SIGTERM")]

# What a file is to hold. Blocks are made as they are written, so a large file is never held twice.
Content = bytes | Iterator[bytes]


def blocks_of(content: Content) -> Iterable[bytes]:
    return [content] if isinstance(content, bytes) else content


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Let the block clean up before a signal ends the process.

    A signal that the program handles or ignores, as under nohup, is left to it. Only the main
    thread can receive one.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second signal must not interrupt the cleaning up.
            raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [
        number for number in FATAL_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL
    ]
    try:
        for number in unhandled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse a destination that cannot work or would overwrite an input, before any work."""
    taken = {Path(path).resolve(): "an input" for path in inputs if path and path != "-"}
    folders = [path for path in taken if path.is_dir()]
    for output in filter(None, outputs):
        path = Path(output).resolve()
        for other in (other for other in taken if _are_one(path, other)):
            raise DataError(f"'{output}' is also {taken[other]}. Give the output another name.")
        taken[path] = "another output"
        if output == "-":
            continue
        if any(_are_one(folder, above) for folder in folders for above in path.parents):
            raise DataError(
                f"'{output}' lies inside the input folder, where the next run would read it. "
                "Put it outside."
            )
        if path.is_dir():
            raise DataError(f"'{output}' is a folder that exists. Give the output another name.")
        if not path.parent.is_dir():
            raise DataError(f"Cannot write '{output}': its folder does not exist. Create it first.")
        if Path(output).is_file() or not Path(output).exists():
            _try_writing(output, path)


def _are_one(path: Path, other: Path) -> bool:
    """On Windows and macOS, names that differ only in case are one file."""
    if path.exists() and other.exists():
        return path.samefile(other)
    return path == other or (str(path).lower() == str(other).lower() and _ignores_case(path.parent))


def _ignores_case(folder: Path) -> bool:
    with suppress(OSError), NamedTemporaryFile(dir=folder, prefix=".case") as probe:
        return (folder / Path(probe.name).name.upper()).exists()
    return False


@unwinding_on_signals()
def _try_writing(output: str, path: Path) -> None:
    probe = beside(path)
    try:
        probe.touch(mode=0o600)
    except OSError as error:
        raise DataError(
            f"Cannot write '{output}': {error.strerror}. Choose another place."
        ) from None
    finally:
        with suppress(OSError):
            probe.unlink()
    if os.access(path, os.W_OK):
        try:  # Windows lets nobody else write a file that a spreadsheet has open.
            path.open("r+b").close()
        except PermissionError:
            raise DataError(f"Cannot write '{output}'. {CLOSE_IT}") from None


def beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")


@unwinding_on_signals()
def save(files: Mapping[str, Content], like: Path | None = None) -> None:
    """Write all the files, and only then put any of them in place.

    Each gets the permissions of the file that it replaces, or those of `like`.
    """
    staged: dict[Path, Path] = {}
    try:
        for name, content in files.items():
            path, blocks = Path(name), blocks_of(content)
            if name == "-":
                sys.stdout.buffer.writelines(blocks)
                sys.stdout.buffer.flush()
            elif path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
                with path.open("wb") as stream:
                    stream.writelines(blocks)
            else:
                path = path.resolve()
                staged[path] = beside(path)
                _write_new(staged[path], blocks, like or path)
        _put_in_place(staged)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write '{name}': {error.strerror}. Nothing was replaced.") from None
    finally:
        for part in staged.values():
            part.unlink(missing_ok=True)


def _write_new(path: Path, blocks: Iterable[bytes], like: Path) -> None:
    """Until it has the permissions of `like`, if that exists, the file is its owner's alone."""
    old = like.stat() if like.exists() else None
    mode = old.st_mode & 0o600 if old else 0o666
    with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
        file.writelines(blocks)
        file.flush()
        os.fsync(file.fileno())
    if old:
        if hasattr(os, "chown"):
            with suppress(OSError):  # Only a member may give a file to a group.
                os.chown(path, -1, old.st_gid)
        shutil.copymode(like, path)


def _put_in_place(staged: Mapping[Path, Path]) -> None:
    done: list[str] = []
    for path, part in staged.items():
        try:
            part.replace(path)
        except OSError as error:
            others = f"Only {quoted(done)} was written." if done else "Nothing was replaced."
            raise DataError(
                f"Cannot write '{path.name}': {error.strerror}. {CLOSE_IT} {others}"
            ) from None
        done.append(path.name)
