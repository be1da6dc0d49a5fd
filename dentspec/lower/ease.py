"""For NUTS: group sds that may well be 0 are sampled on a scale that is linear away from it."""

from collections.abc import Iterable

import numpy as np

from dentspec.graph.eased import Eased
from dentspec.graph.nodes import Stochastic
from dentspec.model.lowering import Lowering
from dentspec.model.terms import GroupTerm

_KNEE, _ROOM = 0.3, 10  # in usual sds; an upper limit that is any nearer needs the logit scale


def ease_sds(build: Lowering, groups: Iterable[GroupTerm]) -> None:
    for group in groups:
        (prior,), usual = group.sd.priors, float(np.mean(group.sd.guess.centre))
        if prior and prior.constants is not None and prior.support[1] > _ROOM * usual + max(prior.support[0], 0):
            target = group.sd.value(build)
            build.nodes = [
                Eased(**vars(node), knee=_KNEE * usual) if type(node) is Stochastic and node.target == target else node
                for node in build.nodes
            ]
