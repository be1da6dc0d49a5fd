"""What a notebook shows for a model, a fit and a report."""

from markupsafe import Markup

from dentspec.report.rendering import render


class Page(str):
    """The HTML of a report. A notebook shows it in a frame."""

    def __repr__(self) -> str:
        return f"<dentspec report: {len(self):,} characters of HTML>"

    def _repr_html_(self) -> str:
        return str(Markup('<iframe sandbox srcdoc="{}" style="width:100%;height:80vh;border:0"></iframe>').format(self))


def model_html(spec_text: str) -> str:
    return render("report_model", spec=spec_text)
