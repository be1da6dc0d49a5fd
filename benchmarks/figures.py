"""Time the checks and figures of the five studies, and redraw the pictures of docs/figures.md.

python benchmarks/figures.py FOLDER

FOLDER keeps a fit of each study. Any that it lacks is fitted first.
"""

import argparse
import io
import time
from pathlib import Path

from PIL import Image

import dentspec
from dentspec.figures.catalogue import draw_all

PROJECT = Path(__file__).parents[1]
STUDIES = ("arrest", "calibration", "caries", "enamel_regions", "exposure_two_tests")
PICTURES = {"arrest": "survival", "caries": "prevalence"}


def rendered(figure):
    figure.savefig(picture := io.BytesIO(), format="png", dpi=130)
    return picture


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print("| Study | Checks | Figures, as PNG | Kinds |\n|---|---|---|---|")
    for study in STUDIES:
        if not (folder / study).exists():
            dentspec.load(PROJECT / "specs" / f"{study}.dspec").fit(random_seed=1).save(folder / study)
        fit, began = dentspec.open_fit(folder / study), time.process_time()
        fit.checks()
        checked = time.process_time()
        pictures = {drawn.kind: rendered(drawn.figure) for drawn in draw_all(fit)}
        print(f"| `{study}` | {checked - began:.1f} | {time.process_time() - checked:.1f} | {len(pictures)} |")
        if kind := PICTURES.get(study):
            Image.open(pictures[kind]).convert("RGB").quantize(256).save(
                PROJECT / "docs" / f"{kind}.png", optimize=True
            )


if __name__ == "__main__":
    main()
