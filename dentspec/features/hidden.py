"""Nodes that are kept from each draw for the analyses, and appear in no table themselves."""

import numpy as np

from dentspec.graph.expr import Plate, Ref
from dentspec.graph.program import UnitOutput
from dentspec.model.lowering import Lowering


def keep_hidden(build: Lowering, name: str, element: Ref) -> None:
    """Keep the positions of its node that the plate in `element`'s first index runs over."""
    plate = element.indices[0]
    assert isinstance(plate, Plate)
    build.unit_outputs.append(UnitOutput(name, "", element.name, np.arange(plate.size), {}, [], hidden=True))
