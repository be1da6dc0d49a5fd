"""Which discrete unknowns to sum out. NUTS needs all of them gone; a Gibbs sampler can draw them."""

from dentspec.errors import DentspecError
from dentspec.model.clusters import Cluster, clusters, is_field
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable

_USE_JAGS = "fit this model with `--engine jags`, which samples them"


def discrete_clusters(model: BoundModel) -> list[Cluster]:
    discrete = (variable for variable in model.variables if variable.states and (variable.needed or is_field(variable)))
    return clusters(model.variables, discrete)


def summed_out(model: BoundModel, must: bool, planned: bool, data: str) -> set[object]:
    if data == "ignored":
        return set()
    needed = [variable for variable in model.variables if variable.needed]
    if must and (counts := [variable for variable in needed if variable.family.kind == "count"]):
        raise DentspecError(f"NUTS cannot impute the counts in `{counts[0].name}`", counts[0].span, _USE_JAGS)
    summed: set[object] = set()
    for cluster in discrete_clusters(model):
        obstacle, fields = cluster.obstacle(), list(filter(is_field, cluster.unknowns))
        if obstacle and fields and not _can_sum_alone(model, fields):
            message = f"the exact likelihood cannot sum out these unknowns: {obstacle}"
            raise DentspecError(message, fields[0].span, "use `likelihood = pseudo`")
        if must and obstacle:
            raise DentspecError(f"NUTS cannot sum out these unknowns: {obstacle}", cluster.unknowns[0].span, _USE_JAGS)
        if must or (not obstacle and (fields or (planned and _pays(cluster)))):
            summed.update(cluster.unknowns)
        summed.update(fields)
    return summed


def _can_sum_alone(model: BoundModel, fields: list[Variable]) -> bool:
    """Whether a Gibbs sampler could draw the other discrete unknowns. It cannot if their laws lie inside the sum."""
    return not any(
        cluster.obstacle() or any(v.needed and v.states and v not in fields for v in cluster.members)
        for cluster in clusters(model.variables, fields)
    )


def _pays(cluster: Cluster) -> bool:
    """Sampling a mostly unknown state ties it to the parameters, and they then move slowly. A few blanks do not."""
    if any(member.needed and not member.states for member in cluster.members):
        return False
    if (drawn := cluster.unknowns[0].family.gibbs_samples) is not None:
        return not drawn
    return len(cluster.unknowns) == 1 and float(cluster.unknowns[0].known.mean()) < 0.5
