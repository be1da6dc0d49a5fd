"""Merging rows that contribute the same likelihood, so that an engine computes each once."""

from dataclasses import dataclass, field, replace

import numpy as np

from dentspec.arrays import Array, Floats, Ints, group
from dentspec.graph.expr import Call, Const, Expr, Law, LogDensity, Plate, Ref, SumRange, exp, law, log
from dentspec.graph.nodes import Deterministic, Factor, Node, Stochastic
from dentspec.graph.rewrite import refs, rewrite
from dentspec.model.lowering import Lowering

# Merged code is a little harder to read, so it must save at least this share of the rows.
_LEAST_SAVING = 0.15
_ADDITIVE = ("bernoulli", "binomial", "poisson")


def merge_equal_rows(build: Lowering) -> None:
    defined: dict[str, list[Node]] = {}
    for node in build.nodes:
        defined.setdefault(node.target.name, []).append(node)
    read = {ref.name for node in build.nodes for ref in refs(node.inputs())}
    nodes, build.nodes = build.nodes, []
    for node in nodes:
        is_sink = (
            not isinstance(node, Deterministic) and node.target.name not in read and node.target not in build.hints
        )
        rows = _Rows(build, defined, node) if is_sink and len(node.plates) == 1 and _may_merge(build, node) else None
        if rows is None or not rows.trace(node) or not rows.merge():
            build.nodes.append(node)


def _may_merge(build: Lowering, node: Node) -> bool:
    if not isinstance(node, Stochastic):
        return True
    # glm samples a Bernoulli exactly and a large binomial badly; a normal node is worth more to Gibbs than its rows.
    if node.law.name == "bernoulli" and isinstance(node.law.arguments[0], Call) and build.plan.use_glm:
        return node.law.arguments[0].function != "ilogit"
    return node.law.name not in ("normal", "lognormal", "categorical") or (
        not build.plan.conjugate and node.law.name != "categorical"
    )


@dataclass(eq=False)
class _Rows:
    """One statement of the likelihood, with everything on its plate that it reads."""

    build: Lowering
    defined: dict[str, list[Node]]
    sink: Node
    arrays: dict[str, Array] = field(default_factory=dict)
    nodes: dict[str, list[Node]] = field(default_factory=dict)  # each after those that it reads

    @property
    def plate(self) -> Plate:
        return self.sink.plates[0]

    def trace(self, node: Node) -> bool:
        """Collect what `node` reads along the plate. False if its rows differ in more than their data."""
        parts = [part for expression in node.inputs() for part in expression.walk()]
        along = [part for part in parts if isinstance(part, Ref) and part.indices[:1] == (self.plate,)]
        if parts.count(self.plate) > len(along) or any(isinstance(part, SumRange) for part in parts):
            return False
        for name in (ref.name for ref in along):
            if name not in self.defined:
                self.arrays[name] = self.build.data[name]
            elif name not in self.nodes:
                for source in self.defined[name]:
                    if (
                        not isinstance(source, Deterministic)
                        or source.plates[:1] != (self.plate,)
                        or not self.trace(source)
                    ):
                        return False
                self.nodes[name] = self.defined[name]
        return True

    def merge(self) -> bool:
        build, sink, size = self.build, self.sink, self.plate.size
        keys = [column for array in self.arrays.values() for column in array[:size].reshape(size, -1).T]
        if isinstance(sink, Stochastic) and sink.law.name not in _ADDITIVE:
            keys.append(build.data[sink.target.name])
        codes, first = group(keys, size)
        if len(first) > (1 - _LEAST_SAVING) * size:
            return False
        qualifier = build.wishes[sink.target.name][1]
        plate = build.plate(self.plate.index, len(first), f"distinct_{qualifier}")
        renamed = {
            name: build.array(build.wishes[name][0], a[first], qualifier).name for name, a in self.arrays.items()
        }
        renamed |= {name: build.name(*build.wishes[name]) for name in self.nodes}

        def moved(part: Expr) -> Expr:
            if isinstance(part, Ref) and part.name in renamed and part.indices[:1] == (plate,):
                return replace(part, name=renamed[part.name])
            return plate if part == self.plate else part

        build.nodes += [rewrite(node, moved) for nodes in self.nodes.values() for node in nodes]
        build.nodes.append(self._weighted(rewrite(sink, moved), codes, first, qualifier))
        build.unit_outputs = [
            replace(unit, node=renamed[unit.node], positions=codes[unit.positions]) if unit.node in self.nodes else unit
            for unit in build.unit_outputs
        ]
        return True

    def _weighted(self, sink: Node, codes: Ints, first: Ints, qualifier: str) -> Node:
        build, name = self.build, sink.target.name
        note = f"{len(codes):,} rows are merged into {len(first):,}"

        def column(wish: str, values: Floats) -> Expr:
            same = (values == values[0]).all()
            return Const(float(values[0])) if same else build.array(wish, values, qualifier).at(*sink.plates)

        copies = column("copies", np.bincount(codes).astype(float))
        if isinstance(sink, Factor):
            return replace(sink, weight=copies, note=note)
        assert isinstance(sink, Stochastic)
        observed = build.data.pop(name)
        if sink.law.name not in _ADDITIVE:
            density = LogDensity(column(build.wishes[name][0], observed[first]), sink.law)
            target, counts = Ref(name, sink.target.indices), sink.law.name == "negative_binomial"
            build.wishes[name] = (f"{build.wishes[name][0]}.fit", qualifier)
            return Factor(
                target=target, section=sink.section, note=note, log_value=density, weight=copies, is_probability=counts
            )
        build.data[name] = np.bincount(codes, observed).astype(float)
        return replace(sink, law=_summed_law(sink.law, copies), note=f"{note}, and their outcomes added")


def _summed_law(each: Law, copies: Expr) -> Law:
    first = each.arguments[0]
    if each.name == "poisson":
        return law("poisson", exp(log(first) + log(copies)))
    return law("binomial", first, copies * (each.arguments[1] if each.name == "binomial" else 1))
