"""`stack`: from one column per tooth to one row per tooth."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from dentspec.data.cells import Cells, Style, text_array
from dentspec.data.labels import natural, tidy
from dentspec.data.origin import Origin
from dentspec.data.table import Fetch, Table, check_size
from dentspec.errors import DentspecError, counted, listing, suggest
from dentspec.expr import Option, Text
from dentspec.limits import MAX_PLACEHOLDERS
from dentspec.syntax.spec import Stack

type Key = tuple[str, ...]  # one header's values of the placeholders

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# A run of digits or of letters is tried first, so that `{tooth}{site}` splits 16MB after the 16.
_PART = r"([0-9]+|[^\W\d_]+|.+?)"


def stack(table: Table, statement: Stack, notes: list[str]) -> Table:
    names = placeholders(statement)
    found = {pattern.name: _matching(table, pattern, names, notes) for pattern in statement.patterns}
    keys = sorted({key for headers in found.values() for key in headers}, key=lambda key: [*map(natural, key)])
    check_size(table.size * len(keys), "`stack` would make", statement.span)
    rows = np.repeat(np.arange(table.size), len(keys))
    origin = table.origin.take(rows)
    used = {header for headers in found.values() for header in headers.values()}
    columns = {header: fetch for header, fetch in table.taken(rows).items() if header not in used}
    for name in [*names, *(pattern.name for pattern in statement.patterns)]:
        if name in columns:
            raise DentspecError(f"`stack` would make a second column `{name}`", statement.span, "choose another name")
        if name in found:
            parts = [table.columns.get(found[name].get(key, "")) for key in keys]
            columns[name] = partial(_interleaved, parts, origin)
        else:
            columns[name] = partial(_repeated, [key[names.index(name)] for key in keys], origin)
    notes.append(f"stacked {counted(len(used), 'column')} into {counted(len(rows), 'row')}, {len(keys):,} from each")
    for name, headers in found.items():
        if absent := ["/".join(key) for key in keys if key not in headers]:
            notes.append(f"`{name}` has no column for {'/'.join(names)} {listing(absent)}, and is blank there")
    return Table(origin, columns)


def placeholders(statement: Stack) -> list[str]:
    """The names in braces, which every pattern must share."""
    first, *others = map(_names, statement.patterns)
    for pattern, names in zip(statement.patterns[1:], others, strict=True):
        if set(names) != set(first):
            message = f"every pattern needs the same placeholders: {listing([f'{{{name}}}' for name in first])}"
            raise DentspecError(message, pattern.value.span)
    return first


def _pieces(pattern: Option) -> list[str]:
    """Fixed text and placeholders' names, in turn."""
    return _PLACEHOLDER.split(tidy(pattern.value.value)) if isinstance(pattern.value, Text) else []


def _names(pattern: Option) -> list[str]:
    names = [name.strip() for name in _pieces(pattern)[1::2]]
    if not 0 < len(names) <= MAX_PLACEHOLDERS or len(set(names)) < len(names):
        message = f"a pattern is quoted text with 1 to {MAX_PLACEHOLDERS} different placeholders"
        raise DentspecError(message, pattern.value.span, f'for example, `{pattern.name} = "PD{{tooth}}"`')
    return names


def _shape(pattern: Option) -> str:
    return _PART.join(map(re.escape, _pieces(pattern)[::2]))


def fits(table: Table, pattern: Option) -> bool:
    return any(re.fullmatch(_shape(pattern), header, re.IGNORECASE) for header in table.columns)


def _matching(table: Table, pattern: Option, names: list[str], notes: list[str]) -> dict[Key, str]:
    shape, own = _shape(pattern), _names(pattern)
    keys = {
        header: tuple(_unpadded(found[own.index(name) + 1]) for name in names)
        for header in table.columns
        if (found := re.fullmatch(shape, header, re.IGNORECASE))
    }
    if len(set(keys.values())) < len(keys):  # letter case tells d16 from D16
        keys = {header: key for header, key in keys.items() if re.fullmatch(shape, header)} or keys
    if not keys:
        hint = suggest("".join(_pieces(pattern)[::2]), table.columns, "its columns are")
        raise DentspecError(f"no column of {table.origin.name} fits {pattern.value}", pattern.value.span, hint)
    if strays := _strays(keys):
        notes.append(f"{pattern.value} leaves out {listing(strays)}: the other columns that fit it are numbered")
    headers: dict[Key, str] = {}
    for header, key in keys.items():
        if header not in strays and headers.setdefault(key, header) != header:
            message = f"the columns `{headers[key]}` and `{header}` are both {'/'.join(names)} {'/'.join(key)}"
            raise DentspecError(message, pattern.value.span, "rename or remove one")
    return headers


def _unpadded(part: str) -> str:
    return part.lstrip("0") or "0" if part.isdigit() else part


def _strays(keys: dict[str, Key]) -> list[str]:
    """Headers with a word where most have a number: `CL{tooth}` does not mean CLINIC. A letter may be a tooth."""
    numbered = [2 * sum(map(str.isdigit, parts)) > len(parts) for parts in zip(*keys.values(), strict=True)]
    return [
        header
        for header, key in keys.items()
        if any(usual and len(part) > 1 and not part.isdigit() for usual, part in zip(numbered, key, strict=True))
    ]


def _repeated(labels: list[str], origin: Origin) -> Cells:
    rows = np.tile(np.arange(len(labels)), len(origin.numbers) // len(labels))
    return Cells(text_array(labels), rows, origin, Style())


def _interleaved(parts: list[Fetch | None], origin: Origin) -> Cells:
    present = {k: fetch() for k, fetch in enumerate(parts) if fetch}
    rows = np.full((len(origin.numbers) // len(parts), len(parts)), -1, dtype=np.int64)
    offset = 0
    for k, cells in present.items():
        rows[:, k] = np.where(cells.rows < 0, -1, cells.rows + offset)
        offset += len(cells.texts)
    texts = pa.concat_arrays([cells.texts.cast(pa.large_string()) for cells in present.values()])
    first, *others = present.values()
    style = first.style
    if any(other.style != style for other in others):
        style = replace(style, categorical=False, order=None, value_labels={})
    source = first.origin.take(np.repeat(np.arange(len(rows)), len(parts)))
    return Cells(texts, rows.ravel(), source, style)
