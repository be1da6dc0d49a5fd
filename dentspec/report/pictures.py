"""The figures as images inside the page."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup
from matplotlib.text import Text

from dentspec.errors import DentspecError
from dentspec.figures.catalogue import applicable, draw
from dentspec.report.privacy import Privacy
from dentspec.results.record import Record

_DPI, _CSS_DPI = 170, 110
# Other kinds go with the further results.
_SECTIONS = {
    "forest": "effects",
    "inclusion": "effects",
    "estimates": "others",
    "correlation": "variances",
    "diagram": "model",
    "prior": "priors",
    "prevalence": "data",
    **dict.fromkeys(("predictive", "residuals", "mouth_residuals", "trace"), "diagnostics"),
}


@dataclass(frozen=True)
class Picture:
    section: str
    title: str
    caption: str
    source: Markup | None = None  # None if it cannot be shown, and the caption says why
    width: int = 0


def pictures(fit: Record, privacy: Privacy) -> Iterator[Picture]:
    for kind in applicable(fit):
        section, png = _SECTIONS.get(kind, "further"), io.BytesIO()
        try:
            drawn = draw(fit, kind)
            drawn.figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
        except (
            DentspecError,
            ArithmeticError,
            ValueError,
        ) as error:  # as from the infinite draws of a fit that went wrong
            yield Picture(section, kind, f"This figure could not be drawn ({type(error).__name__}).")
            continue
        if privacy.may_draw(text.get_text() for text in drawn.figure.findobj(Text)):
            source = Markup("data:image/png;base64,") + Markup(base64.b64encode(png.getvalue()).decode())
            yield Picture(section, drawn.title, drawn.caption, source, round(drawn.figure.get_figwidth() * _CSS_DPI))
        else:
            yield Picture(section, drawn.title, "This figure is left out, because it names single units.")
