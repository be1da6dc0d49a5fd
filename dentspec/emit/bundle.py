"""The files with which someone can run a model without dentspec."""

import csv
import io

import numpy as np

from dentspec.arrays import Array
from dentspec.cells import as_cell
from dentspec.emit.code import Code, emit
from dentspec.emit.layout import comment
from dentspec.emit.rdump import r_dump
from dentspec.emit.rendering import render
from dentspec.emit.spelling import spell
from dentspec.graph.program import Program

_LARGEST_SEED = 2**31 - 1  # R's integers
# An array of unknowns this small costs little in a block sampler, whether or not it is reported.
_SMALL_ARRAY = 12


def bundle(
    program: Program, target: str, chains: int = 4, warmup: int = 1000, draws: int = 5000, seed: int = 1
) -> dict[str, str]:
    """The text of each file, by name. Write them as UTF-8, without translating line ends."""
    code = emit(program.graph, target)
    generators = np.random.default_rng(seed).spawn(chains)
    points = [code.starts(program.starts(generator)) for generator in generators]
    starts = [r_dump(point) for point in points]
    seeds = [int(generator.integers(1, _LARGEST_SEED)) for generator in generators]
    settings = {"target": target, "chains": chains, "warmup": warmup, "draws": draws}
    if target == "jags":
        files = _jags_files(program, code, settings)
        starts = [
            f'{values}".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {chain_seed}\n'
            for values, chain_seed in zip(starts, seeds, strict=True)
        ]
    else:
        files = _nimble_files(code, {**settings, "seeds": seeds, "shared": _shared_parameters(program, points[0])})
    return {
        "README.txt": render("README.txt", title=comment(program.graph.title), **settings),
        **files,
        **{f"inits{chain}.R": values for chain, values in enumerate(starts, 1)},
        "key.csv": _key(program),
    }


def _jags_files(program: Program, code: Code, settings: dict[str, object]) -> dict[str, str]:
    use_glm = program.use_glm and code.suits_glm
    nodes = dict.fromkeys(spell(output.element) for output in program.outputs)
    # The `jags` program reads no word for infinity.
    finite = {name: np.nan_to_num(array, nan=np.nan) for name, array in code.data.items()}
    return {
        "model.bug": code.text,
        "data.R": r_dump(finite),
        "run.jags": render("run.jags", use_glm=use_glm, nodes=nodes, **settings),
        "run.R": render("rjags.R", use_glm=use_glm, **settings),
    }


def _nimble_files(code: Code, settings: dict[str, object]) -> dict[str, str]:
    return {
        "model.R": code.text,
        "constants.R": r_dump({name: array for name, array in code.data.items() if name in code.constants}),
        "data.R": r_dump({name: array for name, array in code.data.items() if name not in code.constants}),
        "run.R": render("nimble.R", **settings),
    }


def _shared_parameters(program: Program, unknowns: dict[str, Array]) -> list[str]:
    """The unknowns that belong to the whole model, unlike group effects and other values per unit."""
    reported = {output.element.name for output in program.outputs}
    return [name for name, array in unknowns.items() if name in reported or array.size <= _SMALL_ARRAY]


def _key(program: Program) -> str:
    text = io.StringIO()
    rows = [(spell(output.element), as_cell(output.name)) for output in program.outputs]
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows([("node", "parameter"), *rows])
    return text.getvalue()
