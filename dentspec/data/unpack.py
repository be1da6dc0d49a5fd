"""A file's bytes, unpacked, and never more of them than the limit."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Container
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from dentspec.data.header import HEAD_ROWS
from dentspec.errors import DentspecError, listing
from dentspec.limits import MAX_ROWS, MAX_UNPACKED_BYTES

_SUFFIXES = (".gz", ".bz2", ".xz")
_CHUNK = 1 << 20
_HELD_UNMEASURED = 1 << 26


def unpack(path: Path, binary: Container[str]) -> tuple[bytes, str]:
    """The content, and the suffix that says its format. Any suffix but the `binary` ones means a row on each line."""
    check_bytes(path.stat().st_size, path.name)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(member := _only_member(archive, path.name)) as stream:
            suffix = PurePosixPath(member.filename).suffix.lower()
            return _limited(stream, path.name, suffix not in binary), suffix
    suffix = Path(path.stem).suffix.lower() if suffix in _SUFFIXES else suffix
    with path.open("rb") as file:
        return _limited(_opened(file), path.name, suffix not in binary), suffix


def _opened(file: io.BufferedReader) -> io.BufferedIOBase:
    # By signature, since R compresses its files without saying so in their names.
    signature = file.peek(10)
    if signature.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if signature.startswith(b"BZh") and signature[4:10] == b"1AY&SY":
        return bz2.BZ2File(file)
    return lzma.LZMAFile(file) if signature.startswith(b"\xfd7zXZ\0") else file


def _limited(stream: io.BufferedIOBase | IO[bytes], name: str, has_lines: bool) -> bytes:
    """A large file is measured before it is held."""
    content, size, ends = stream.read(_HELD_UNMEASURED), 0, dict.fromkeys((b"\n", b"\r") if has_lines else (), 0)
    for chunk in chain([content], iter(partial(stream.read, _CHUNK), b"")):
        check_bytes(size := size + len(chunk), name)
        for end in ends:
            ends[end] += chunk.count(end)
            if ends[end] > MAX_ROWS + HEAD_ROWS:
                raise DentspecError(f"{name} is over the limit of {MAX_ROWS:,} rows")
    if size == len(content):
        return content
    stream.seek(0)
    return stream.read()


def _only_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    # macOS adds hidden files of its own.
    members = [m for m in archive.infolist() if not m.is_dir() and PurePosixPath(m.filename).name[:1] != "."]
    if len(members) != 1:
        names = listing([member.filename for member in members]) or "nothing"
        raise DentspecError(f"{name} must hold one table, but holds {names}", hint="unpack it, and name one")
    check_bytes(members[0].file_size, name)
    return members[0]


def check_bytes(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        message = f"{name} is over the limit of {MAX_UNPACKED_BYTES:,} bytes, unpacked"
        raise DentspecError(message, hint="save only the columns that the model uses")
