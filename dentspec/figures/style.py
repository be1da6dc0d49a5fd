"""What all figures share: colours that are safe for colour-blind readers, labels that stay text, and saving."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from math import floor, inf, log10
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from dentspec.errors import DentspecError, DentspecWarning
from dentspec.results.atomic import replace_files, writing

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, PALE, GREY = COLOURS[0], COLOURS[1], "#B9D8EA", "0.45"
SEQUENTIAL, DIVERGING = "Blues", "RdBu_r"  # ColorBrewer's, which it lists as safe
WIDTH = 7.0  # inches: two columns of a journal
FORMATS = ("png", "pdf", "svg", "tiff")

_DPI = 300
_FOR_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Hiragino Sans", "Arial Unicode MS")
_NO_GLYPH = r"Glyph \d+ .*missing from|Matplotlib currently does not support"
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or it is searched for at every layout
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.07,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "dentspec",
}

type Picture = tuple[Figure, str]  # with its caption


@cache
def _families() -> list[str]:
    """Matplotlib logs a warning, at every use, for a family that is not installed."""
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _FOR_OTHER_SCRIPTS if name in installed), "sans-serif"]


@contextmanager
def style() -> Iterator[None]:
    """Draw inside this, so that a label with dollar signs stays text."""
    with mpl.rc_context(_SETTINGS | {"font.family": _families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _NO_GLYPH)
        yield


class Sheet(Figure):
    """Matplotlib makes ticks as it renders, so this keeps its style wherever it is shown or saved."""

    def draw(self, renderer: RendererBase) -> None:
        with style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png", dpi=110)
        return picture.getvalue()


def sheet(height: float, width: float = WIDTH) -> Figure:
    return Sheet(figsize=(width, height), layout="constrained", facecolor="white")


def stamp(figure: Figure, text: str) -> None:
    """A line in the top corner, in room of its own."""
    figure.set_figheight(figure.get_figheight() + 0.2)
    figure.suptitle(text, x=0.99, ha="right", size=7, color=GREY)


def grid(count: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    """`count` panels of this height, at most `across` in a row."""
    rows = -(-count // across)
    across = -(-count // rows)
    figure = sheet(rows * height + 0.3, WIDTH if across > 1 else 0.6 * WIDTH)
    places = figure.add_gridspec(rows, across)
    return figure, [figure.add_subplot(places[divmod(number, across)]) for number in range(count)]


def short(text: object, most: int = 44) -> str:
    """A user's label on one line, with no character that an SVG file cannot hold."""
    line = "".join(character if character.isprintable() else " " for character in str(text))
    return line if len(line) <= most else f"{line[: most // 2]}…{line[len(line) - (most - 1) // 2 :]}"


def numbers(*values: float) -> list[str]:
    """Related numbers, to as many decimals as tell the highest from the lowest. Only 0 is written as 0.

    A wide interval does not round its small numbers: a ratio of 1.4 is no ratio of 1.
    """
    gap = max(values) - min(values)
    shared = -floor(log10(gap / 2)) if 0 < gap < inf else 2
    return [
        _number(value, max(shared, 2 if gap < 20 or abs(value) < 10 else int(abs(value) < 100))) for value in values
    ]


def _number(value: float, decimals: int) -> str:
    if decimals > 6 or not abs(value) < 1e6:
        text = f"{value:.3g}"
    else:
        text = f"{value:,.{decimals}f}"
        text = f"{value:.1g}" if value and not text.strip("-0.") else text
    return re.sub("^-", "\N{MINUS SIGN}", text)


def ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=3)


def format_of(file: Path) -> str:
    kind = file.suffix.lower().lstrip(".")
    if kind not in (*FORMATS, "tif"):
        raise DentspecError(f"cannot draw to {file}", hint=f"end its name in .{', .'.join(FORMATS)}")
    return kind


def check_target(file: Path, overwrite: bool) -> None:
    format_of(file)
    with writing(file.parent):
        if file.is_dir():
            raise DentspecError(f"{file} is a folder, where a file must go", hint="choose another name")
    if os.path.lexists(file) and not overwrite:
        hint = "choose another name, or replace it with --overwrite (overwrite=True in Python)"
        raise DentspecError(f"{file} exists already", hint=hint)


def render(figure: Figure, file: Path, warn: Callable[[str], None] | None = None) -> bytes:
    kind, picture = format_of(file), io.BytesIO()
    options: dict[str, Any] = {"pil_kwargs": {"compression": "tiff_lzw"}} if kind.startswith("tif") else {}
    figure.savefig(picture, format=kind, dpi=_DPI, **options)
    if kind != "svg" and (missing := _undrawable(figure)):
        message = f"{file.name}: no font here has {short(missing, 12)}; install Noto Sans CJK, or write .svg"
        (warn or partial(warnings.warn, category=DentspecWarning))(message)
    return picture.getvalue()


def _undrawable(figure: Figure) -> str:
    used = {character for text in figure.findobj(Text) for character in text.get_text() if character > "~"}
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in _families()[:-1]]
    return "".join(sorted(c for c in used if not any(font.get_char_index(ord(c)) for font in fonts)))


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    replace_files(folder, files, [name for name in files if (folder / name).is_file()])


def save(figure: Figure, file: Path) -> None:
    write(file.parent, {file.name: render(figure, file)})
