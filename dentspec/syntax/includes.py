"""Following `include` lines."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from dentspec.errors import DentspecError, Mistakes, Span, suggest
from dentspec.limits import MAX_INCLUDE_DEPTH, MAX_INCLUDED_FILES, MAX_SPEC_CHARACTERS
from dentspec.syntax.source import Source, check_size, read_text
from dentspec.syntax.spec import Include, Statement
from dentspec.syntax.statements import parse_statements


@dataclass(eq=False)
class File:
    name: str
    included: set["File"] = field(default_factory=set)  # directly or through others


class Reading:
    """The statements of a spec and of all that it includes, in reading order. Each file is read once."""

    def __init__(self, text: str, name: str, folder: Path, path: Path | None, mistakes: Mistakes) -> None:
        self._mistakes = mistakes
        self.statements: list[tuple[Statement, File]] = []
        self.wording: dict[Span, str] = {}
        self.top = File(name)
        self._files = {os.path.realpath(path) if path else "": self.top}
        self._characters = len(text)
        self._full = False  # past a limit, which every later include would break too
        self._read(text, folder, [self.top])

    def _read(self, text: str, folder: Path, chain: list[File]) -> None:
        file = chain[-1]
        parsed = parse_statements(Source(text, file.name), folder, self._mistakes)
        self.wording |= parsed.wording
        for statement in parsed.statements:
            if not isinstance(statement, Include):
                self.statements.append((statement, file))
            elif not self._full:
                with self._mistakes:
                    included = self._include(statement, chain)
                    file.included |= {included, *included.included}

    def _include(self, statement: Include, chain: list[File]) -> File:
        written, span = statement.file.value.replace("\\", "/"), statement.file.span
        path = statement.folder / written
        identity = os.path.realpath(path)
        if known := self._files.get(identity):
            if known in chain:
                circle = " includes ".join(f"`{file.name}`" for file in (*chain[chain.index(known) :], known))
                raise DentspecError(f"the includes go in a circle: {circle}", span, "remove one of these includes")
            return known
        if len(chain) > MAX_INCLUDE_DEPTH:
            raise DentspecError(f"includes are nested more than {MAX_INCLUDE_DEPTH} deep", span)
        if len(self._files) > MAX_INCLUDED_FILES:
            self._full = True
            raise DentspecError(f"a spec can include at most {MAX_INCLUDED_FILES} files", span)
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
            raise DentspecError(f"there is no file `{statement.file.value}` to include", span, _whereabouts(path))
        file = self._files[identity] = File(os.path.normpath(Path(chain[-1].name).parent / written))
        text = read_text(path, file.name, span)
        self._characters += len(text)
        self._full = self._characters > MAX_SPEC_CHARACTERS
        check_size(self._characters, self.top.name, span)
        self._read(text, path.parent, [*chain, file])
        return file


def _whereabouts(path: Path) -> str:
    _, _, beside = next(path.parent.walk(), (path, [], []))
    specs = [name for name in beside if name.endswith(".dspec")]
    return suggest(path.name, specs) or f"a path is relative to the spec that holds it; looked for {path}"
