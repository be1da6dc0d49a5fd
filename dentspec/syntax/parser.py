"""Text to Lark trees, one for each statement."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, ParseTree, Token, UnexpectedCharacters, UnexpectedToken

from dentspec.errors import DentspecError, Mistakes
from dentspec.syntax.characters import bad_character
from dentspec.syntax.mistakes import bad_token
from dentspec.syntax.recovery import next_statement
from dentspec.syntax.source import Source
from dentspec.syntax.tokens import as_meant, logical_lines


@cache
def _lark(start: str) -> Lark:
    grammar = (files("dentspec") / "grammar" / "dspec.lark").read_text(encoding="utf-8")
    return Lark(grammar, start=start, parser="lalr", lexer="basic", propagate_positions=True)


def statement_trees(source: Source, mistakes: Mistakes) -> Iterator[ParseTree]:
    """Those of the statements that are well formed. After one that is not, reading resumes at the next."""
    lark, position, follows_comma = _lark("line"), 0, False
    while position < len(source.text):
        try:
            for line in _lines(lark, source, position):
                if len(line) > 1:
                    nodes: list[Any] = _tree(lark, source, line, follows_comma).children
                    yield nodes[0]
                    follows_comma = line[-2] == ","
                position = line[-1].end_pos or 0
        except DentspecError as error:
            mistakes.add(error)
            assert error.span is not None
            position, follows_comma = next_statement(source, position, error.span.line), False


def expression_tree(source: Source) -> ParseTree:
    lark = _lark("lone_expression")
    nodes: list[Any] = _tree(lark, source, [token for line in _lines(lark, source, 0) for token in line]).children
    tree: ParseTree = nodes[0]
    return tree


def _lines(lark: Lark, source: Source, position: int) -> Iterator[list[Token]]:
    try:
        # Blanks stand for what has been read, so that positions are those of the whole text.
        yield from logical_lines(lark.lex(" " * position + source.text[position:]), source)
    except UnexpectedCharacters as error:
        raise bad_character(source, error.pos_in_stream or 0) from None


def _tree(lark: Lark, source: Source, tokens: list[Token], follows_comma: bool = False) -> ParseTree:
    parser: Any = lark.parse_interactive()
    for index, token in enumerate(tokens):
        tokens[index] = as_meant(token, tokens[index + 1 : index + 3], parser.choices())
        try:
            parser.feed_token(tokens[index])
        except UnexpectedToken:
            raise bad_token(source, tokens, index, _expected(lark, tokens[:index]), follows_comma) from None
    tree: ParseTree = parser.feed_eof()
    return tree


def _expected(lark: Lark, tokens: list[Token]) -> set[str]:
    """What can follow. A parser that has failed cannot say: it may have closed the expression first."""
    parser: Any = lark.parse_interactive()
    for token in tokens:
        parser.feed_token(token)
    return set(parser.accepts())
