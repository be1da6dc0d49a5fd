import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mistakes.past_limits import CASES

from dentspec import limits

LIMITS = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
MANUAL = Path(__file__).parents[2] / "docs" / "limits.md"


def test_the_manual_gives_every_limit():
    rows = re.findall(r"^\|.*\| ([0-9,e]+) \| `(MAX_\w+)` \|$", MANUAL.read_text(encoding="utf-8"), re.M)
    assert {name: float(value.replace(",", "")) for value, name in rows} == LIMITS


def test_every_limit_is_tried():
    assert {case.split()[0] for case in CASES} == LIMITS.keys()


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    command = [sys.executable, str(Path(__file__).with_name("past_limits.py")), str(tmp_path_factory.mktemp("limits"))]
    # Thread stacks, and the address space that Arrow's own allocator reserves, would count towards the cap.
    lean = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    lean["PYTHONPATH"] = os.pathsep.join(sys.path)
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=os.environ | lean)
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on a process's data")
@pytest.mark.xdist_group("limits")
@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_the_refusal_states_it_and_needs_little_memory_or_time(refusals, case):
    name = case.split()[0]
    figure = {"MAX_GRAPH_BYTES": f"{LIMITS[name] // 10**9} GB", "MAX_MAGNITUDE": f"{LIMITS[name]:g}"}
    assert "error: " in refusals[case]
    assert re.search(rf"(?<![\d,]){re.escape(figure.get(name, f'{LIMITS[name]:,}'))}(?!,?\d)", refusals[case])
