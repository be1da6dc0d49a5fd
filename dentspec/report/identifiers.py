"""Which columns of a fit identify people or other units."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dentspec.arrays import constant_within
from dentspec.data.columns import Factor, Level
from dentspec.data.dataset import Dataset
from dentspec.errors import DentspecError, Span
from dentspec.expr import Name
from dentspec.results.record import Record

_WHO = "id|name|surname|initials|mrn|ssn|nhs|seqn|record|patient|subject|participant|person|child|pupil|family|school"
_ONLY_WHO = re.compile(rf"(?:(?:{_WHO})[\W_]*)+(?:no|nr|num|number|code)?", re.IGNORECASE)
_PARTLY_WHO = re.compile(r"(?:^|[\W_])(?i:id|name)(?:$|[\W_])|[a-z](?:ID|Id|Name)$")
_FEW, _MANY = 5, 20  # categories
_PLACES = 52  # teeth have no more numbers than this
_FEWEST_ROWS = 3  # for each category, on average

type Labels = dict[str, Collection[str]]  # by column


@dataclass(frozen=True)
class _Column:
    name: str
    labels: Collection[str]
    is_key: bool = False  # of a level, and not just a place within a unit, as a surface is
    is_thin: bool = False  # as categories, each stands for a single unit or a few rows
    is_factor: bool = False

    @property
    def identifies(self) -> bool:
        size = len(self.labels)
        if _ONLY_WHO.fullmatch(self.name):
            return self.is_key or size > 2
        many = size > _MANY and not self._all(r"\d\d?")
        serial = self._all(r".*\d{3}.*") and not self._all(r"(19|20)\d\d(\D.*)?|\D*\d+[05]\D*")  # not years or doses
        by_labels = self.is_factor and (many or serial)
        return size > _FEW and bool(self.is_key or self.is_thin or by_labels or _PARTLY_WHO.search(self.name))

    def _all(self, pattern: str) -> bool:
        return all(re.fullmatch(pattern, label) for label in self.labels)


def identifiers(fit: Record, dimensions: Labels) -> Labels:
    """`dimensions` are those of the summarised parameters."""
    found: dict[str, set[str]] = {}
    for column in _from_data(fit, dimensions) if fit.replayable else _from_results(fit, dimensions):
        if column.identifies:
            found.setdefault(column.name, set()).update(column.labels)
    return dict(found)


def mentions(dimension: str, column: str) -> bool:
    """Whether a dimension such as `arm:factor(child)` or `child_2` comes from a column."""
    return bool(re.search(rf"(?<!\w){re.escape(column)}(?:_\d+)?(?!\w)", dimension, re.IGNORECASE))


def _from_results(fit: Record, dimensions: Labels) -> Iterator[_Column]:
    """Format 1 kept no data, so only the names and the per-unit tables can tell."""
    for table in fit.units.values():
        for name, column in table.items():
            if column.dtype != float and name not in ("line", "row", "part", "tooth"):
                yield _Column(str(name), set(column), is_key=True)
    for name, labels in dimensions.items():
        yield _Column(name.removeprefix("factor(").removesuffix(")"), labels, is_factor=not name.endswith("_of"))
    for word in set(re.findall(r"(\w+)`?\s*(?:[=!]=|in\b)", fit.spec_text)):
        yield _Column(word, (), is_key=True)


def _from_data(fit: Record, dimensions: Labels) -> Iterator[_Column]:
    model = fit.model
    levels = [*model.levels, *(group.level for predictor in model.predictors for group in predictor.groups)]
    keys = {name.casefold() for level in levels for name in _own_keys(level)}
    for data in (model.data, *model.data.sides.values()):
        for name in data.names():
            with suppress(DentspecError):  # a column that cannot be read as categories labels nothing
                if name.casefold() != (data.tooth_column or "").casefold():
                    used = any(mentions(dimension, name) for dimension in dimensions) or _picked(fit.spec_text, name)
                    yield _column(data, name, name.casefold() in keys, used, levels if data is model.data else [])


def _picked(spec_text: str, column: str) -> bool:
    """Whether the spec picks rows by what may be a serial number or a date, as in `keep pid != 10423`."""
    pattern = rf"(?<![\w.]){re.escape(column)}`?\s*(?:[=!]=|in\s*\([\s\d,]*?)\s*['\"]?(?!9+\b)\d{{3,}}(?![\d.])"
    return bool(re.search(pattern, spec_text, re.IGNORECASE))


def _own_keys(level: Level) -> Iterator[str]:
    """Its identifying columns, less inner ones that recur in many units."""
    for place, (name, key) in enumerate(level.keys.items()):
        if not place or len(key.labels) > min(_PLACES, level.size / 2):
            yield name


def _column(data: Dataset, name: str, is_key: bool, as_labels: bool, levels: list[Level]) -> _Column:
    source = Name(span=Span("", 1, 1, 1, ""), name=name)
    is_factor = is_key or as_labels or isinstance(data.column(source), Factor)
    if not (is_factor or _ONLY_WHO.fullmatch(name) or _PARTLY_WHO.search(name)):
        return _Column(name, ())
    factor = data.categories(source)
    size = len(factor.labels)
    one_each = any(level.size == size and constant_within(factor.codes, level.codes) for level in levels)
    return _Column(name, factor.labels, is_key, is_factor and (one_each or data.size < _FEWEST_ROWS * size), is_factor)
