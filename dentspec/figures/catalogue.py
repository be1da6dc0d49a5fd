"""Every kind of figure of a fit, and when it applies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from inspect import signature

from matplotlib.figure import Figure

from dentspec.analysis.missing_teeth import among
from dentspec.criticism.tallies import tallies
from dentspec.errors import DentspecError
from dentspec.figures import chains, charts, diagram, examiners, forest, heat, predictive, survival, updating
from dentspec.figures.elements import usual
from dentspec.figures.style import Picture, stamp, style
from dentspec.results.record import Record


@dataclass(frozen=True)
class Drawn:
    kind: str
    title: str
    caption: str  # how to read it, as plain text
    figure: Figure


@dataclass(frozen=True)
class Kind:
    title: str
    draw: Callable[..., Picture]  # from a fit, and any options
    subjects: Callable[[Record], object]  # what it would show; it applies if there is any

    @property
    def options(self) -> list[str]:
        return list(signature(self.draw).parameters)[1:]


def _tallied(*kinds: str) -> Callable[[Record], object]:
    return lambda fit: tallies(fit, *kinds)


KINDS = {
    "diagram": Kind("The model", diagram.diagram, diagram.linked),
    "forest": Kind("Effects", forest.forest, forest.effects),
    "estimates": Kind("Other parameters", forest.estimates, forest.others),
    "survival": Kind("Survival curves", survival.survival, survival.drawable),
    "inclusion": Kind("Inclusion probabilities", heat.inclusion, lambda fit: "inclusion" in fit.tables),
    "correlation": Kind("Correlations", heat.correlation, heat.matrices),
    "agreement": Kind("Examiner agreement", examiners.agreement, lambda fit: examiners.tables(fit, ".agreement")),
    "bias": Kind("Bias of each subgroup", examiners.bias, examiners.biases),
    "subgroups": Kind("Subgroups in the mouth", charts.subgroups, charts.subgroup_charts),
    "prevalence": Kind("The data across the mouth", charts.prevalence, _tallied("mouth")),
    "predictive": Kind("Posterior predictive checks", predictive.predictive, _tallied(*predictive.PANELS)),
    "residuals": Kind("Quantile residuals", predictive.residuals, _tallied("residuals")),
    "mouth_residuals": Kind("Residuals across the mouth", charts.mouth_residuals, _tallied("mouth")),
    "prior": Kind("Priors and posteriors", updating.prior, updating.with_priors),
    "trace": Kind("Traces and ranks", chains.trace, usual),
}


def applicable(fit: Record) -> list[str]:
    return [name for name, kind in KINDS.items() if kind.subjects(fit)]


def draw_all(fit: Record) -> Iterator[Drawn]:
    return (draw(fit, name) for name in applicable(fit))


def draw(fit: Record, name: str, **options: object) -> Drawn:
    """An option of None is left at its default."""
    given = {option: value for option, value in options.items() if value is not None}
    require(fit, name, "parameters" in given)
    kind = KINDS[name]
    if unknown := [option for option in given if option not in kind.options]:
        hint = f"it takes {', '.join(kind.options) or 'none'}"
        raise DentspecError(f"the figure `{name}` has no option `{unknown[0]}`", hint=hint)
    with style():
        figure, caption = kind.draw(fit, **given)
        if name != "diagram" and (scope := _scope(fit)):
            stamp(figure, scope)
            caption += f" {scope}."
    return Drawn(name, kind.title, caption, figure)


def _scope(fit: Record) -> str:
    """What a reader must know of every number. It goes on the figure too, which may travel without its caption."""
    if fit.prior_only:
        return "Priors only: the outcomes were ignored"
    return f"Among {among(fit.tables)}" if among(fit.tables) else ""


def require(fit: Record, name: str, chooses_parameters: bool = False) -> None:
    """Parameters that are left out by default can still be asked for by name."""
    if name in KINDS and ((chooses_parameters and "parameters" in KINDS[name].options) or KINDS[name].subjects(fit)):
        return
    message = f"the figure `{name}` does not apply to this fit" if name in KINDS else f"there is no figure `{name}`"
    if name in KINDS and (fit.prior_only or not fit.replayable):
        message += ", which did not use its data" if fit.prior_only else ", which was saved in format 1, without data"
    raise DentspecError(message, hint=f"these apply: {', '.join(applicable(fit)) or 'none'}")
