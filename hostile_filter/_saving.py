"""Write beside the destination, then rename, so that a failure destroys nothing."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from hostile_filter._messages import DataError


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse a destination that cannot work or would overwrite an input, before any work."""
    taken = {Path(path).resolve(): "an input" for path in inputs if path and path != "-"}
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken:
            raise DataError(f"'{output}' is also {taken[path]}. Give the output another name.")
        taken[path] = "another output"
        if output != "-" and path.is_dir():
            raise DataError(f"'{output}' is a folder that exists. Give the output another name.")
        if output != "-" and not path.parent.is_dir():
            raise DataError(f"Cannot write '{output}': its folder does not exist. Create it first.")
        if output != "-" and (Path(output).is_file() or not Path(output).exists()):
            _try_writing(output, path)


def _try_writing(output: str, path: Path) -> None:
    try:
        trial = beside(path)
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise DataError(
            f"Cannot write '{output}': {error.strerror}. Choose another place."
        ) from None


def beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")


def save(files: Mapping[str, bytes]) -> None:
    """Write all the files, and only then put any of them in place."""
    staged: dict[Path, Path] = {}
    try:
        for name, data in files.items():
            path = Path(name)
            if name == "-":
                _write_all(data)
            elif path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
                path.write_bytes(data)
            else:
                path = path.resolve()
                staged[path] = beside(path)
                with staged[path].open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                if path.exists():
                    shutil.copymode(path, staged[path])
        for path, part in staged.items():
            part.replace(path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write '{name}': {error.strerror}. Nothing was replaced.") from None
    finally:
        for part in staged.values():
            part.unlink(missing_ok=True)


def _write_all(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
