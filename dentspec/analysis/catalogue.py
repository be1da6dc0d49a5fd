"""Every analysis. Each looks at the model for itself, and finds nothing where it does not apply."""

from dentspec.analysis import (
    agreement_of_readings,
    dispersion,
    examiner_agreement,
    missing_teeth,
    prior_conflict,
    selection,
    subgroups,
    validation_conflict,
)
from dentspec.analysis.findings import Analysis, Findings, Fitted
from dentspec.errors import Caution
from dentspec.model.model import BoundModel

ANALYSES: tuple[Analysis, ...] = (
    dispersion.analyse,
    validation_conflict.analyse,
    agreement_of_readings.analyse,
    prior_conflict.analyse,
    missing_teeth.analyse,
    selection.analyse,
    subgroups.analyse,
    examiner_agreement.analyse,
)


def analyse(fitted: Fitted) -> Findings:
    together = Findings()
    for findings in (analysis(fitted) for analysis in ANALYSES):
        together.cautions += findings.cautions
        together.tables |= findings.tables
        together.units |= findings.units
    return together


def foresee(model: BoundModel) -> list[Caution]:
    """What can be said before there are any draws."""
    return dispersion.foresee(model)
