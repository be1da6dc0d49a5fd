"""Which discrete unknowns to sum out. NUTS needs all of them gone; a Gibbs sampler can draw them."""

from dentspec.errors import DentspecError
from dentspec.model.clusters import Cluster, clusters
from dentspec.model.model import BoundModel

_USE_JAGS = "fit this model with `--engine jags`, which samples them"


def summed_out(model: BoundModel, must: bool, planned: bool, data: str) -> set[object]:
    if data == "ignored":
        return set()
    needed = [variable for variable in model.variables if variable.needed]
    if must and (counts := [variable for variable in needed if variable.family.kind == "count"]):
        raise DentspecError(f"NUTS cannot impute the counts in `{counts[0].name}`", counts[0].span, _USE_JAGS)
    summed: set[object] = set()
    for cluster in clusters(model.variables, (variable for variable in needed if variable.states)):
        obstacle = cluster.obstacle()
        if must and obstacle:
            raise DentspecError(f"NUTS cannot sum out these unknowns: {obstacle}", cluster.unknowns[0].span, _USE_JAGS)
        if must or (planned and not obstacle and _pays(cluster)):
            summed.update(cluster.unknowns)
    return summed


def _pays(cluster: Cluster) -> bool:
    """Sampling a mostly unknown state ties it to the parameters, and they then move slowly. A few blanks do not."""
    if any(member.needed and not member.states for member in cluster.members):
        return False
    return len(cluster.unknowns) == 1 and float(cluster.unknowns[0].known.mean()) < 0.5
