"""What the tables, the equations and the methods paragraph all say of a variable, and in which order."""

from dentspec.criticism.column import is_imputed
from dentspec.features.misclassified.reading import Misclassified
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.syntax.spec import Relation


def lines(model: BoundModel) -> list[tuple[Relation, list[Variable]]]:
    """Each `~` line with its variables: the outcomes, then the readings, then what only imputes covariates."""
    variables = {variable.name: variable for variable in model.variables}
    found = [(relation, [variables[name.name] for name in relation.names]) for relation in model.relations]
    return sorted(found, key=lambda line: (all(map(is_imputed, line[1])), isinstance(line[1][0].family, Misclassified)))


def role(variable: Variable) -> str:
    if variable.latent and not variable.informed:
        return f"`{variable.name}` is latent: it is never observed directly."
    if variable.needed:
        return (
            f"Unrecorded values of `{variable.name}` ({int((~variable.known).sum()):,}) are imputed within the model."
        )
    return ""


def recording(relation: Relation) -> str:
    options = {option.name: option.value for option in relation.family.options}
    top = f", with {options['top']} standing for all larger ones" if "top" in options else ""
    sentences = {
        "between": "Values are interval-censored: known only to lie in `{}`.",
        "event": "Values are right-censored where `{}` is 0.",
        "floor": f"Values are rounded down to steps of {{}}{top}, and the likelihood allows for that.",
        "round": f"Values are rounded to steps of {{}}{top}, and the likelihood allows for that.",
    }
    return " ".join(
        sentence.replace("{}", str(options[name])) for name, sentence in sentences.items() if name in options
    )


def correlations(model: BoundModel, relation: Relation, variable: Variable) -> list[str]:
    """The names of the correlation matrices of its group effects."""
    owners = {predictor.owner for predictor in variable.family.predictors} | ({""} if relation.names[1:] else set())
    own = (parameter for parameter in model.parameters if parameter.owner in owners)
    return [parameter.name for parameter in own if any(prior.name == "lkj" for _, _, prior in parameter.elements())]
