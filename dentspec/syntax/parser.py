"""Text to a Lark tree."""

from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedToken

from dentspec.syntax.characters import bad_character
from dentspec.syntax.mistakes import bad_token
from dentspec.syntax.source import Source
from dentspec.syntax.tokens import as_meant, join_lines


@cache
def _lark(start: str) -> Lark:
    grammar = (files("dentspec") / "grammar" / "dspec.lark").read_text(encoding="utf-8")
    return Lark(grammar, start=start, parser="lalr", lexer="basic", propagate_positions=True)


def parse_tree(source: Source, start: str) -> ParseTree:
    """The tree of the grammar's rule `start`."""
    lark = _lark(start)
    try:
        tokens = join_lines(lark.lex(source.text), source)
    except UnexpectedCharacters as error:
        raise bad_character(source, error.pos_in_stream or 0) from None
    parser: Any = lark.parse_interactive()
    for index, token in enumerate(tokens):
        tokens[index] = as_meant(token, tokens[index + 1 : index + 3], parser.choices())
        try:
            parser.feed_token(tokens[index])
        except UnexpectedToken:
            raise bad_token(source, tokens, index, _expected(lark, tokens[:index])) from None
    tree: ParseTree = parser.feed_eof()
    return tree


def _expected(lark: Lark, tokens: list[Token]) -> set[str]:
    """What can follow. A parser that has failed cannot say: it may have closed the expression first."""
    parser: Any = lark.parse_interactive()
    for token in tokens:
        parser.feed_token(token)
    return set(parser.accepts())
