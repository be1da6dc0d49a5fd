"""Putting a report on disk."""

import os
from collections.abc import Callable
from pathlib import Path

from dentspec.errors import DentspecError
from dentspec.results.atomic import replace_files
from dentspec.results.claim import claimed
from dentspec.results.folder import write_files
from dentspec.results.manifest import MANIFEST, REPORT, read_manifest, render_manifest


def write_report(file: Path, make: Callable[[], str], overwrite: bool) -> None:
    """Refuses before the work of `make`. In a fit's folder, `report.html` becomes one of the fit's files."""
    if file.suffix.lower() not in (".html", ".htm"):
        raise DentspecError(f"cannot write the report to {file}", hint="end its name in .html")
    if os.path.lexists(file) and not overwrite:
        hint = "choose another name, or replace it with --overwrite (overwrite=True in Python)"
        raise DentspecError(f"{file} exists already", hint=hint)
    folder = file.parent
    if file.name != REPORT or not (folder / MANIFEST).is_file() or file.is_dir():
        write_files(folder, {file.name: make()}, overwrite)
        return
    with claimed(folder):
        manifest, files = read_manifest(folder), {REPORT: make().encode()}
        if REPORT not in manifest["files"]:
            files[MANIFEST] = render_manifest(manifest | {"files": [*manifest["files"], REPORT]})
        replace_files(folder, files, [name for name in files if os.path.lexists(folder / name)])
