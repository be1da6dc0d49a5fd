"""Making replicates share one compiled NUTS kernel."""

from dataclasses import replace

import numpy as np

from dentspec.engines.names import unused
from dentspec.graph.expr import Const, Expr, Ref
from dentspec.graph.nodes import Graph
from dentspec.graph.rewrite import rewrite


def with_numbers_as_data(graph: Graph) -> Graph:
    """Centres and default priors follow the data. As literals they would give each replicate its own machine code.

    Whole numbers stay, since the evaluator looks for forms such as `1 - p`.
    """
    data, taken = dict(graph.data), graph.shapes().keys() | graph.data.keys()

    def lifted(part: Expr) -> Expr:
        if not isinstance(part, Const) or float(part.value).is_integer() or np.isinf(part.value):
            return part
        data[name := unused(f"number{len(data)}", taken)] = np.array(part.value)
        return Ref(name)

    return replace(graph, nodes=tuple(rewrite(node, lifted) for node in graph.nodes), data=data)
