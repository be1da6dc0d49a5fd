"""study.html: one file that needs no network."""

import io
from base64 import b64encode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from dentspec.data.archive import MAIN
from dentspec.studies import plots
from dentspec.studies.job import Job
from dentspec.studies.ranks import LEVEL, RANKED_DRAWS
from dentspec.studies.result import Part, Study

_GIVEN_INCLUSION = ["parameter", "inclusion", "chosen", "bias_included", "mse_included", "mae_included"]


def page(study: Study, job: Job) -> str:
    templates = Environment(loader=PackageLoader("dentspec"), undefined=StrictUndefined, autoescape=True)
    parts = study.parts()
    scenarios = [
        {
            "name": name,
            "picture": None if study.prior else _embedded(plots.performance(table)),
            "parts": [_part(part, study.prior) for part in parts if part.scenario == name],
        }
        for name, table in study.table.groupby("scenario", sort=False)
    ]
    details = {"rows": len(job.design.tables[MAIN].origin.numbers), "level": LEVEL, "ranked": RANKED_DRAWS}
    return templates.get_template("study.html.jinja").render(
        study=study, job=job, scenarios=scenarios, most_shown=plots.MOST_SHOWN, **details
    )


def _part(part: Part, prior: bool) -> dict[str, object]:
    selected = part.table.loc[part.table["inclusion"].notna(), _GIVEN_INCLUSION]
    return {
        "spec": part.spec,
        "findings": part.findings(prior),
        "tables": [_cells(table, part.table) for table in (part.shown, selected) if len(table)],
        "picture": _embedded(plots.ranks(part.table, part.replicates)) if prior else None,
    }


def _cells(shown: pd.DataFrame, whole: pd.DataFrame) -> dict[str, object]:
    """Each cell is a value and its Monte Carlo error, as text."""

    def text(value: object, digits: int) -> str:
        return value if isinstance(value, str) else "" if value is None or value != value else f"{value:.{digits}g}"

    rows = whole.loc[shown.index].to_dict("records")
    cells = [[(text(row[name], 3), text(row.get(f"{name}_mcse"), 2)) for name in shown.columns] for row in rows]
    return {"header": list(shown.columns), "rows": cells}


def _embedded(figure: Figure | None) -> str | None:
    if figure is None:
        return None
    figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(picture.getvalue()).decode()
