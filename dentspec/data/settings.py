"""The options that say how to read a file."""

import codecs
from dataclasses import dataclass

from dentspec.data.cells import Style
from dentspec.data.dates import ORDERS
from dentspec.errors import DentspecError
from dentspec.expr import Expr
from dentspec.options import Options

READING_OPTIONS = ("sheet", "encoding", "separator", "header", "decimal", "dates")

_SEPARATORS = {",": ",", ";": ";", "|": "|", "tab": "\t"}


@dataclass(frozen=True)
class Settings:
    sheet: Expr | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None  # its line, counting from 1
    style: Style = Style()  # noqa: RUF009


def read_settings(options: Options) -> Settings:
    if encoding := options.text("encoding"):
        try:
            b" ".decode(codecs.lookup(encoding).name, "ignore")
        except (LookupError, ValueError):
            hint = 'common ones are "utf-8", "utf-16", "windows-1252", "gb18030" and "shift_jis"'
            raise DentspecError(f"there is no encoding `{encoding}`", options["encoding"].span, hint) from None
    style = Style(
        decimal=options.choice("decimal", (".", ","), "") or None, dates=options.choice("dates", ORDERS, "") or None
    )
    separator = _SEPARATORS.get(options.choice("separator", _SEPARATORS, ""))
    return Settings(options.get("sheet"), encoding, separator, options.whole("header", 1), style)
