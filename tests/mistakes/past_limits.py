"""Goes just past each limit, or far past it, under a cap on memory and time. Prints the refusals as JSON."""

import gc
import gzip
import json
import os
import resource
import signal
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

import dentspec
from dentspec import limits

BYTES, CPU_SECONDS = 1_500_000_000, 15  # for the process, and for each case
MOUTH = "teeth tooth numbered fdi\n"


def table(rows=60, **columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"id": np.arange(rows), "x": rng.normal(size=rows), "y": rng.integers(0, 2, rows), **columns})


def check(text, frame=None):
    dentspec.parse(text).check(table() if frame is None else frame)


def fit(text="y ~ bernoulli(x)", frame=None, **settings):
    dentspec.parse(text).fit(table() if frame is None else frame, **{"engine": "nuts", **settings})


def lines(template, count):
    return "".join(template.format(k=k, next=k + 1) + "\n" for k in range(count))


def includes(count, nested):
    for k in range(count):
        Path(f"{k}.dspec").write_text(f'include "{k + 1}.dspec"' * nested)
    check(lines('include "{k}.dspec"', 1 if nested else count))


def huge_spec():
    with Path("huge.dspec").open("wb") as file:
        file.truncate(10 * BYTES)
    dentspec.load("huge.dspec")


def packed(header, block, times):
    Path("t.csv.gz").write_bytes(gzip.compress(header) + gzip.compress(block) * times)
    check("y ~ bernoulli(1)", "t.csv.gz")


