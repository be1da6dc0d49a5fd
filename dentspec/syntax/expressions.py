"""A Lark tree to an `Expr`."""

import math
import re
import unicodedata
from typing import Any

from lark import Tree

from dentspec.errors import DentspecError, Span
from dentspec.expr import Binary, Call, Expr, Labelled, Member, Name, Number, Option, Renamed, Text, Tuple, Unary
from dentspec.limits import MAX_EXPRESSION_DEPTH
from dentspec.syntax.source import Source

type Node = Tree[Any]

_DASHES = re.compile(r"[\u2010-\u2014\u2212]")
_QUOTE_PAIRS = ('""', "''", "\u201c\u201d", "\u2018\u2019")


class ExpressionBuilder:
    def __init__(self, source: Source) -> None:
        self.source = source

    def span(self, node: Node) -> Span:
        return self.source.span(node.meta.start_pos, node.meta.end_pos)

    def expression(self, node: Node, depth: int = 1) -> Expr:
        span = self.span(node)
        if depth > MAX_EXPRESSION_DEPTH:
            message = f"this expression has more than {MAX_EXPRESSION_DEPTH} operators in a row or inside one another"
            raise DentspecError(message, span, "put brackets around groups of terms, or split it with `let`")
        depth += 1
        parts: Any = node.children
        match node.data, parts:
            case "name", _:
                return self.name(node)
            case "number", _:
                return self.number(node)
            case "text", _:
                return self.text(node)
            case "call", _:
                return self._call(node, depth)
            case "brackets", [only]:
                return self.expression(only, depth)
            case "brackets", items:
                return Tuple(span=span, items=tuple(self.expression(item, depth) for item in items))
            case "unary", [operator, operand]:
                return Unary(span=span, operator=_plain(operator), operand=self.expression(operand, depth))
            case "binary", [left, operator, right]:
                left, right = self.expression(left, depth), self.expression(right, depth)
                return Binary(span=span, operator=_plain(operator), left=left, right=right)
            case "not_in", [left, _, _, right]:
                left, right = self.expression(left, depth + 1), self.expression(right, depth + 1)
                among = Binary(span=span, operator="in", left=left, right=right)
                return Unary(span=span, operator="not", operand=among)
            case "renamed", [term, name]:
                return Renamed(span=span, term=self.expression(term, depth), name=self.name(name).name)
            case "member", [owner, member]:
                member = self._call(member, depth + 1) if member.data == "call" else self.name(member)
                return Member(span=span, owner=self.expression(owner, depth), member=member)
            case _:
                base, label = parts
                return Labelled(span=span, base=self.expression(base, depth), label=self._label(label))

    def name(self, node: Node) -> Name:
        name = unicodedata.normalize("NFC", str(node.children[0]).strip("`"))
        if not name.strip():
            raise DentspecError("there is no name between these backticks", self.span(node))
        return Name(span=self.span(node), name=name)

    def number(self, node: Node) -> Number:
        spelling = _plain("".join(map(str, node.children)))
        if math.isinf(float(spelling)):
            raise DentspecError("this number is too large", self.span(node))
        return Number(span=self.span(node), value=float(spelling), spelling=spelling)

    def text(self, node: Node) -> Text:
        return Text(span=self.span(node), value=str(node.children[0])[1:-1])

    def option(self, node: Node, depth: int = 1) -> Option:
        name, value = node.children
        return Option(span=self.span(node), name=self.name(name).name, value=self.expression(value, depth))

    def _call(self, node: Node, depth: int) -> Call:
        function, *parts = node.children
        arguments: list[Expr] = []
        options: list[Option] = []
        for part in parts:
            if part.data == "option":
                options.append(self.option(part, depth))
            elif options:
                message = f"the option `{options[-1].name} = ...` must come after the values without a name"
                raise DentspecError(message, options[-1].span, "move it to the end; to compare two values, write `==`")
            else:
                arguments.append(self.expression(part, depth))
        name = self.name(function).name
        return Call(span=self.span(node), function=name, arguments=tuple(arguments), options=tuple(options))

    def _label(self, token: Any) -> str:
        label: str = token[1:-1].strip()
        if not label:
            raise DentspecError("this label is empty", self.source.place(token), "name a level, as in `y.group[sdf]`")
        return label[1:-1] if len(label) > 1 and label[0] + label[-1] in _QUOTE_PAIRS else label


def _plain(spelling: str) -> str:
    return _DASHES.sub("-", str(spelling))
