"""Logarithms of links, rewritten so that no probability or rate is formed only to underflow."""

from dentspec.graph.expr import Call, Const, Expr, call, exp


def stable_log(x: Expr) -> Expr | None:
    """log(x), if x is built from links, and hence positive."""
    match x:
        case Call("exp", (inner,)):
            return inner
        case Call("ilogit", (Call("negate", (inner,)),)):
            return -call("softplus", inner)
        case Call("ilogit" | "phi" | "icloglog" as link, (inner,)):
            return Call(f"log_{link}", (inner,))
        case Call("-", (Const(1.0), inner)):
            return _stable_log_complement(inner)
        case Call("-", (Call("phi", (upper,)), Call("phi", (lower,)))):
            return call("log_phi_between", lower, upper)
        case Call("*" | "/" as operation, (left, right)):
            first, second = stable_log(left), stable_log(right)
            if first and second:
                return call("+" if operation == "*" else "-", first, second)
    return None


def _stable_log_complement(x: Expr) -> Expr | None:
    match x:
        case Call("ilogit" | "phi" as link, (inner,)):
            return stable_log(Call(link, (-inner,)))
        case Call("icloglog", (inner,)):
            return -exp(inner)
        case Call("exp", (Call("negate", (Call("exp", (inner,)),)),)):
            return Call("log_icloglog", (inner,))
        case Call("exp", (inner,)):
            return call("log1mexp", -inner)
        case Call("-", (Const(1.0), inner)):
            return stable_log(inner)
    return None


def times_log(count: Expr, x: Expr) -> Expr:
    """count log(x), which is 0 where the count is."""
    stable = stable_log(x)
    return count * stable if stable else Call("xlogy", (count, x))
