"""All that is kept of a fitted model, and saving and reopening it."""

import csv
import io
import platform
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import pandas as pd
import xarray as xr

from dentspec.bind.binder import bind
from dentspec.data.archive import Archive
from dentspec.data.prepare import prepare
from dentspec.engines.chains import engine_named
from dentspec.engines.joint import JointDraws
from dentspec.engines.names import unused
from dentspec.engines.run import Run
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError, listing
from dentspec.graph.program import Program
from dentspec.model.model import BoundModel
from dentspec.results.atomic import replace_files
from dentspec.results.claim import claimed
from dentspec.results.folder import earlier_files
from dentspec.results.manifest import (
    CODE,
    DATA,
    DESCRIPTION,
    DRAWS,
    JOINT,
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
from dentspec.syntax.load import parse_spec

_IN_MANIFEST = ("converged", "verdict", "cautions", "engine", "versions", "spec_folder", "data_source", "prior_only")
_LONGEST_FILE_STEM = 50  # characters, of up to four bytes each
_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


@dataclass(frozen=True, eq=False, repr=False)
class Record:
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
    prior_only: bool
    # Fits of format 1 have neither of these.
    _archive: Archive | None
    _joint: JointDraws | None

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
        prior_only: bool = False,
        archive: Archive | None = None,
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
            prior_only,
            archive,
            run.joint,
        )

    @property
    def replayable(self) -> bool:
        """Whether it has `archive`, `joint` and `model`."""
        return self._archive is not None

    @property
    def archive(self) -> Archive:
        return _kept(self._archive)

    @property
    def joint(self) -> JointDraws:
        return _kept(self._joint)

    @cached_property
    def model(self) -> BoundModel:
        """The spec, bound again to the data that it was fitted to."""
        spec = parse_spec(self.spec_text, SPEC, Path(self.spec_folder))
        model = bind(spec, prepare(spec, Archive(self.archive.tables, checked=True)))
        if changed := sorted({quantity.name for quantity in model.quantities} ^ set(self._summary.index)):
            message = f"the fit's spec and data no longer give the parameters of its draws: {listing(changed)}"
            raise DentspecError(message, hint=f"if {SPEC} was edited, restore it or fit again")
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # a bound model cannot be pickled

    def summary(self) -> pd.DataFrame:
        """One row for each parameter."""
        return self._summary.copy()

    def __repr__(self) -> str:
        return "\n\n".join([as_text(self._summary), self.verdict, *self.cautions])

    def write(self, folder: Path, overwrite: bool, to_follow: Sequence[str] = ()) -> None:
        """`to_follow` are files of the fit that the caller will add, once the results are safe."""
        with claimed(folder):
            self._write(folder, earlier_files(folder, overwrite), to_follow)

    def _write(self, folder: Path, earlier: list[str], to_follow: Sequence[str]) -> None:
        files = {SPEC: self.spec_text.encode(), CODE: self.code.encode(), DESCRIPTION: self.description.encode()}
        # Made in memory, because HDF5 does not recover from a full disk.
        files[DRAWS] = bytes(self.idata.to_netcdf(engine="h5netcdf"))
        files[SUMMARY], summary = to_csv(self._summary.reset_index(), SUMMARY)
        if self.replayable:
            files |= {DATA: self.archive.to_bytes(), JOINT: self.joint.to_bytes()}
        layouts: dict[str, dict[str, Any]] = {UNITS: {}, TABLES: {}}
        for kind, tables in ((UNITS, self.units), (TABLES, self.tables)):
            for name, file in _table_files(tables, folder, kind, earlier).items():
                files[file], layout = to_csv(tables[name], file)
                layouts[kind][name] = asdict(layout)
        # The manifest goes in last and out first, so even a power cut cannot leave two fits mixed under it.
        files[MANIFEST] = render_manifest(
            {name: getattr(self, name) for name in _IN_MANIFEST}
            | {"seed": self.settings.seed, "settings": asdict(self.settings), "files": [*files, *to_follow]}
            | {"summary": asdict(summary), **layouts}
        )
        replace_files(folder, files, earlier)

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = read_manifest(folder)

        def parsed[T](file: str, parse: Callable[[bytes], T]) -> T:
            try:
                if file not in manifest["files"]:
                    raise ValueError("it is not one of the fit's files")
                return parse((folder / file).read_bytes())
            except (OSError, ValueError, LookupError, RuntimeError, csv.Error, BadZipFile, EOFError) as error:
                raise damaged(folder, file, error) from error

        if manifest["format"] == 1:
            manifest["prior_only"] = b"its priors alone" in parsed(CODE, bytes).partition(b"\n")[0]

        def table(recorded: dict[str, Any]) -> pd.DataFrame:
            layout = Layout(**recorded)
            return parsed(layout.file, lambda content: from_csv(content, layout))

        try:
            return cls(
                table(manifest["summary"]).set_index("parameter"),
                parsed(DRAWS, _load_tree),
                {level: table(layout) for level, layout in manifest[UNITS].items()},
                {name: table(layout) for name, layout in manifest[TABLES].items()},
                **{name: manifest[name] for name in _IN_MANIFEST},
                settings=Settings(**manifest["settings"]),
                spec_text=parsed(SPEC, bytes.decode),
                code=parsed(CODE, bytes.decode),
                description=parsed(DESCRIPTION, bytes.decode),
                _archive=parsed(DATA, Archive.from_bytes) if DATA in manifest["files"] else None,
                _joint=parsed(JOINT, JointDraws.from_bytes) if JOINT in manifest["files"] else None,
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, MANIFEST, error) from error


def _kept[T](part: T | None) -> T:
    if part is None:
        raise DentspecError("this fit was saved in format 1, which kept no data, and this needs them", hint="fit again")
    return part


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
