"""The JSON file that marks a folder as a saved fit, and says which of its files belong to the fit."""

import json
import re
from pathlib import Path
from typing import Any

from dentspec.errors import DentspecError

FORMAT = 2
MANIFEST = "dentspec-fit.json"
SUMMARY, DRAWS, SPEC, CODE, DESCRIPTION = "summary.csv", "posterior.nc", "model.dspec", "model.jags", "description.txt"
DATA, JOINT, REPORT = "fitted-data.zip", "joint-draws.npz", "report.html"
FIXED_FILES = (SUMMARY, DRAWS, SPEC, CODE, DESCRIPTION, DATA, JOINT, REPORT)
UNITS, TABLES = "units", "tables"

_TABLE_FILE = re.compile(rf"({UNITS}|{TABLES})/[\w-]+\.csv")


def render_manifest(fields: dict[str, Any]) -> bytes:
    return (json.dumps({"format": FORMAT} | fields, indent=1, ensure_ascii=False) + "\n").encode()


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise DentspecError(
                f"the fit in {folder} has format {fields['format']}, and this dentspec knows only those up to {FORMAT}",
                hint="upgrade dentspec",
            )
        # These files may be replaced or deleted, so none may lie elsewhere.
        if not all(name in FIXED_FILES or _TABLE_FILE.fullmatch(name) for name in fields["files"]):
            raise ValueError("it lists files that no fit has")
    except (FileNotFoundError, NotADirectoryError) as error:
        raise DentspecError(
            f"there is no saved fit in {folder}: {MANIFEST} is missing", hint="give the folder that `fit --out` wrote"
        ) from error
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(folder, MANIFEST, error) from error
    return fields


def damaged(folder: Path, file: str, error: Exception) -> DentspecError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else getattr(error, "strerror", None) or error
    return DentspecError(
        f"the fit in {folder} is damaged: cannot read {file}: {cause}",
        hint="restore it from a copy, or fit again into another folder",
    )
