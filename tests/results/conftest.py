from dataclasses import replace

import numpy as np
import pytest
from engine_programs import groups

from dentspec.engines.run import sample
from dentspec.engines.settings import Settings
from dentspec.fit import Fit
from dentspec.graph.expr import Ref
from dentspec.graph.program import Output, UnitOutput

AWKWARD = ["=1+1", "'=1+1", "007", "NA", 'a,"b"\r\nc', "âge/µ"]


def fit_of(program, **settings):
    run = sample(program, "jags", Settings(seed=1, **settings))
    return Fit.from_run(run, program, spec_text="# spec\r\nâ", code="model {}", description="Told.", cautions=["Mind."])


@pytest.fixture(scope="session")
def fit():
    return fit_of(groups())


@pytest.fixture(scope="session")
def awkward_fit():
    """Too short to converge, with names that a tree, a spreadsheet or a file system would misread."""
    base, mu = groups(), Ref("mu")
    outputs = (
        *(Output(name, None, mu) for name in ("y.log(a/b)", "chain", "=cmd()", "arm", "\x1b[2J")),
        *(Output("y.arm", label, mu, "arm") for label in AWKWARD),
        Output("z.arm", "007", mu, "arm"),
    )
    units = (
        UnitOutput("some", "../a/b", "effect", np.array([4, 2]), {"@id": AWKWARD[4:1:-2]}, AWKWARD[4:1:-2]),
        UnitOutput("all", "../a/b", "effect", np.arange(6), {"@id": AWKWARD}, AWKWARD),
        *(UnitOutput(f"e{n}", n, "effect", np.array([0]), {"id": [""]}, [""]) for n in ("A_B", "con", "..")),
    )
    return fit_of(replace(base, outputs=outputs, unit_outputs=units), draws=20)
