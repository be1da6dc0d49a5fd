"""Syntax errors, in words."""

from lark import Token

from dentspec.errors import DentspecError
from dentspec.syntax.source import Source


def bad_character(source: Source, position: int) -> DentspecError:
    return DentspecError(f"unexpected `{source.text[position]}`", source.span(position, position + 1))


def bad_token(source: Source, tokens: list[Token], index: int, expected: set[str]) -> DentspecError:
    return DentspecError(f"unexpected `{tokens[index].strip() or 'end of line'}`", source.place(tokens[index]))
