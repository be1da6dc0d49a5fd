"""Keeping identifiers and local paths out of the report. Every text in the page passes through `Privacy.scrub`."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from dentspec.figures.elements import Element
from dentspec.report.identifiers import identifiers, mentions
from dentspec.results.record import Record

WITHHELD = "…"
_LABEL = r"""\[\s*(?:"[^\n]*?"|'[^\n]*?'|[^\]\n]*)\s*\]"""
_TEXT = r"""(?:"[^"\n]*"|'[^'\n]*'|["“”„][^"“”„\n]*["“”]|['‘’][^'‘’\n]*['‘’])"""  # noqa: RUF001
_VALUE = rf"(?:{_TEXT}|-?\d[\d.]*)"
_VALUES = rf"(?:{_VALUE}|\((?:{_TEXT}|#[^\n]*\n|[^()\"'#])*\))"
_FILE = re.compile(rf"(?m)(^\s*(?:data|join|include)\s*|\bvalidation\s*=\s*|\bedges\s*\(\s*)({_TEXT})")
_COMMENT = re.compile(rf"{_TEXT}|`[^`\n]*`|{_LABEL}|(#[^\n]*)")
_FOLDERS = re.compile(r"(?<![\w:/\\)])(?:file://|[A-Za-z]:|~\w*|\\|\.\.)?[/\\](?:(?!\s)[^/\\\n]*[^\s/\\][/\\]+)+")
_WORD = re.compile(r"[^\W_]+")


class Privacy:
    def __init__(self, fit: Record, elements: Sequence[Element]) -> None:
        dimensions: dict[str, list[str]] = {}
        for element in elements:
            dimensions.setdefault(element.dimension, []).append(element.label)
        dimensions.pop("", None)
        self.columns = identifiers(fit, dict(dimensions))
        private = {d for d in dimensions if any(mentions(d, column) for column in self.columns)}
        self._labels = {label for dimension in private for label in dimensions[dimension]}
        self._labels |= {
            label for c, labels in self.columns.items() for d in private if mentions(d, c) for label in labels
        }
        self._rules = [(re.compile(rf"(effect\([^\[\n]*?\))\s*{_LABEL}"), rf"\1[{WITHHELD}]")]
        for base in {element.base for element in elements if element.dimension in private}:
            member = base.partition(".")[2] or base
            self._rules.append((re.compile(rf"(?<!\w)({re.escape(member)}`?){_LABEL}"), rf"\1[{WITHHELD}]"))
        if self.columns:
            self._rules += _literals(self.columns)
            texts = [fit.spec_text, fit.description, fit.code, *fit.cautions, *(element.name for element in elements)]
            self._rules += _spellings((label for labels in self.columns.values() for label in labels), texts)
        self.hidden = {
            element.name
            for element in elements
            if not self.is_clean(element.name) or (element.dimension.endswith("_of") and element.label in self._labels)
        }
        if self.hidden:
            self._rules.insert(0, (re.compile(rf"(?<!\w)(?:{_any_of(self.hidden)})(?!\w)"), WITHHELD))

    def scrub(self, text: str) -> str:
        for pattern, replacement in self._rules:
            text = pattern.sub(replacement, text)
        return text

    def is_clean(self, text: str) -> bool:
        return self.scrub(text) == text

    def may_draw(self, texts: Iterable[str]) -> bool:
        """Whether a figure with these texts names no unit. A bare small number is more likely a tick."""
        unwrapped = (" ".join(text.split()) for text in texts)
        return all(self.is_clean(t) and (t not in self._labels or re.fullmatch(r"\d\d?", t)) for t in unwrapped)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the rows that are about single units, or that break results down by an identifier."""
        if set(self.columns) & set(table.columns):
            return table.iloc[:0]
        keep, secret = pd.Series(True, table.index), self._labels | set(self.columns)
        for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
            if name == "unit":
                keep &= column == ""
            elif name not in ("level", "subgroup"):
                keep &= ~column.isin(secret) & column.map(self.is_clean).astype(bool)
        return table[keep].drop(columns="unit", errors="ignore")


def without_folders(spec_text: str) -> str:
    """Each path that a spec reads, and each that a comment gives in full, as the file's name alone."""

    def file_name(found: re.Match[str]) -> str:
        return found[1] + found[2][0] + re.split(r"[/\\]", found[2][1:])[-1]

    return _COMMENT.sub(lambda m: _FOLDERS.sub("", m[0]) if m[1] else m[0], _FILE.sub(file_name, spec_text))


def _literals(columns: Iterable[str]) -> list[tuple[re.Pattern[str], str]]:
    """Values that stand beside an identifier's name, as in `keep child != 17`: those rows are not even in the fit."""
    column = rf"`?(?:{_any_of(columns)})(?!\w)`?"
    name = rf"(?<![\w.])(?:`?factor\({column}\)`?|{column})"
    rules = {
        rf"({name}){_LABEL}": rf"\1[{WITHHELD}]",
        rf"({name}\s*(?:[=!]=|in\b)\s*){_VALUES}": rf"\1{WITHHELD}",
        rf"{_VALUE}(\s*[=!]=\s*{name})": rf"{WITHHELD}\1",
        rf"(^\s*factor\s+{name}\s*,)(?:\s*\w+\s*=\s*(?:{_VALUES}|\w+)[^\S\n]*,?)+": rf"\1 {WITHHELD}",
        rf"({name}: (?:the reference is|no kept row is) ).*": rf"\1{WITHHELD}",
        rf"(where `[^`\n]*{name}[^`\n]*` is |{name} has labels that [^:\n]*: ).*": rf"\1{WITHHELD}",
        rf"(^\s*missing\s+){_VALUE}(?:\s*,\s*{_VALUE})*(\s+in\s[^\n#]*{name})": rf"\1{WITHHELD}\2",
        rf"({name}: [\d,]+ values? of ).*( made blank)": rf"\1{WITHHELD}\2",
    }
    return [(re.compile(pattern, re.IGNORECASE | re.MULTILINE), text) for pattern, text in rules.items()]


def _spellings(labels: Iterable[str], texts: list[str]) -> list[tuple[re.Pattern[str], str]]:
    """Wherever it stands, an identifier that is too distinctive to be anything else."""
    words = set(_WORD.findall("\n".join(texts)))
    present = {
        label
        for label in labels
        if len(label) > (4 if label.replace(".", "").isdigit() else 2) and set(_WORD.findall(label) or [""]) <= words
    }
    return [(re.compile(rf"(?<![^\W_])(?<!\d\.)(?:{_any_of(present)})(?![^\W_])"), WITHHELD)] if present else []


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
