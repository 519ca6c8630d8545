"""Compressed files, known by their extension."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from hostile_filter._messages import DataError, quoted
from hostile_filter._saving import Content, blocks_of

MAX_FILE_BYTES = 4 * 2**30
_STREAMS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
PACKINGS = (*_STREAMS, ".zip")
_Content = TypeVar("_Content", bound=Content)


def packing(path: str) -> str:
    suffix = Path(path).suffix.lower()
    return suffix if suffix in PACKINGS else ""


def inner_name(path: str) -> str:
    return path[: len(path) - len(packing(path))]


def unpacked(path: str) -> tuple[bytes, str]:
    """Return a file's bytes, and the name that tells their format."""
    _check_size(Path(path).stat().st_size, path)
    if not packing(path):
        return Path(path).read_bytes(), path
    with Path(path).open("rb") as file:
        try:
            if packing(path) != ".zip":
                return _limited(_STREAMS[packing(path)].open(file), path), inner_name(path)
            archive = zipfile.ZipFile(file)
            member = _only_member(archive, path)
            return _limited(archive.open(member), path), member
        except (
            OSError,
            EOFError,
            RuntimeError,
            zlib.error,
            lzma.LZMAError,
            zipfile.BadZipFile,
        ) as error:
            raise DataError(f"Cannot unpack '{path}' ({error}). Fetch it again.") from None


def packed(content: _Content, path: str) -> _Content | bytes:
    """The same bytes always pack alike: no time of day goes in."""
    if not packing(path):
        return content
    data = b"".join(blocks_of(content))
    if packing(path) == ".zip":
        buffer, member = io.BytesIO(), zipfile.ZipInfo(Path(inner_name(path)).name)
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()
    if packing(path) == ".gz":
        return gzip.compress(data, 6, mtime=0)
    return bytes(_STREAMS[packing(path)].compress(data))


def _only_member(archive: zipfile.ZipFile, path: str) -> str:
    files = (member.filename for member in archive.infolist() if not member.is_dir())
    names = [name for name in files if not Path(name).name.startswith(".")]
    if len(names) != 1:
        raise DataError(
            f"'{path}' must hold one file, but holds {quoted(names) or 'none'}. Unpack it."
        )
    return names[0]


def _limited(stream: IO[bytes], path: str) -> bytes:
    buffer = io.BytesIO()
    for block in iter(partial(stream.read, 2**24), b""):
        buffer.write(block)
        _check_size(buffer.tell(), path)
    return buffer.getvalue()


def _check_size(n_bytes: int, path: str) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise DataError(
            f"'{path}' is past the limit of {MAX_FILE_BYTES // 2**30} GiB for one file. "
            "Split it into a folder of Parquet files and use --scheduler."
        )
