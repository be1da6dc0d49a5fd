"""Changes to a spec that mostly leave it grammatical, so that it gets past the parser to the binder."""

import re
from random import Random

from dentspec.features.registry import FAMILIES, TERMS
from dentspec.model.priors import SHAPES

_WORD = re.compile(r'"[^"\n]*"|[^\W\d]\w*|[0-9.]+(?:e-?[0-9]+)?|[=!<>]=|\|\||\s+|.')
_NUMBERS = ["0", "1", "2", "-1", "0.5", "3", "99", "1000", "1e-300", "1e300", "1e18", "0.999999"]
_OPERATORS = ["+", "-", "*", "/", "^", ":", "==", "!=", "<", ">=", " and ", " or ", " in ", " as ", ".", ","]
_FUNCTIONS = [
    *"log exp sqrt abs present center scale factor I jaw tooth_type mean sd logit inv_logit".split(),  # noqa: SIM905
    *FAMILIES,
    *TERMS,
    *SHAPES,
]
_OPTIONS = sorted(
    {option for family in FAMILIES.values() for option in family.OPTIONS}
    | {"per", "by", "within", "centered", "of", "zero", "atoms", "concentration", "likelihood", "reference", "levels"}
)
# N stands for a name in the spec, E for a new expression, and # for a number.
_EXPRESSIONS = ["N", "N", "#", "F(E)", "(E O E)", "(E | N)", "(E || N)", "if(E, E, E)", "(E, E)", "-E", "not E", '"A"']
_STATEMENTS = [
    *("let N = E", "let z = E", "keep E", "missing # in N", "factor N", "factor N, reference = E", "impute N"),
    *("levels N > N", "teeth N numbered fdi", "N ~ F(E)", "N, N ~ F(E)", "latent z ~ F(E)", "param z ~ F(E)"),
    *("prior N.N ~ F(E, E)", "prior *.sd ~ F(E)", "prior N.N = E", "report z = E", "report z = F(N.N) O E"),
    *('stack z = "N{k}"', "neighbors z = lattice(E, E)", "neighbors z = all_pairs(within = E)"),
]


def mutate(text: str, donors: list[str], random: Random) -> str:
    lines, words = text.splitlines(), _WORD.findall(text) or ["y"]
    names = [word for word, after in zip(words, [*words[1:], ""], strict=True) if word.isidentifier() and after != "("]

    def written(template: str, depth: int = 0) -> str:
        def part(found: re.Match[str]) -> str:
            if found[0] == "E":
                return written(random.choice(_EXPRESSIONS[: 3 if depth > 1 else None]), depth + 1)
            return random.choice({"N": names or ["y"], "#": _NUMBERS, "F": _FUNCTIONS, "O": _OPERATORS}[found[0]])

        return re.sub("[EN#FO]", part, template)

    match random.randrange(10):
        case 0:
            return "\n".join([*lines, written(random.choice(_STATEMENTS))])
        case 1:
            return "\n".join([*lines, random.choice(random.choice(donors).splitlines()[1:])])
        case 2 if lines:
            lines.pop(random.randrange(len(lines)))
            return "\n".join(lines)
    # The first line names the table, without which little else is reached.
    start = words.index("\n") if "\n" in words else 0
    place = random.choice([k for k in range(start, len(words)) if not words[k].isspace()] or [0])
    word, is_called = words[place], words[place + 1 : place + 2] == ["("]
    if word == ")":
        words[place] = written(random.choice([f", {random.choice(_OPTIONS)} = E)", " + E)", " O E)"]))
    elif word.isidentifier() or word[0] in '0123456789"':
        words[place] = written("F" if is_called else random.choice(["N", "#", "E"]))
    else:
        words[place] = written("O")
    return "".join(words)
