"""Where results may be written. A file that dentspec did not write is never replaced as part of a fit."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from dentspec.errors import DentspecError, listing
from dentspec.results.atomic import check_writable, replace_files, writing
from dentspec.results.manifest import FIXED_FILES, MANIFEST, TABLES, UNITS, read_manifest

type Folder = str | os.PathLike[str]


def check_destination(folder: Folder, overwrite: bool) -> None:
    """Find out before sampling whether a fit could be saved here."""
    earlier_files(Path(folder), overwrite)
    check_writable(Path(folder))
    for inner in (Path(folder, UNITS), Path(folder, TABLES)):
        if os.path.lexists(inner):
            check_writable(inner)


def earlier_files(folder: Path, overwrite: bool) -> list[str]:
    """The files of the earlier fit that a new one will replace, its manifest first."""
    earlier = []
    if os.path.lexists(folder / MANIFEST):
        if not overwrite:
            raise DentspecError(
                f"{folder} already holds a fit",
                hint="choose another folder, or replace it with --overwrite (overwrite=True in Python)",
            )
        earlier = _present(folder, dict.fromkeys([MANIFEST, *read_manifest(folder)["files"]]))
    if foreign := [name for name in _present(folder, FIXED_FILES) if name not in earlier]:
        raise DentspecError(
            f"saving the fit would replace {listing(foreign)} in {folder}, which no earlier fit wrote",
            hint="choose another folder, such as a new one inside it",
        )
    return earlier


def write_files(folder: Folder, files: Mapping[str, str], overwrite: bool) -> None:
    """Write all of `files`, named by relative paths, or none of them."""
    present = _present(Path(folder), files)
    if present and not overwrite:
        raise DentspecError(
            f"{folder} already holds {listing(present)}", hint="choose another folder, or pass --overwrite"
        )
    replace_files(Path(folder), {name: text.encode() for name, text in files.items()}, present)


def _present(folder: Path, names: Iterable[str]) -> list[str]:
    present = [name for name in names if os.path.lexists(folder / name)]
    with writing(folder):
        if folders := [name for name in present if (folder / name).is_dir()]:
            raise DentspecError(
                f"{folder / folders[0]} is a folder, where a file must go", hint="choose another folder"
            )
    return present
