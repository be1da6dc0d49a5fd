"""The last guard against JAGS's glm module, which is silently biased for counts that fit their model badly.

It looks at the statements as written, since merged rows and the zeros and ones tricks make such nodes too.
"""

from collections import defaultdict
from collections.abc import Sequence

from dentspec.emit.bugs import Statement
from dentspec.graph.expr import Call, Expr, Ref

# The distributions that glm approximates, each with the inverse link by which it knows them.
_APPROXIMATED = {"dpois": "exp", "dbin": "ilogit"}


def suits_glm(statements: Sequence[Statement]) -> bool:
    values = defaultdict[str, list[Expr]](list)
    for statement in statements:
        if statement.relation == "<-":
            values[statement.target.name].append(statement.value)

    def is_call(value: Expr, function: str, seen: frozenset[str]) -> bool:
        if isinstance(value, Ref) and value.name not in seen:
            return any(is_call(other, function, seen | {value.name}) for other in values[value.name])
        return isinstance(value, Call) and value.function == function

    laws = (statement.value for statement in statements if statement.relation == "~")
    return not any(
        is_call(law.arguments[0], _APPROXIMATED[law.function], frozenset())
        for law in laws
        if isinstance(law, Call) and law.function in _APPROXIMATED
    )
