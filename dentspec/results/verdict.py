"""Whether a run converged, in plain words: what failed, for which parameters, and what to try."""

from collections.abc import Iterator

from dentspec.engines.diagnostics import Diagnostics
from dentspec.engines.progress import printable
from dentspec.engines.rule import MOST_INDICATOR_ERROR, MOST_R_HAT, Fault
from dentspec.engines.run import Run
from dentspec.errors import counted, listing
from dentspec.graph.program import Program

_FINDINGS: dict[Fault, str] = {
    "non_finite": "Some draws are infinite or undefined for",
    "stuck": "The chains never moved for",
    "r_hat": f"The chains disagree (R-hat above {MOST_R_HAT}) for",
    "ess": "There are too few effective draws (ESS below {ess}) for",
    "mcse": f"The Monte Carlo error is above {MOST_INDICATOR_ERROR} for",
    "few_draws": "There are too few draws to judge",
}
_SLOW: set[Fault] = {"r_hat", "ess", "mcse", "few_draws"}


def verdict(run: Run, program: Program) -> str:
    if run.converged:
        return f"Converged: {_criteria(run, program)}.\n{_extent(run)}"
    lines = ["NOT CONVERGED: do not rely on these estimates.", *_stop(run), *_findings(run, program), *_advice(run)]
    return "\n  ".join(lines) + f"\n{_extent(run)}"


def _criteria(run: Run, program: Program) -> str:
    text = f"R-hat is at most {MOST_R_HAT} and the ESS at least {run.settings.ess:,} for every parameter that varies"
    if any(output.indicator for output in program.outputs):
        text += f", except that indicators need a Monte Carlo error of at most {MOST_INDICATOR_ERROR}"
    return text


def _extent(run: Run) -> str:
    chains, draws, _ = run.draws.outputs.shape
    parts = [f"{counted(chains, 'chain')} of {counted(draws, 'draw')}"]
    if run.fits > 1:
        parts.append(f"pooled from {run.fits} fits, each judged alone")
    elif run.draws.thin > 1:
        parts.append(f"one from every {run.draws.thin:,} sweeps")
    parts.append(f"after {counted(run.draws.warmup, 'sweep')} of warm-up")
    return f"{', '.join(parts)}; engine {run.engine}, seed {run.settings.seed}."


def _stop(run: Run) -> Iterator[str]:
    if run.ending == "interrupted":
        yield "Sampling was interrupted; these are the draws so far."
    elif run.ending == "max_time":
        yield f"Sampling reached the time limit of {run.settings.max_time:g} s; these are the draws so far."
    if run.fits < run.fits_wanted:
        yield f"They come from only {run.fits} of the {run.fits_wanted} fits, so the intervals may be too narrow."
    if (chains := len(run.draws.outputs)) < run.settings.chains:
        yield f"Only {chains} of the {run.settings.chains} chains had ended their warm-up."


def _findings(run: Run, program: Program) -> Iterator[str]:
    worst_first = sorted(zip(program.outputs, run.assessments, strict=True), key=lambda pair: -pair[1].shortfall)
    ess = f"{run.settings.ess:,}" if run.fits_wanted == 1 else "its share in one of the fits"
    for fault, finding in _FINDINGS.items():
        names = [
            printable(output.name) + _figure(fault, assessment.diagnostics)
            for output, assessment in worst_first
            if fault in assessment.faults
        ]
        if names:
            yield f"{finding.format(ess=ess)} {listing(names)}."
    if run.draws.divergences:
        yield f"The draws may be biased: {counted(run.draws.divergences, 'divergence')} came after the warm-up."


def _figure(fault: Fault, found: Diagnostics) -> str:
    return {
        "r_hat": f" ({found.r_hat:.4g})",
        "ess": f" ({min(found.ess_bulk, found.ess_tail) // 1:.0f})",
        "mcse": f" ({found.mcse:.3f})",
    }.get(fault, "")


def _advice(run: Run) -> Iterator[str]:
    faults = {fault for assessment in run.assessments for fault in assessment.faults}
    other = "nuts" if run.engine == "jags" else "jags"
    if run.ending == "max_time":
        yield f"Go on with --resume, or try a larger --max-time or --engine {other}."
    elif run.ending == "interrupted":
        yield "Go on with --resume, and let it finish."
    elif faults & _SLOW:
        yield "Go on with --resume and more --draws, or with no number of draws, to sample until it has converged."
    if "r_hat" in faults and run.ending == "max_time":
        yield "If more time does not help, the data may not identify these parameters: simplify, or state priors."
    if "non_finite" in faults:
        yield "Look for a log, root or ratio that is undefined for some draws, or a prior so vague that they overflow."
    if "stuck" in faults:
        yield f"Check that the priors and the data leave these parameters room to move, or try --engine {other}."
    if run.draws.divergences:
        yield f"Try narrower priors on the standard deviations, a longer --warmup, or --engine {other}."
