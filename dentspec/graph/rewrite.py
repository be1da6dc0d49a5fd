"""Copies of expressions and statements with some parts replaced."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from typing import Any, cast

from dentspec.graph.expr import Call, Expr, Law, Plate, Ref, call
from dentspec.graph.nodes import Node

type Change = Callable[[Expr], Expr]


def rewrite[T: Expr | Node](item: T, change: Change) -> T:
    """`change` applied to every expression in `item`, innermost first."""
    return cast(T, _rewritten(item, change))


def _rewritten(item: Any, change: Change) -> Any:
    if isinstance(item, tuple):
        return tuple(_rewritten(part, change) for part in item)
    if isinstance(item, Call):
        # Folding may leave just an argument, which has been changed already.
        folded = call(item.function, *_rewritten(item.arguments, change))
        return change(folded) if isinstance(folded, Call) else folded
    if not isinstance(item, Expr | Law | Node):
        return item
    record: Any = item
    copy = replace(record, **{field.name: _rewritten(getattr(item, field.name), change) for field in fields(record)})
    return change(copy) if isinstance(copy, Expr) else copy


def refs(expressions: Iterable[Expr]) -> Iterator[Ref]:
    return (part for expression in expressions for part in expression.walk() if isinstance(part, Ref))


def names_read(node: Node) -> set[str]:
    """The arrays and loop bounds that a statement needs."""
    parts = [part for expression in (*node.inputs(), *node.plates) for part in expression.walk()]
    bounds = {part.stop_name for part in parts if isinstance(part, Plate) and part.stop_name}
    return bounds | {part.name for part in parts if isinstance(part, Ref)}


def ancestors(nodes: Iterable[Node], roots: Iterable[str]) -> set[str]:
    """`roots`, and every name that they read directly or not."""
    reads: dict[str, set[str]] = {}
    for node in nodes:
        reads.setdefault(node.target.name, set()).update(names_read(node))
    found, waiting = set(), list(roots)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += reads.get(name, ())
    return found
