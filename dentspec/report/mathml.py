"""Equations as trees of MathML elements. The template writes them, so that a name in one stays text."""

from dataclasses import dataclass

type Part = Node | str


@dataclass(frozen=True)
class Node:
    tag: str
    text: str = ""
    children: tuple["Node", ...] = ()


def _node(part: Part) -> Node:
    """A bare string is a letter, a number or an operator."""
    if isinstance(part, Node):
        return part
    return Node("mi" if part[0].isalpha() else "mn" if part[0].isdigit() else "mo", part)


def word(text: str) -> Node:
    return Node("mtext", text)


def row(*parts: Part) -> Node:
    return Node("mrow", children=tuple(map(_node, parts)))


def sub(base: Part, *index: Part) -> Node:
    return Node("msub", children=(_node(base), row(*index)))


def sup(base: Part, power: Part) -> Node:
    return Node("msup", children=(_node(base), _node(power)))


def square(base: Part, index: Part) -> Node:
    return Node("msubsup", children=(_node(base), _node(index), _node("2")))


def bracketed(*parts: Part) -> Node:
    return row("(", *parts, ")")


def call(function: Part, *arguments: Part) -> Node:
    name = word(function) if isinstance(function, str) else function
    return row(name, bracketed(*[part for argument in arguments for part in (",", argument)][1:]))


def times(*factors: Part) -> Node:
    return row(*[part for factor in factors for part in (word("\N{THIN SPACE}"), factor)][1:])
