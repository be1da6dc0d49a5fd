"""Shorthand for graphs built by hand."""

import numpy as np

from dentspec.graph.expr import ONE, Position, Ref, law, wrap
from dentspec.graph.nodes import Deterministic, Factor, Graph, Stochastic


def ref(name, *indices):
    return Ref(name, tuple(Position(index) if isinstance(index, int) else index for index in indices))


def drawn(target, name, *arguments, section="main", **options):
    return Stochastic(target=target, law=law(name, *arguments), section=section, **options)


def computed(target, value, section="main", **options):
    return Deterministic(target=target, value=wrap(value), section=section, **options)


def factor(target, log_value, weight=ONE, is_probability=False):
    return Factor(target=target, log_value=log_value, weight=weight, is_probability=is_probability, section="main")


def graph(*nodes, title="A test", sections=None, **data):
    return Graph(title, nodes, sections or {"main": "The model"}, arrays(data))


def arrays(values):
    return {name: np.array(value) for name, value in values.items()}
