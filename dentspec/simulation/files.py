"""What `simulate` writes: the data, validation tables, drawn true values, and if need be a spec that fits them."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from dentspec.bind.binder import bind
from dentspec.data.prepare import Source, prepare
from dentspec.errors import DentspecError
from dentspec.features.misclassified.validation import purpose
from dentspec.simulation.design import Design, edge_files, validated
from dentspec.simulation.frames import as_csv, as_frame
from dentspec.simulation.outcomes import definitions
from dentspec.simulation.simulator import Simulation
from dentspec.simulation.truth import SUMMARY
from dentspec.syntax.editing import Editor
from dentspec.syntax.spec import Categories, Data, Join, Missing, Spec


def contents(design: Design, simulation: Simulation, frame: pd.DataFrame, out: Path, drawn: bool) -> dict[str, str]:
    """By file name. `drawn` says whether the user has yet to learn the true values."""
    files = {out.name: as_csv(frame)}
    if drawn:
        files[f"{out.stem}.truth.json"] = json.dumps(simulation.truth, indent=2, ensure_ascii=False) + "\n"
    readings = [name.name for _, name, _ in validated(design.spec)]
    sides = {name: f"{out.stem}.validation{place + 1 if place else ''}.csv" for place, name in enumerate(readings)}
    files |= {file: as_csv(as_frame(simulation.tables[purpose(name)])) for name, file in sides.items()}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, out.name).write_text(files[out.name], encoding="utf-8")
        if not same_spec_fits(design, simulation, Path(folder, out.name)):
            files[f"{out.stem}.fit.dspec"] = _spec_for(design, frame, out, sides)
    return files


def same_spec_fits(design: Design, simulation: Simulation, data: Source) -> bool:
    """Whether the spec as written reads from `data` just what was simulated."""
    if any(validated(design.spec)):
        return False
    try:
        wanted = design.bind(simulation.tables)
    except DentspecError:  # these data defeat any spelling of the model, and `fit` will say why
        return True
    try:
        if (dataset := prepare(design.spec, data)).size != wanted.data.size:
            return False
        found = bind(design.spec, dataset)
    except DentspecError:
        return False
    return [q.name for q in found.quantities] == [q.name for q in wanted.quantities] and all(
        np.array_equal(one.family.recorded(), other.family.recorded(), equal_nan=True)
        for one, other in zip(found.variables, wanted.variables, strict=True)
    )


def refuse_inputs(spec: Spec, others: list[object], folder: Path, files: dict[str, str]) -> None:
    """Not even `overwrite` lets simulated data take the place of real ones."""
    read = [line.folder / line.file.value for line in spec.statements if isinstance(line, Data | Join)]
    read += [line.folder / file.value for line, _, file in validated(spec)]
    read += [line.folder / file.value for line, file in edge_files(spec)]
    read += [Path(spec.name), *(Path(line.span.file) for line in spec.statements)]
    given = [Path(other) for other in others if isinstance(other, str | os.PathLike)]
    read += [file for path in given for file in (path, path / SUMMARY)]
    for target in (folder / name for name in files):
        if target.exists() and any(source.exists() and source.samefile(target) for source in read):
            raise DentspecError(f"{target} is an input of this simulation", hint="choose another name for --out")


def _spec_for(design: Design, frame: pd.DataFrame, out: Path, sides: dict[str, str]) -> str:
    spec, folder = design.spec, out.parent.absolute()
    (moved := Editor(spec.text, spec.name, spec.folder)).move_paths(folder)
    editor, lets = Editor(moved.text(), spec.name, folder), definitions(spec)
    for statement in editor.statements:
        if (flat := design.outcomes.flat(statement, lets)) is None:
            editor.remove(statement)
        elif isinstance(flat, Missing):
            codes, columns = (", ".join(map(editor.wording, parts)) for parts in (flat.codes, flat.columns))
            editor.replace(statement, f"missing {codes} in {columns}")
    for line, name, file in validated(spec.model_copy(update={"statements": editor.statements})):
        if len(line.names) > 1:
            hint = "give each reading a line of its own"
            raise DentspecError("readings that share a line cannot each have a simulated table", line.span, hint)
        editor.replace(file, _quoted(sides[name.name]))
    # A CSV file cannot say that numbers are categories, or in which order categories come.
    undeclared = (
        design.outcomes.used - {line.name.name for line in spec.all(Categories)} - definitions(design.flat(spec)).keys()
    )
    lines = [
        f"factor `{name}`, levels = ({', '.join(map(_quoted, column.cat.categories))})\n"
        for name, column in frame.items()
        if name in undeclared and isinstance(column.dtype, pd.CategoricalDtype)
    ]
    return f"data {_quoted(out.name)}    # simulated\n{''.join(lines)}{editor.text()}"


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'
