"""A file's bytes, unpacked, and never more of them than the limit."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path, PurePosixPath

from dentspec.errors import DentspecError, listing
from dentspec.limits import MAX_UNPACKED_BYTES

_SUFFIXES = (".gz", ".bz2", ".xz")
_CHUNK = 1 << 20
_HELD_UNMEASURED = 1 << 26


def unpack(path: Path) -> tuple[bytes, str]:
    """The content, and the suffix that says its format."""
    check_bytes(path.stat().st_size, path.name)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _only_member(path)
    with path.open("rb") as file:
        content = _limited(_opened(file), path.name)
    return content, Path(path.stem).suffix.lower() if suffix in _SUFFIXES else suffix


def _opened(file: io.BufferedReader) -> io.BufferedIOBase:
    # By signature, since R compresses its files without saying so in their names.
    signature = file.peek(10)
    if signature.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if signature.startswith(b"BZh") and signature[4:10] == b"1AY&SY":
        return bz2.BZ2File(file)
    return lzma.LZMAFile(file) if signature.startswith(b"\xfd7zXZ\0") else file


def _limited(stream: io.BufferedIOBase, name: str) -> bytes:
    """A large file is measured before it is held."""
    content = stream.read(_HELD_UNMEASURED)
    check_bytes(size := len(content), name)
    while chunk := stream.read(_CHUNK):
        check_bytes(size := size + len(chunk), name)
    if size == len(content):
        return content
    stream.seek(0)
    return stream.read()


def _only_member(path: Path) -> tuple[bytes, str]:
    with zipfile.ZipFile(path) as archive:
        # macOS adds hidden files of its own.
        members = [m for m in archive.infolist() if not m.is_dir() and PurePosixPath(m.filename).name[:1] != "."]
        if len(members) != 1:
            names = listing([member.filename for member in members]) or "nothing"
            raise DentspecError(f"{path.name} must hold one table, but holds {names}", hint="unpack it, and name one")
        check_bytes(members[0].file_size, path.name)
        return archive.read(members[0]), PurePosixPath(members[0].filename).suffix.lower()


def check_bytes(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        message = f"{name} is over the limit of {MAX_UNPACKED_BYTES:,} bytes, unpacked"
        raise DentspecError(message, hint="save only the columns that the model uses")
