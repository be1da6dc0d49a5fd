"""Plans for evaluating a model at given values of its parameters, as after a fit or in a simulation."""

from dentspec.model.choices import Plan
from dentspec.model.model import BoundModel
from dentspec.plan.discrete import discrete_clusters, summed_out


def for_likelihood(model: BoundModel) -> Plan:
    """Every discrete unknown is summed out that can be, so the likelihood is the same whichever engine ran."""
    summed = summed_out(model, must=False, planned=False, data="pointwise")
    summed.update(v for each in discrete_clusters(model) if not each.obstacle() for v in each.unknowns)
    return Plan("pointwise", given=True, integrates=True, conjugate=False, summed=summed)


def for_drawing() -> Plan:
    return Plan("drawn", given=True, conjugate=False)
