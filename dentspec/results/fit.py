"""A fitted model, and saving and reopening it."""

import csv
import io
import platform
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import pandas as pd
import xarray as xr

from dentspec.engines.chains import engine_named
from dentspec.engines.names import unused
from dentspec.engines.run import Run
from dentspec.engines.settings import Settings
from dentspec.graph.program import Program
from dentspec.results.atomic import replace_files
from dentspec.results.folder import Folder, earlier_files
from dentspec.results.manifest import (
    CODE,
    DESCRIPTION,
    DRAWS,
    MANIFEST,
    SPEC,
    SUMMARY,
    TABLES,
    UNITS,
    damaged,
    read_manifest,
    render_manifest,
)
from dentspec.results.summary import as_text, summarise
from dentspec.results.tables import Layout, from_csv, to_csv
from dentspec.results.tree import build_tree
from dentspec.results.units import unit_tables
from dentspec.results.verdict import verdict

_IN_MANIFEST = ("converged", "verdict", "cautions", "engine", "versions", "spec_folder", "data_source")
_LONGEST_FILE_STEM = 50  # characters, of up to four bytes each
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    _summary: pd.DataFrame
    idata: xr.DataTree
    units: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]
    converged: bool
    verdict: str
    cautions: list[str]
    engine: str
    settings: Settings
    versions: dict[str, str]
    spec_text: str
    spec_folder: str  # that the spec's paths are relative to
    data_source: str  # the file, or "DataFrame", that replaced the spec's own; otherwise empty
    code: str
    description: str

    @classmethod
    def from_run(
        cls,
        run: Run,
        program: Program,
        *,
        spec_text: str,
        code: str,
        description: str,
        cautions: list[str],
        spec_folder: str = ".",
        data_source: str = "",
        tables: Mapping[str, pd.DataFrame] = {},
        units: Mapping[str, pd.DataFrame] = {},
    ) -> Self:
        packages = ("dentspec", "numpy", *engine_named(run.engine).PACKAGES)
        return cls(
            summarise(run, program),
            build_tree(run, program),
            unit_tables(run.units) | dict(units),
            dict(tables),
            run.converged,
            verdict(run, program),
            list(cautions),
            run.engine,
            run.settings,
            {"python": platform.python_version()} | {name: version(name) for name in packages},
            spec_text,
            spec_folder,
            data_source,
            code,
            description,
        )

    def summary(self) -> pd.DataFrame:
        """One row for each parameter."""
        return self._summary.copy()

    def __repr__(self) -> str:
        return "\n\n".join([as_text(self._summary), self.verdict, *self.cautions])

    def save(self, folder: Folder, overwrite: bool = False) -> None:
        """Write the fit into `folder`, leaving its other files alone. `overwrite` replaces an earlier fit."""
        folder = Path(folder)
        earlier = earlier_files(folder, overwrite)
        files = {SPEC: self.spec_text.encode(), CODE: self.code.encode(), DESCRIPTION: self.description.encode()}
        # Made in memory, because HDF5 does not recover from a full disk.
        files[DRAWS] = bytes(self.idata.to_netcdf(engine="h5netcdf"))
        files[SUMMARY], summary = to_csv(self._summary.reset_index(), SUMMARY)
        layouts: dict[str, dict[str, Any]] = {UNITS: {}, TABLES: {}}
        for kind, tables in ((UNITS, self.units), (TABLES, self.tables)):
            for name, file in _table_files(tables, folder, kind, earlier).items():
                files[file], layout = to_csv(tables[name], file)
                layouts[kind][name] = asdict(layout)
        # The manifest goes in last and out first, so even a power cut cannot leave two fits mixed under it.
        files[MANIFEST] = render_manifest(
            {name: getattr(self, name) for name in _IN_MANIFEST}
            | {"seed": self.settings.seed, "settings": asdict(self.settings), "files": list(files)}
            | {"summary": asdict(summary), **layouts}
        )
        replace_files(folder, files, earlier)


def open_fit(folder: Folder) -> Fit:
    """Read a saved fit into memory."""
    folder = Path(folder)
    fields = read_manifest(folder)

    def read[T](file: str, parse: Callable[[bytes], T]) -> T:
        try:
            if file not in fields["files"]:
                raise ValueError("it is not one of the fit's files")
            return parse((folder / file).read_bytes())
        except (OSError, ValueError, LookupError, RuntimeError, csv.Error) as error:
            raise damaged(folder, file, error) from error

    def table(recorded: dict[str, Any]) -> pd.DataFrame:
        layout = Layout(**recorded)
        return read(layout.file, lambda content: from_csv(content, layout))

    try:
        return Fit(
            table(fields["summary"]).set_index("parameter"),
            read(DRAWS, _load_tree),
            {level: table(layout) for level, layout in fields[UNITS].items()},
            {name: table(layout) for name, layout in fields[TABLES].items()},
            **{name: fields[name] for name in _IN_MANIFEST},
            settings=Settings(**fields["settings"]),
            spec_text=read(SPEC, bytes.decode),
            code=read(CODE, bytes.decode),
            description=read(DESCRIPTION, bytes.decode),
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, MANIFEST, error) from error


def _load_tree(content: bytes) -> xr.DataTree:
    return xr.load_datatree(io.BytesIO(content), engine="h5netcdf")


def _table_files(levels: Iterable[str], folder: Path, kind: str, earlier: list[str]) -> dict[str, str]:
    """A name for each table's file that is legal on every system, and that no file of the user's has."""
    others = [path for path in (folder / kind).glob("*") if f"{kind}/{path.name}" not in earlier]
    taken, files = _WINDOWS_DEVICES | {path.stem.lower() for path in others if path.suffix.lower() == ".csv"}, {}
    for level in levels:
        stem = unused(re.sub(r"[^\w-]+", "_", level.lower())[:_LONGEST_FILE_STEM].strip("_-") or "unit", taken)
        taken.add(stem)
        files[level] = f"{kind}/{stem}.csv"
    return files
