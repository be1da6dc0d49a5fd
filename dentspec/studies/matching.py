"""Which true value each fitted parameter is judged against."""

import re
from collections.abc import Collection, Mapping, Sequence

from dentspec.errors import DentspecError, suggest
from dentspec.simulation.truth import loosely

type Matches = str | Sequence[str] | Mapping[str, str]


def read_matches(matches: Matches, fitted: Collection[str], true: Collection[str]) -> list[tuple[str, str]]:
    """Pairs of a fitted name and a true one, the narrowest first. Either side may be written first."""
    if isinstance(matches, Mapping):
        written = list(matches.items())
    else:
        written = [_split(text) for text in ([matches] if isinstance(matches, str) else matches)]
    pairs = []
    for left, right in written:
        usable = (pair for pair in ((left, right), (right, left)) if any(_partner(n, [pair], true) for n in fitted))
        if (pair := next(usable, None)) is None:
            known = [*fitted, *true]
            odd = next((side for side in (left, right) if all(_rest(name, side) is None for name in known)), left)
            message = f"`{left}={right}` pairs no fitted parameter with a true one"
            raise DentspecError(message, hint=suggest(odd, known, "the parameters are"))
        pairs.append(pair)
    return sorted(pairs, key=lambda pair: -len(pair[0]))


def paired(fitted: Collection[str], true: Collection[str], matches: list[tuple[str, str]]) -> dict[str, str]:
    found = ((name, _partner(name, matches, true) or name) for name in fitted)
    return {name: partner for name, partner in found if partner in true}


def _split(text: str) -> tuple[str, str]:
    # A comparison in a term's name has no lone equals sign.
    sides = re.split(r"(?<![=<>!])=(?!=)", str(text))
    if len(sides) != 2 or not all(side.strip() for side in sides):
        raise DentspecError(f"cannot read the match `{text}`", hint="write FITTED=TRUE, as in y.report=y.exposed")
    return sides[0].strip(), sides[1].strip()


def _rest(name: str, start: str) -> str | None:
    """What follows `start` in a name, if that is the name itself, its variable or its part before the label."""
    rest = loosely(name).removeprefix(loosely(start))
    return rest if loosely(name).startswith(loosely(start)) and rest[:1] in ("", ".", "[") else None


def _partner(name: str, matches: list[tuple[str, str]], true: Collection[str]) -> str | None:
    wanted = (loosely(other) + rest for own, other in matches if (rest := _rest(name, own)) is not None)
    return next((each for text in wanted for each in true if loosely(each) == text), None)
