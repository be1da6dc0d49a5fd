"""`dentspec compare` on the shipped studies, with the CPU time and peak memory that it takes.

python benchmarks/comparison.py calibration|caries FOLDER [--draws N]   fits into FOLDER whatever is not there yet
python benchmarks/comparison.py cost FIT                                one saved fit, without refits
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

SPECS = Path(__file__).parents[1] / "specs"
STUDIES = {
    "calibration": (["calibration_null", "calibration_noise", "calibration_bias", "calibration"], ["--no-refit"]),
    "caries": (["caries_logistic", "caries_autologistic"], ["--holdout", "0.1"]),
}


def dentspec(*words, folder=None):
    process = subprocess.Popen([sys.executable, "-m", "dentspec", *map(str, words)], cwd=folder)
    _, status, used = os.wait4(process.pid, 0)
    seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    print(
        f"{words[0]}: status {os.waitstatus_to_exitcode(status)}, {seconds:.0f} CPU s, {megabytes:.0f} MB", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=[*STUDIES, "cost"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, help="a fixed length, in place of the stop rule")
    arguments = parser.parse_args()
    if arguments.study == "cost":
        dentspec("compare", arguments.folder, "--no-refit")
        return
    names, options = STUDIES[arguments.study]
    length = ["--draws", arguments.draws] if arguments.draws else []
    for name in names:
        if not (out := arguments.folder / name).exists():
            dentspec("fit", SPECS / f"{name}.dspec", "--out", out, "--seed", 1, "--no-report", *length)
    dentspec("compare", *names, *options, folder=arguments.folder)


if __name__ == "__main__":
    main()
