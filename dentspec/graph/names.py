"""Identifiers that every target accepts, as close to the user's own words as they can be."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

from dentspec.graph.reserved import RESERVED

_LONGEST = 48
_WORDS = {">=": "from", "<=": "to", "==": "is", "!=": "not", ">": "over", "<": "under", "^2": "squared"}
_LOOP_INDEX = re.compile(r"[ijklmst]\d*")


def identifier(text: str) -> str:
    text = re.sub("|".join(map(re.escape, _WORDS)), lambda found: f"_{_WORDS[found[0]]}_", text)
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    parts = (re.sub(r"[^A-Za-z0-9]+", "_", part).strip("_") for part in unaccented.split("."))
    name = ".".join(part for part in parts if part)[:_LONGEST].rstrip("._")
    if not name[:1].isalpha():
        name = f"x{name}"
    return f"{name}_value" if name in RESERVED or _LOOP_INDEX.fullmatch(name) else name


def allocate(wishes: Iterable[tuple[str, str]]) -> list[str]:
    """A distinct identifier for each (wish, qualifier). The qualifier is added to wishes that clash."""
    wished = [
        (
            identifier(wish),
            identifier(wish if wish.endswith(qualifier) or wish.startswith(f"{qualifier}.") else f"{wish}_{qualifier}"),
        )
        for wish, qualifier in wishes
    ]
    variants: dict[str, set[str]] = {}
    for plain, qualified in wished:
        variants.setdefault(plain, set()).add(qualified)
    taken: set[str] = set()
    names = []
    for plain, qualified in wished:
        stem = qualified if len(variants[plain]) > 1 else plain
        # NIMBLE turns dots into underscores in C++, so names must differ in more than that.
        name = next(n for n in chain([stem], (f"{stem}_{k}" for k in count(2))) if n.replace(".", "_") not in taken)
        taken.add(name.replace(".", "_"))
        names.append(name)
    return names
