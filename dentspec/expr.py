"""The one expression tree of the language. Formulas, `let`, priors and `report` interpret it after parsing."""

from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict

from dentspec.errors import Span


class Syntax(BaseModel):
    """Anything written in a spec."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    span: Span


class Expr(Syntax):
    def children(self) -> tuple["Expr", ...]:
        return ()

    def walk(self) -> Iterator["Expr"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def names(self) -> list["Name"]:
        return [node for node in self.walk() if isinstance(node, Name)]


class Number(Expr):
    value: float
    spelling: str

    def __str__(self) -> str:
        return self.spelling


class Text(Expr):
    value: str

    def __str__(self) -> str:
        return f'"{self.value}"'


class Name(Expr):
    """A bare or backticked name. The wildcard in `*.sd` is the name `*`."""

    name: str

    def __str__(self) -> str:
        return self.name


class Option(Syntax):
    """`name = value`, in a call or after a statement."""

    name: str
    value: Expr

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


class Call(Expr):
    function: str
    arguments: tuple[Expr, ...] = ()
    options: tuple[Option, ...] = ()

    def children(self) -> tuple[Expr, ...]:
        return (*self.arguments, *(option.value for option in self.options))

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, (*self.arguments, *self.options)))})"


class Tuple(Expr):
    items: tuple[Expr, ...]

    def children(self) -> tuple[Expr, ...]:
        return self.items

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


class Unary(Expr):
    operator: str  # "-" or "not"
    operand: Expr

    def children(self) -> tuple[Expr, ...]:
        return (self.operand,)

    def __str__(self) -> str:
        return f"{'not ' if self.operator == 'not' else '-'}{_bracketed(self.operand, _strength(self))}"


class Binary(Expr):
    operator: str  # a key of STRENGTH
    left: Expr
    right: Expr

    def children(self) -> tuple[Expr, ...]:
        return self.left, self.right

    def __str__(self) -> str:
        own, power = STRENGTH[self.operator], self.operator == "^"
        gap = "" if self.operator in "^:" else " "
        right = _bracketed(self.right, STRENGTH["negate"] if power else own + 1)
        text = f"{_bracketed(self.left, own + power)}{gap}{self.operator}{gap}{right}"
        return f"({text})" if self.operator in ("|", "||") else text


class Member(Expr):
    """`owner.member`, part of a parameter's name. `y.a:b` is the `:` of `y.a` and `b`."""

    owner: Expr
    member: Name | Call

    def __str__(self) -> str:
        return f"{self.owner}.{self.member}"


class Labelled(Expr):
    """`base[label]`, part of a parameter's name."""

    base: Expr
    label: str

    def __str__(self) -> str:
        return labelled(str(self.base), self.label)


class Renamed(Expr):
    """`term as name`."""

    term: Expr
    name: str

    def children(self) -> tuple[Expr, ...]:
        return (self.term,)

    def __str__(self) -> str:
        return f"{_bracketed(self.term, STRENGTH['as'] + 1)} as {self.name}"


# How tightly each operator binds. `^` groups to the right, all others to the left.
STRENGTH = (
    {"|": 0, "||": 0, "or": 1, "and": 2, "not": 3}
    | dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in"), 4)
    | {"+": 5, "-": 5, "as": 6, "*": 7, "/": 7, "negate": 8, "^": 9, ":": 10}
)
_TIGHTEST = max(STRENGTH.values()) + 1


def labelled(base: str, label: str) -> str:
    """The canonical name of one element of a parameter."""
    return f'{base}["{label}"]' if "[" in label or "]" in label else f"{base}[{label}]"


def _strength(node: Expr) -> int:
    match node:
        case Binary(operator=operator) if operator not in ("|", "||"):
            return STRENGTH[operator]
        case Unary(operator=operator):
            return STRENGTH["not" if operator == "not" else "negate"]
        case Renamed():
            return STRENGTH["as"]
    return _TIGHTEST


def _bracketed(node: Expr, needed: int) -> str:
    return str(node) if _strength(node) >= needed else f"({node})"
