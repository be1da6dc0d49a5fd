"""Whether `fit` starts afresh in a folder, or goes on with the unfinished fit there."""

from pathlib import Path

from dentspec.engines.checkpoint import Checkpoint
from dentspec.errors import DentspecError
from dentspec.results.folder import check_destination
from dentspec.results.manifest import MANIFEST, read_manifest

CHECKPOINT = "unfinished-fit.npz"


def make_way(folder: Path, overwrite: bool, resume: bool) -> bool:
    """Check the folder before sampling, and say whether the results may replace the fit in it."""
    file, has_fit = folder / CHECKPOINT, (folder / MANIFEST).exists()
    if file.exists() and not (resume or overwrite):
        hint = "go on with it with --resume, or start afresh with --overwrite"
        raise DentspecError(f"{folder} already holds a fit, which is unfinished", hint=hint)
    if resume and has_fit and not overwrite:
        if not file.exists():
            raise DentspecError(f"the fit in {folder} has nothing to resume", hint="--overwrite fits it afresh")
        overwrite = read_manifest(folder)["seed"] == Checkpoint(file, True, print).seed
    check_destination(folder, overwrite)
    return overwrite
