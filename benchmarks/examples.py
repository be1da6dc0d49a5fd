"""Wall-clock time of the whole `dentspec` process on shipped specs, as a Markdown table.

python benchmarks/examples.py [SPEC...] [--engines jags nuts] [--seed N]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPECS = Path(__file__).parents[1] / "specs"


def seconds(*words):
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "dentspec", *map(str, words)], capture_output=True, check=False)
    outcome = {0: "", 3: ", not converged"}.get(done.returncode, ", failed")
    return f"{time.perf_counter() - began:.1f}{outcome}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", type=Path, default=sorted(SPECS.glob("*.dspec")))
    parser.add_argument("--engines", nargs="+", default=["jags", "nuts"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--max-time", type=int, default=300)
    arguments = parser.parse_args()
    print("| Spec | check | compile | " + " | ".join(f"fit, {engine}" for engine in arguments.engines) + " |")
    print("|---" * (3 + len(arguments.engines)) + "|")
    for spec in arguments.specs:
        with tempfile.TemporaryDirectory() as folder:
            fit = ("fit", spec, "--seed", arguments.seed, "--max-time", arguments.max_time, "--no-report")
            fits = [seconds(*fit, "--engine", engine, "--out", Path(folder, engine)) for engine in arguments.engines]
        print(
            "| " + " | ".join([spec.stem, seconds("check", spec), seconds("compile", spec), *fits]) + " |", flush=True
        )


if __name__ == "__main__":
    main()
