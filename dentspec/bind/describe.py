"""A bound model in words: what `check` prints."""

from dentspec.errors import counted
from dentspec.model.model import BoundModel
from dentspec.model.parameter import Parameter
from dentspec.model.priors import SHAPES, Prior
from dentspec.syntax.spec import Report


def describe(model: BoundModel) -> str:
    levels = [f"{level.name}: {counted(level.size, 'unit')}" for level in reversed(model.levels)]
    relations = [
        f"{'latent ' * relation.latent}{', '.join(map(str, relation.names))} ~ {relation.family}"
        for relation in model.relations
    ]
    priors = [row for parameter in model.parameters for row in _prior_rows(parameter)]
    widths = [max((len(row[column]) for row in priors), default=0) for column in range(2)]
    sections = {
        f"Data: {model.data.name}, {counted(model.data.size, 'row')}": [*levels, *model.notes],
        "Model": relations,
        "Priors": [f"{name:<{widths[0]}} {prior:<{widths[1]}}  {origin}" for name, prior, origin in priors],
        "Reports": [f"{report.name} = {report.value}" for report in model.spec.all(Report)],
    }
    blocks = ([title, *(f"  {_printable(line)}" for line in lines)] for title, lines in sections.items())
    return "\n\n".join("\n".join(block) for block in blocks if len(block) > 1 or block[0].startswith("Data")) + "\n"


def _prior_rows(parameter: Parameter) -> list[tuple[str, str, str]]:
    return [
        (
            name + (f"^{prior.power}" if prior.power != 1 else ""),
            f"{'=' if prior.fixed else '~'} {prior}{_cut_to(parameter, prior)}",
            "default" if prior.span is None else f"{prior.span.file}:{prior.span.line}",
        )
        for _, name, prior in parameter.elements()
    ]


def _cut_to(parameter: Parameter, prior: Prior) -> str:
    if prior.fixed or prior.name == "uniform":
        return ""
    (low, high), (own_low, own_high) = parameter.support, SHAPES[prior.name].support
    return f", between {low:g} and {high:g}" if own_high > high else f", above {low:g}" if own_low < low else ""


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)
