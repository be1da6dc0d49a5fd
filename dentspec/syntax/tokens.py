"""What happens between the lexer and the parser: continued lines, and keywords that are only names."""

from collections.abc import Container, Iterable, Iterator, Sequence

from lark import Token

from dentspec.errors import DentspecError
from dentspec.limits import MAX_BRACKET_DEPTH
from dentspec.syntax.source import Source

# Each statement's keyword, with an example for error messages.
STATEMENTS = {
    "data": 'data "caries.csv"',
    "join": 'join "children.csv" on child',
    "stack": 'stack left = "CL{tooth}", right = "CR{tooth}"',
    "missing": 'missing 99, "Y" in depth',
    "let": "let older = age > 9",
    "keep": "keep age > 6",
    "factor": 'factor group, reference = "control"',
    "levels": "levels child > tooth",
    "teeth": "teeth tooth numbered fdi",
    "neighbors": "neighbors contact = contacts(tooth, surface, within = child)",
    "latent": "latent ce ~ bernoulli(age)",
    "impute": "impute bmi, income",
    "param": "param scale ~ half_normal(1)",
    "prior": "prior y.age ~ normal(0, 1)",
    "report": "report odds = exp(y.age)",
    "sampling": "sampling chains = 3, draws = 8000",
    "include": 'include "base.dspec"',
}
_INFIX_WORDS = ("and", "or", "in", "as")
_KEYWORDS = {*STATEMENTS, *_INFIX_WORDS, "not", "on", "numbered"}
_OPERAND_STARTS = {"NAME", "QUOTED_NAME", "NUMBER", "TEXT", "LPAR", "MINUS", "WILDCARD"}


def logical_lines(tokens: Iterable[Token], source: Source) -> Iterator[list[Token]]:
    """The tokens of each line, with its end. A line goes on while a bracket is open, and brackets must pair up."""
    kept: list[Token] = []
    opened: list[Token] = []
    for token in tokens:
        if token == "(":
            opened.append(token)
            if len(opened) > MAX_BRACKET_DEPTH:
                raise DentspecError(f"brackets are nested more than {MAX_BRACKET_DEPTH} deep", source.place(token))
        elif token == ")":
            if not opened:
                hint = "remove it, or add the `(` that is missing"
                raise DentspecError("this `)` closes no bracket", source.place(token), hint)
            opened.pop()
        elif opened and token == "~" and token.line != opened[0].line:
            break  # the next statement has begun
        elif opened and token == "\n":
            continue
        kept.append(token)
        if token == "\n":
            yield kept
            kept = []
    if opened:
        hint = "add the `)` that is missing; a statement runs on until its brackets are closed"
        raise DentspecError("this `(` is never closed", source.place(opened[0]), hint)


def as_meant(token: Token, following: Sequence[Token], expected: Container[str]) -> Token:
    """The token, made a name if it is spelt like a keyword but cannot be one before the two `following` it."""
    if token not in _KEYWORDS:
        return token
    if token.type not in expected:
        is_keyword = False
    elif token in STATEMENTS:
        is_keyword = following[0] not in ("~", ",")
    elif token == "not" and "NAME" in expected:
        is_keyword = _starts_operand(following)
    else:
        is_keyword = True
    return token if is_keyword else token.update(type="NAME")


def _starts_operand(tokens: Sequence[Token]) -> bool:
    if not tokens:
        return False
    if tokens[0] in _INFIX_WORDS:  # an operator if an operand follows it, and otherwise a column
        return not _starts_operand(tokens[1:2]) or tokens[1] in _INFIX_WORDS
    return tokens[0].type in _OPERAND_STARTS or tokens[0] in _KEYWORDS
