"""Errors for words in the wrong place: what was expected there, and what was probably meant."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

from lark import Token

from dentspec.errors import DentspecError, suggest
from dentspec.syntax.source import Source
from dentspec.syntax.tokens import STATEMENTS

_EXPECTED = {
    "NAME": "a name",
    "NUMBER": "a number",
    "TEXT": "a text in quotes",
    "TILDE": "`~`",
    "EQUAL": "`=`",
    "ON": "`on`",
    "NUMBERED": "`numbered`",
    "IN": "`in`",
    "MORETHAN": "`>`",
    "COMMA": "a comma",
    "RPAR": "`)`",
    "_NEWLINE": "the end of the line",
}
_OPERANDS = ("NAME", "QUOTED_NAME", "NUMBER", "TEXT")
_OPERATORS = ("PLUS", "MINUS", "STAR", "SLASH", "CARET", "COLON", "AND", "OR", "TILDE", "EQUAL", "COMMA")
_MISSPELT_OPERATORS = {"**": "^", "=<": "<=", "=>": ">=", "<>": "!=", "===": "==", "~=": "!="}
_SYNONYMS = {"filter": "keep", "subset": "keep", "where": "keep", "merge": "join", "import": "include", "read": "data"}
_CONTINUATION = "a statement goes on to the next line only while a bracket is open"
_SHOWN = 60  # characters of a word that a message repeats
_WORD = re.compile(rf"[\w.]{{0,{_SHOWN}}}")


@dataclass(frozen=True)
class _Mistake:
    line: list[Token]  # the whole statement, with its line end
    position: int
    expected: set[str]
    follows_comma: bool  # the statement before this one ends with a comma

    @property
    def token(self) -> Token:
        return self.line[self.position]

    @property
    def previous(self) -> Token:
        return self.line[self.position - 1]

    @property
    def touching(self) -> bool:
        return self.previous.end_pos == self.token.start_pos

    @property
    def keyword(self) -> str | None:
        return str(self.line[0]) if self.line[0] in STATEMENTS and self.line[0].type != "NAME" else None


def bad_token(source: Source, line: list[Token], index: int, expected: set[str], follows_comma: bool) -> DentspecError:
    mistake = _Mistake(line, index, expected, follows_comma)
    token, span = mistake.token, source.place(mistake.token)

    if "LET" in expected:
        hint: str | None = _CONTINUATION if token.type in _OPERATORS else "start with a keyword, or with `name ~`"
        return DentspecError(f"a statement cannot start with `{token}`", span, hint)
    if mistake.position == 1 and not mistake.keyword and "TILDE" in expected and (hint := _keyword_hint(mistake)):
        return DentspecError(f"no statement starts with `{line[0][:_SHOWN]}`", source.place(line[0]), hint)
    found = "the line ends" if token == "\n" else f"found `{token.strip('`')[:_SHOWN]}`"
    hint = _operator_hint(mistake) or _name_hint(mistake, source) or _layout_hint(mistake) or _example(mistake)
    return DentspecError(f"expected {_in_words(expected)}, but {found}", span, hint)


def _in_words(expected: set[str]) -> str:
    if {"NAME", "NUMBER"} <= expected:
        return "a name or a value"
    if "RPAR" in expected:
        expected = expected - {"EQUAL"}  # any name in a call could begin an option, but seldom does
    words = [words for kind, words in _EXPECTED.items() if kind in expected]
    if "PLUS" in expected:
        words = ["an operator such as `+`", *(word for word in words if word not in ("`in`", "`>`"))]
    return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _keyword_hint(mistake: _Mistake) -> str | None:
    """For a first word that is followed by something other than `~`, and may be a misspelt keyword."""
    word = mistake.line[0]
    if word.type != "NAME" or (mistake.touching and mistake.token != "\n") or mistake.token in ("=", "<"):
        return None
    if word.lower() in _SYNONYMS:
        return f"did you mean `{_SYNONYMS[word.lower()]}`?"
    if "~" in mistake.line:
        return suggest(word, ("latent", "param", "prior"))
    return suggest(word, STATEMENTS.keys() - {"latent", "param"}) or f"the keywords are {', '.join(STATEMENTS)}"


def _operator_hint(mistake: _Mistake) -> str | None:
    token, line, expected = mistake.token, mistake.line, mistake.expected
    for first, second in pairwise(line[max(0, mistake.position - 1) : mistake.position + 2]):
        if meant := _MISSPELT_OPERATORS.get(first + second):
            return f"write `{meant}`, not `{first}{second}`"
    head = takewhile(lambda word: word not in ("=", "~"), line)
    arrow = any(left + right == "<-" for left, right in pairwise(head)) and expected & {"TILDE", "EQUAL"}
    if (arrow or token == "=") and not mistake.keyword and "TILDE" in expected:
        if mistake.follows_comma:
            return f"{_CONTINUATION}; move this up to the line before"
        return f"write `{line[0]} ~ family(...)` to model it, or `let {line[0]} = ...` to compute it"
    if arrow and {"TILDE", "EQUAL"} <= expected:
        return "write `~` before a distribution or `=` before a value, not `<-`"
    if arrow:
        return f"write `{'=' if 'EQUAL' in expected else '~'}`, not `<-`"
    if token == "=" and "TILDE" in expected:
        return "write `~` before a distribution"
    if token in ("~", "==") and "EQUAL" in expected and "RPAR" not in expected:
        return f"write `=`, not `{token}`"
    if token == "=" and "PLUS" in expected:
        return "write `==` to compare two values"
    if token.type == "BAR":
        return "a group effect has brackets of its own, as in `age + (1 | child)`; in a condition, write `or`"
    if token in ("AND", "OR", "IN") and "PLUS" in expected:
        return f"write `{token.lower()}` in lower case"
    return None


def _name_hint(mistake: _Mistake, source: Source) -> str | None:
    token, previous, expected = mistake.token, mistake.previous, mistake.expected
    if "TEXT" in expected and "NAME" not in expected:
        return None
    if token.type == "TEXT" and "NAME" in expected:
        return f"quotes make a text; a name goes bare or in backticks: `{token[1:-1]}`"
    if not mistake.keyword and mistake.position == 1 and token in (".", "(") and "TILDE" in expected:
        return "a prior starts with `prior`; transform an outcome with `let`; a name with a dot goes in backticks"
    if mistake.touching and token != "\n" and _WORD.fullmatch(previous + token):
        span = source.place(token)
        ahead, behind = span.text[span.column - 1 :], span.text[: span.column - 1][::-1]
        name = _WORD.findall(behind)[0][::-1] + _WORD.findall(ahead)[0]
        return f"if this is one name, put it in backticks: `{name}`"
    return None


def _layout_hint(mistake: _Mistake) -> str | None:
    token, previous = mistake.token, mistake.previous
    if token == "\n" and previous.type in _OPERATORS:
        return _CONTINUATION
    if token.type == "LABEL":
        return "a list takes round brackets, as in `(1, 2)`"
    if token.type in _OPERANDS and previous == "not" and previous.type == "NAME":
        return "put brackets around `not` and its condition"
    among_outcomes = not mistake.keyword and "TILDE" in mistake.expected
    if token.type in _OPERANDS and "EQUAL" in mistake.expected and mistake.keyword == "prior":
        return None  # the `~` is missing, which the example shows
    if token.type in (*_OPERANDS, "LPAR") and (among_outcomes or "PLUS" in mistake.expected):
        return "is an operator or a comma missing? A name with spaces goes in backticks"
    return None


def _example(mistake: _Mistake) -> str | None:
    if mistake.keyword:
        return f"for example: {STATEMENTS[mistake.keyword]}"
    return "for example: y ~ bernoulli(age + (1 | child))" if "TILDE" in mistake.expected else None
