"""Every analysis. Each looks at the model for itself, and finds nothing where it does not apply."""

from dentspec.analysis.findings import Analysis, Findings, Fitted

ANALYSES: tuple[Analysis, ...] = ()


def analyse(fitted: Fitted) -> Findings:
    together = Findings()
    for findings in (analysis(fitted) for analysis in ANALYSES):
        together.cautions += findings.cautions
        together.tables |= findings.tables
        together.units |= findings.units
    return together
