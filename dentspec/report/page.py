"""`report.html`: one offline page, with no identifiers, rows of data or local paths."""

from dentspec.analysis.missing_teeth import among
from dentspec.criticism.checks import HIGH, LOW, checks
from dentspec.figures.elements import elements
from dentspec.report import estimates, provenance
from dentspec.report.equations import blocks
from dentspec.report.findings import finding_tables
from dentspec.report.methods import paragraph
from dentspec.report.pictures import pictures
from dentspec.report.privacy import Privacy, without_folders
from dentspec.report.rendering import render
from dentspec.report.table import Table
from dentspec.results.record import Record


def page(fit: Record) -> str:
    privacy, bound = Privacy(fit, elements(fit)), fit.replayable
    hidden, checked = privacy.hidden, checks(fit)
    return render(
        "report",
        privacy.scrub,
        title=provenance.spec_name(fit),
        converged=fit.converged,
        verdict=[line.strip() for line in fit.verdict.splitlines()],
        prior_only=fit.prior_only,
        bound=bound,
        among=among(fit.tables),
        alerts=list(provenance.alerts(fit)),
        flags=checked[checked["flagged"]].to_dict("records"),
        checks=Table(
            "Posterior predictive checks",
            ["Check", "Of", "Finding", "p"],
            [[r["check"], r["subject"], r["explanation"], f"{r['value']:.2f}"] for r in checked.to_dict("records")],
            [f"p is the probability that replicated data exceed the observed; from {LOW} to {HIGH} is unremarkable."],
            text_columns=3,
            flagged=frozenset(checked["flagged"].to_numpy().nonzero()[0].tolist()),
        ),
        hidden=len(hidden),
        effects=list(estimates.effect_tables(fit, hidden, imputation=False)) if bound else [],
        others=list(estimates.other_tables(fit, hidden)),
        variances=list(estimates.variance_table(fit, hidden)) if bound else [],
        imputations=list(estimates.effect_tables(fit, hidden, imputation=True)) if bound else [],
        findings=list(finding_tables(fit, privacy, of_checks=False)),
        equations=blocks(fit.model) if bound else [],
        relations=provenance.section(fit, "Model")[1:],
        priors=provenance.prior_table(fit, privacy.scrub),
        data=provenance.data_notes(fit),
        sample=[provenance.sample_table(fit.model, privacy.columns)] if bound else [],
        check_tables=list(finding_tables(fit, privacy, of_checks=True)),
        diagnostics=estimates.diagnostics_table(fit, hidden),
        pictures=list(pictures(fit, privacy)),
        spec=without_folders(fit.spec_text),
        # Labels reach the code's comments and node names in forms that no pattern would be sure to find.
        code="" if hidden else fit.code,
        engine=fit.engine,
        settings=fit.settings,
        versions=fit.versions,
        methods=paragraph(fit),
    )
