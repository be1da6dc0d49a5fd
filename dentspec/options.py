"""Reading the `name = value` options of a statement or call."""

from collections.abc import Collection, Iterable

from dentspec.errors import DentspecError, Mistakes, suggest
from dentspec.expr import Expr, Name, Number, Option, Text, Tuple, Unary


class Options:
    """The options given to `owner`, checked against those it has."""

    def __init__(self, given: Iterable[Option], known: Collection[str], owner: str) -> None:
        self._values: dict[str, Expr] = {}
        mistakes = Mistakes()
        for option in given:
            if option.name not in known:
                hint = suggest(option.name, known, "its options are")
                mistakes.add(DentspecError(f"`{owner}` has no option `{option.name}`", option.span, hint))
            elif option.name in self._values:
                mistakes.add(DentspecError(f"`{option.name}` is given twice", option.span, "keep one of them"))
            self._values[option.name] = option.value
        mistakes.raise_any()

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> Expr:
        return self._values[name]

    def get(self, name: str) -> Expr | None:
        return self._values.get(name)

    def name(self, name: str) -> Name | None:
        value = self.get(name)
        if value is None or isinstance(value, Name):
            return value
        raise DentspecError(f"`{name}` must be a name, not `{value}`", value.span)

    def text(self, name: str) -> str | None:
        return literal(self[name]) if name in self else None

    def choice(self, name: str, choices: Collection[str], default: str) -> str:
        word = self.text(name)
        if word is not None and word not in choices:
            raise DentspecError(f"`{name}` cannot be `{word}`", self[name].span, f"choose from {', '.join(choices)}")
        return word or default

    def flag(self, name: str) -> bool:
        return self.choice(name, ("true", "false"), "false") == "true"

    def number(self, name: str) -> float | None:
        match value := self.get(name):
            case None:
                return None
            case Number():
                return value.value
            case Unary(operator="-", operand=Number(value=size)):
                return -size
        raise DentspecError(f"`{name}` must be a number, not `{value}`", value.span)

    def whole(self, name: str, least: int) -> int | None:
        value = self.number(name)
        if value is not None and (not value.is_integer() or value < least):
            raise DentspecError(f"`{name}` must be a whole number, {least} or more", self[name].span)
        return None if value is None else int(value)


def literal(value: Expr) -> str:
    """A word, a number or a quoted text, as text."""
    match value:
        case Text():
            return value.value
        case Name() | Number() | Unary(operator="-", operand=Number()):
            return str(value)
    raise DentspecError(f"expected a word, a number or a quoted text, not `{value}`", value.span)


def items(value: Expr) -> tuple[Expr, ...]:
    """The members of a bracketed list; a single value is a list of one."""
    return value.items if isinstance(value, Tuple) else (value,)
