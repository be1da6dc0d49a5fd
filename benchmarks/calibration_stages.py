"""CPU time and memory of each stage of a calibration fit, with one chain in this process. Linux only.

OMP_NUM_THREADS=1 python benchmarks/calibration_stages.py SPEC [--engine nuts] [--draws 30]
"""

import argparse
import resource
import time
from types import SimpleNamespace

import numpy as np

import dentspec
from dentspec.analysis import examiner_agreement, subgroups
from dentspec.analysis.findings import Fitted
from dentspec.engines.chains import Task, engine_named
from dentspec.engines.units import snapshot_dtypes
from dentspec.lower.program import lower
from dentspec.plan.planner import plan

ANALYSED_DRAWS = 300


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def timed(stage, work, count=1):
    began, held = time.process_time(), peak_megabytes()
    result = work()
    seconds = (time.process_time() - began) / count
    print(f"{stage:<32}{seconds:9.4f} s {peak_megabytes() - held:+6.0f} MB at the peak", flush=True)
    return result


def compiled(spec, engine):
    model = dentspec.load(spec).bind()
    return model, lower(model, plan(model, engine))


def started(engine, program):
    task = Task(program.graph, tuple(o.element for o in program.outputs), tuple(snapshot_dtypes(program)), False)
    chain = engine.sampler(task).chain(program.starts(np.random.default_rng(1)), 1, engine.WARMUP)
    chain.warm(1)
    return chain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec")
    parser.add_argument("--engine", choices=["jags", "nuts"], default="jags")
    parser.add_argument("--draws", type=int, default=30)
    given = parser.parse_args()
    engine, draws = engine_named(given.engine), given.draws
    engine.load()
    model, program = timed("dentspec's compile", lambda: compiled(given.spec, given.engine))
    chain = timed("the engine's start", lambda: started(engine, program))
    # NUTS takes its first draws ahead of time, so only the warm-up can be timed.
    timed("one draw of the warm-up", lambda: chain.warm(engine.WARMUP - 1), engine.WARMUP - 1)
    if given.engine == "nuts":
        print(f"gradients in one: {chain.gradients / engine.WARMUP:.1f}", flush=True)
    kept = chain.advance(draws, range(draws))
    # The analyses cost the same on repeated draws as on new ones.
    repeated = {name: values[None, np.arange(ANALYSED_DRAWS) % draws] for name, values in kept.nodes.items()}
    fitted = Fitted(model, program, SimpleNamespace(draws=SimpleNamespace(snapshots=repeated)))
    timed("subgroups", lambda: subgroups.analyse(fitted))
    timed("agreement", lambda: examiner_agreement.analyse(fitted))


if __name__ == "__main__":
    main()
