"""What the validation scripts share: their options, and Markdown tables."""

import argparse
import sys
import warnings
from pathlib import Path

import dentspec

SPECS = Path(__file__).parents[2] / "specs"

sys.path.append(str(Path(__file__).parents[1]))  # for the designs in benchmarks/studies
warnings.simplefilter("ignore", dentspec.DentspecWarning)  # several specs here are wrong on purpose


def parser(description, replicates):
    found = argparse.ArgumentParser(description=description)
    found.add_argument("--replicates", type=int, default=replicates, help=f"default: {replicates}")
    found.add_argument("--out", type=Path, default=Path("dist/validation"), help="the same command resumes there")
    found.add_argument("--workers", type=int, help="default: one for each core")
    found.add_argument("--scheduler", help="the address of a Dask scheduler")
    found.add_argument("--overwrite", action="store_true", help="start afresh if the inputs have changed")
    return found


def study(name, options, *arguments, **settings):
    shared = {word: getattr(options, word) for word in ("replicates", "workers", "scheduler", "overwrite")}
    result = dentspec.study(*arguments, out=options.out / name, progress=True, **shared | settings)
    if seconds := result.cpu_seconds:
        print(f"{name}: {len(seconds)} replicates, {sum(seconds) / len(seconds):.1f} CPU s each", file=sys.stderr)
    return result


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print()


def with_error(row, measure, digits=3):
    """A measure, with its Monte Carlo error in brackets."""
    return f"{row[measure]:z.{digits}f} ({row[f'{measure}_mcse']:.{digits}f})"


def troubles(rows):
    return f"{rows['unconverged'].max()} / {rows['failed'].max()}"
