import math

import pytest

from dentspec.data.columns import Factor
from dentspec.data.prepare import prepare
from dentspec.errors import DentspecError
from dentspec.syntax.load import parse_expression, parse_spec


class Desk:
    """Writes files in a folder and prepares specs against them."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def spec(self, text):
        return parse_spec(text, folder=self.folder)

    def prepare(self, content, statements="", options="", name="t.csv"):
        if content is not None:
            self.write(name, content)
        return prepare(self.spec(f'data "{name}"{", " if options else ""}{options}\n{statements}'))

    def values(self, data, expression):
        """Numbers or labels, with None for a blank."""
        column = data.evaluate(parse_expression(expression))
        if isinstance(column, Factor):
            return [column.labels[code] if code >= 0 else None for code in column.codes]
        return [None if math.isnan(value) else value for value in column.values.tolist()]

    def read(self, content, expression, statements="", options="", name="t.csv"):
        return self.values(self.prepare(content, statements, options, name), expression)

    def refusal(self, *arguments, **options):
        with pytest.raises(DentspecError) as caught:
            self.read(*arguments, **options)
        return f"{caught.value.message} | {caught.value.hint}"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
