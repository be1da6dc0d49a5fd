"""Small hand-built programs whose posteriors are known."""

import numpy as np

from dentspec.graph.expr import Const, Plate, Position, Ref, call, law
from dentspec.graph.nodes import Deterministic, Graph, Stochastic
from dentspec.graph.program import Output, Program, UnitOutput

Y = np.array([1.2, -0.4, 2.5, 0.3, 1.9, 0.8])


def drawn(target, name, *arguments):
    return Stochastic(target=target, section="model", law=law(name, *arguments))


def defined(target, value):
    return Deterministic(target=target, section="model", value=value)


def program(nodes, data, outputs, starts, units=()):
    return Program(Graph("A test", tuple(nodes), {"model": "The model"}, data), tuple(outputs), tuple(units), starts)


def unit_output(name, node, positions, level="child", **more):
    labels = [f"c{number}" for number in range(len(positions))]
    return UnitOutput(name, level, node, np.asarray(positions), {level: labels}, labels, **more)


def groups(y=Y):
    """mu ~ N(0, 2), effect ~ N(mu, 1), y ~ N(effect, 1), with a fixed value, an indicator and a labelled vector."""
    i = Plate("i", len(y))
    mu, effect, pair = Ref("mu"), Ref("effect", (i,)), Ref("pair")
    nodes = [
        drawn(mu, "normal", 0, 2),
        drawn(effect, "normal", mu, 1),
        drawn(Ref("y", (i,)), "normal", effect, 1),
        defined(Ref("fixed"), Const(0.1)),
        defined(Ref("positive"), call("less", 0, mu)),
        defined(pair.at(Position(0)), mu + 10),
        defined(pair.at(Position(1)), mu + 20),
    ]
    outputs = [
        Output("y.mu", None, mu),
        Output("y.pair", "a", pair.at(Position(0)), "arm"),
        Output("y.fixed", None, Ref("fixed")),
        Output("y.pair", "b", pair.at(Position(1)), "arm"),
        Output("positive", None, Ref("positive"), indicator=True),
    ]

    def starts(rng):
        return {"mu": np.array(rng.normal()), "effect": rng.normal(size=len(y))}

    return program(nodes, {"y": y}, outputs, starts, [unit_output("y.effect(child)", "effect", range(len(y)))])


def posterior_of_mu(y=Y):
    precision = 1 / 4 + len(y) / 2
    return y.sum() / 2 / precision, precision**-0.5
