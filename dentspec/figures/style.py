"""What all figures share: colours that are safe for colour-blind readers, and saving."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from dentspec.errors import DentspecError
from dentspec.results.atomic import replace_files

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_FORMATS = ("png", "pdf", "svg")


@contextmanager
def style() -> Iterator[None]:
    """Draw inside this, so that a label with dollar signs stays text."""
    with mpl.rc_context({"text.parse_math": False, "font.size": 9}):
        yield


def save(figure: Figure, file: Path) -> None:
    kind = file.suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise DentspecError(f"cannot draw to {file}", hint=f"end its name in .{', .'.join(_FORMATS)}")
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=150)
    replace_files(file.parent, {file.name: picture.getvalue()}, [file.name] if file.is_file() else [])