def zipped():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.csv", "y\n1\n")
        archive.infolist()[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    check("y ~ bernoulli(1)", "t.zip")


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save("t.xlsx")
    check("y ~ bernoulli(1)", "t.xlsx")


def wide_stack():
    frame = pd.DataFrame(np.zeros((30_000, 1000), dtype=np.int8), columns=[f"d{k}" for k in range(1000)])
    check('stack y = "d{site}"\ny ~ bernoulli(1)', frame)


def many_blanks(count):
    blanks = {f"b{k}": np.resize([np.nan, 0, 1], 60) for k in range(count)}
    return f"y ~ bernoulli({' + '.join(blanks)})\n" + lines("b{k} ~ bernoulli(1)", count), table(**blanks)


def wide_contact():
    """Two teeth of which four surfaces each face the other."""
    Path("e.csv").write_text("a,b\n" + lines("p{k},q{k}", 4))
    surfaces = list("BLMD")
    frame = table(
        8, tooth=np.repeat([16, 15], 4), surface=surfaces * 2, site=[f"{t}{k}" for t in "pq" for k in range(4)]
    )
    graphs = 'neighbors s = surfaces(tooth, surface)\nneighbors e = edges("e.csv", site)\n'
    check(f"{MOUTH}{graphs}y ~ bernoulli(neighbors(s) + neighbors(e))", frame)


def many_terms(count):
    return " + ".join(f"exp(x / {k + 1})" for k in range(count))


def large(engine, chains):
    fit(
        f"y ~ bernoulli({many_terms(4)} + (1 | g))",
        table(1_000_000, g=np.arange(10**6) // 100),
        engine=engine,
        chains=chains,
    )


PAIRS = "neighbors g = all_pairs()\ny ~ bernoulli(neighbors(g){})"
DOUBLINGS = "latent a0 ~ normal(1)\n" + lines("let a{next} = a{k} + a{k}", 60)


def many_rows_to_predict():
    from support.posed import posed

    fitted = posed("y ~ bernoulli(x + (1 | a) + (1 | b))", table(a=np.arange(60) % 6, b=np.arange(60) // 6))
    fitted.predict(table(100_000), unit="averaged")


def crossed_inside_a_unit():
    from support.posed import posed

    rows = np.arange(3200)
    frame = table(3200, school=rows // 1600, a=rows // 4, b=rows % 400 + 400 * (rows // 1600))
    posed("y ~ bernoulli((1 | school) + (1 | a) + (1 | b))", frame, count=200).loo("school", refit=False)


# Each is named after its limit, and after a space what is particular to it.
CASES = {
    "MAX_SPEC_CHARACTERS": huge_spec,
    "MAX_BRACKET_DEPTH": lambda: check("keep " + "(" * 40_000 + "x" + ")" * 40_000),
    "MAX_EXPRESSION_DEPTH": lambda: check("keep x" + "^x" * 20_000),
    "MAX_INCLUDE_DEPTH": lambda: includes(limits.MAX_INCLUDE_DEPTH + 1, nested=True),
    "MAX_INCLUDED_FILES": lambda: includes(2 * limits.MAX_INCLUDED_FILES, nested=False),
    "MAX_CHAINS": lambda: fit(chains=10**9),
    "MAX_SWEEPS": lambda: fit(warmup=10**12),
    "MAX_ESS": lambda: fit(ess=10**12),
    "MAX_REPLICATES": lambda: dentspec.study(dentspec.parse("y ~ bernoulli(1)"), prior=True, replicates=10**9),
    "MAX_KEPT_VALUES": lambda: fit(draws=limits.MAX_SWEEPS),
    "MAX_GRAPH_BYTES jags": lambda: large("jags", 8),
    "MAX_GRAPH_BYTES nuts": lambda: large("nuts", 64),
    "MAX_ROWS read": lambda: packed(b"y\n", b"1\n" * 1_000_000, 400),
    "MAX_ROWS count": lambda: check('data "t", count = n\ny ~ bernoulli(1)', table(n=10**9)),
    "MAX_ROWS stack": wide_stack,
    "MAX_UNPACKED_BYTES gzip": lambda: packed(b"y\n", b"1" * 10_000_000, 1000),
    "MAX_UNPACKED_BYTES zip": zipped,
    "MAX_SHEET_CELLS": far_cell,
    "MAX_PLACEHOLDERS": lambda: check('stack d = "{a}{b}{c}{d}{e}"\ny ~ bernoulli(1)'),
    "MAX_MAGNITUDE": lambda: check("y ~ bernoulli(z)", table(z=1e300)),
    "MAX_CELLS factor": lambda: check("y ~ bernoulli(factor(id):factor(x))", table(100_000)),
    "MAX_CELLS group": lambda: check("y ~ bernoulli((factor(id):factor(x) || y))", table(100_000)),
    "MAX_TERMS": lambda: check(f"y ~ bernoulli({' * '.join(f'I(x + {k})' for k in range(60))})"),
    "MAX_HELD_VALUES lets": lambda: check(lines("let a{k} = x + 1", 1000) + "y ~ bernoulli(x)", table(600_000)),
    "MAX_HELD_VALUES terms": lambda: check(
        "y ~ bernoulli((g || y))", table(600_000, g=pd.Categorical(np.arange(600_000) % 999))
    ),
    "MAX_CHAIN_OF_LINES variables": lambda: check(lines("latent a{k} ~ normal(a{next})", 1000)),
    "MAX_CHAIN_OF_LINES params": lambda: check(
        lines("param a{k} ~ normal(a{next}, 1)", 1000) + "y ~ bernoulli(x)\nprior y.x = a0"
    ),
    "MAX_OPENED_PARTS": lambda: check(f"{DOUBLINGS}y ~ bernoulli(a60)"),
    "MAX_CORRELATED": lambda: check("y ~ bernoulli((factor(id) | y))"),
    "MAX_STATES": lambda: fit(*many_blanks(30)),
    "MAX_CATEGORIES": lambda: check("id ~ categorical(x)"),
    "MAX_EDGES": lambda: check(PAIRS.format(", likelihood = pseudo"), table(100_000)),
    "MAX_ATOMS": lambda: check("x ~ normal(dp(id, atoms = 1000000000))"),
    "MAX_BLOCK": lambda: check(PAIRS.format("")),
    "MAX_PORTS": wide_contact,
    "MAX_PREDICTED_POINTS": many_rows_to_predict,
    "MAX_INTEGRATED": crossed_inside_a_unit,
}


def out_of_time(*_):
    raise SystemExit(f"over {CPU_SECONDS} CPU seconds")


def refusal(case):
    gc.collect()  # the last error's traceback holds its tables
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        case()
    except dentspec.DentspecError as error:
        return "\n".join(line for line in str(error).splitlines() if " | " not in line)
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "accepted"


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    signal.signal(signal.SIGPROF, out_of_time)
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    for name, case in CASES.items():
        print(json.dumps([name, refusal(case)]), flush=True)
