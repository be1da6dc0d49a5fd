"""Compare NUTS implementations on the evaluator's gradient: `python benchmarks/samplers.py MODEL SAMPLER`.

Each run is one process, which takes four chains in turn and then finds the first length at which they reach
R-hat 1.01 and bulk and tail ESS 400. Times are CPU seconds. The figure for two cores is the setup, which every worker
pays, plus half the sampling. Each library uses its own warm-up; `dentspec` is NumPyro's kernel with the engine's.
For the two that are no dependencies, use `uv run --with nutpie --with blackjax`.
"""

import argparse
import os
import time

os.environ.update(PJRT_NPROC="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import numpy as np

from dentspec.engines import nuts
from dentspec.engines.chains import Task
from dentspec.engines.diagnostics import diagnose
from dentspec.graph.expr import ONE, LogDensity, Plate, Position, Reduce, Ref, call, exp, law, log, total
from dentspec.graph.nodes import Deterministic, Factor, Graph, Stochastic

CHAINS, STRIDE = 4, 50


def ref(name, *indices):
    return Ref(name, indices)


def random(target, name, *arguments):
    return Stochastic(target=target, law=law(name, *arguments), section="")


def defined(target, value):
    return Deterministic(target=target, value=value, section="")


def factor(plate, log_value):
    return Factor(target=ref("f", plate), log_value=log_value, weight=ONE, is_probability=True, section="")


def regression(rng, rows, slopes):
    """Priors, a linear predictor over correlated covariates, the covariates, and the predictor's true value."""
    x = rng.normal(size=(slopes, rows.size)) + rng.normal(size=rows.size) + 1
    nodes = [random(ref(f"b{j}"), "normal", 0, 10) for j in range(slopes + 1)]
    eta = ref("b0") + total(ref(f"b{j + 1}") * ref(f"x{j}", rows) for j in range(slopes))
    return nodes, eta, {f"x{j}": x[j] for j in range(slopes)}, rng.normal(0, 0.1, slopes) @ x


def effects(name, plate):
    return [random(ref(f"sd_{name}"), "uniform", 0, 10), random(ref(name, plate), "normal", 0, 1)]


def grouped(rng, rows, groups, slopes, trials, sd):
    i, g = Plate("i", rows), Plate("g", groups)
    nodes, eta, data, truth = regression(rng, i, slopes)
    data["group"] = np.arange(rows) * groups // rows
    data["y"] = 1.0 * rng.binomial(trials, 1 / (1 + np.exp(-truth - rng.normal(0, sd, groups)[data["group"]])))
    p = call("ilogit", eta + ref("sd_z") * ref("z", ref("group", i)))
    return Graph("", (*nodes, *effects("z", g), random(ref("y", i), "binomial", p, trials)), {}, data)


def mixture(rng, rows=19_000, groups=28):
    """Counts and two fallible reports of a hidden exposure, each with an effect per group."""
    i, g, s = Plate("i", rows), Plate("g", groups), Plate("s", 2)
    nodes, eta, data, truth = regression(rng, i, 6)
    group = data["group"] = np.sort(rng.integers(groups, size=rows))
    hidden = rng.random(rows) < 1 / (1 + np.exp(-rng.normal(0, 0.5, groups)[group]))
    data["y"] = 1.0 * rng.poisson(np.exp(truth + 0.5 * hidden + rng.normal(0, 0.3, groups)[group]))
    for name, mean in (("u", 0), ("v", ref("a"))):
        nodes += [random(ref("a" if mean else "effect"), "normal", 0, 10), random(ref(f"sd_{name}"), "uniform", 0, 3)]
        nodes.append(random(ref(name, g), "normal", mean, ref(f"sd_{name}")))
    for k in range(2):
        data[f"w{k}"] = 1.0 * (hidden ^ (rng.random(rows) < 0.1))
        nodes += [random(ref(f"rate{k}0"), "uniform", 0, 0.5), random(ref(f"rate{k}1"), "uniform", 0.5, 1)]
    nodes.append(defined(ref("eta", i), eta + ref("u", ref("group", i))))
    p = call("ilogit", ref("v", ref("group", i)))
    for state in range(2):
        weight = log(p if state else 1 - p)
        weight += LogDensity(ref("y", i), law("poisson", exp(ref("eta", i) + state * ref("effect"))))
        for k in range(2):
            weight += LogDensity(ref(f"w{k}", i), law("bernoulli", ref(f"rate{k}{state}")))
        nodes.append(defined(ref("weight", i, Position(state)), weight))
    return Graph("", (*nodes, factor(i, Reduce("log_sum_exp", ref("weight", i, s), s))), {}, data)


def ridge(rng, teeth):
    """Decayed surfaces out of five, where a tooth's effect and the dependence within it explain the same clustering."""
    i, g, s = Plate("i", teeth), Plate("g", teeth // 24), Plate("s", 6)
    nodes, eta, data, truth = regression(rng, i, 8)
    k = np.arange(6.0)
    data |= {"k": k, "ways": np.log([1, 5, 10, 10, 5, 1]), "child": np.arange(teeth) * g.size // teeth}
    truth += rng.normal(0, 0.7, g.size)[data["child"]] + rng.normal(0, 0.3, teeth) - 4
    weights = data["ways"] + k * truth[:, None] + 0.9 * k * (k - 1) / 2
    data["y"] = 1.0 * np.argmax(weights + rng.gumbel(size=weights.shape), axis=1)

    def energy(count):
        return count * ref("eta", i) + ref("strength") * (count * (count - 1) / 2)

    nodes += [*effects("u", g), *effects("z", i), random(ref("strength"), "uniform", 0, 3)]
    nodes.append(defined(ref("eta", i), eta + ref("sd_u") * ref("u", ref("child", i)) + ref("sd_z") * ref("z", i)))
    nodes.append(defined(ref("weight", i, s), ref("ways", s) + energy(ref("k", s))))
    nodes.append(factor(i, energy(ref("y", i)) - Reduce("log_sum_exp", ref("weight", i, s), s)))
    return Graph("", tuple(nodes), {}, data)


MODELS = {
    "tiny": lambda rng: grouped(rng, 21, 21, slopes=3, trials=40, sd=0.3),
    "multilevel": lambda rng: grouped(rng, 1500, 370, slopes=8, trials=1, sd=1.5),
    "mixture": mixture,
    "ridge": lambda rng: ridge(rng, 24_000),
    "large_ridge": lambda rng: ridge(rng, 100_000),
}

# A sampler takes (space, starts, kept, warmup, draws), where `kept` indexes the scalars in the unbounded vector. It
# yields once when it has compiled, and then for each chain a list of (CPU seconds, gradients, draws), one per stride.


def with_nutpie(space, starts, kept, warmup, draws, adaptation="diag"):
    import jax
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    from dentspec.evaluate.compiled import Compiled

    gradient = Compiled(jax.value_and_grad(space.log_density), starts[0])
    yield

    def density(x):
        nonlocal calls
        calls += 1
        value, slope = gradient(x)
        return float(value), np.asarray(slope)

    def record(x):
        seen.append((time.process_time() - began, calls, x[kept]))
        return {"x": np.zeros(1)}

    for seed, start in enumerate(starts):
        began, calls, seen = time.process_time(), 0, []
        makers = lambda: density, lambda *_: record
        model = from_pyfunc(
            len(start), *makers, [np.dtype("float64")], [(1,)], ["x"], make_initial_point_fn=lambda _, x=start: x
        )
        options = {"adaptation": adaptation, "progress_bar": False, "return_raw_trace": True}
        nutpie.sample(model, tune=warmup, draws=draws, chains=1, seed=seed, **options)
        ends = range(warmup + STRIDE, warmup + draws + 1, STRIDE)
        yield [(*seen[end - 1][:2], [row[2] for row in seen[end - STRIDE : end]]) for end in ends]


def with_numpyro(space, starts, kept, warmup, draws):
    import jax
    from numpyro.infer.hmc import hmc

    from dentspec.evaluate.compiled import Compiled

    initial, sweep = hmc(lambda x: -space.log_density(x))

    def stride(state):
        return jax.lax.scan(lambda s, _: (s := sweep(s), (s.z[kept], s.num_steps)), state, length=STRIDE)

    with jax.enable_x64(True):
        begin = Compiled(lambda x, seed: initial(x, warmup, rng_key=jax.random.PRNGKey(seed)), starts[0], 0)
        states = [begin(start, seed) for seed, start in enumerate(starts)]
    stride = Compiled(stride, states[0])
    yield
    for state in states:
        began, calls, strides = time.process_time(), 0, []
        for _ in range((warmup + draws) // STRIDE):
            state, (values, steps) = stride(state)
            calls += np.asarray(steps).sum()
            strides.append((time.process_time() - began, calls, np.asarray(values)))
        yield strides[warmup // STRIDE :]


def with_blackjax(space, starts, kept, warmup, draws):
    import blackjax
    import jax

    from dentspec.evaluate.compiled import Compiled

    def warm(x, seed):
        adaptation = blackjax.window_adaptation(blackjax.nuts, space.log_density)
        (state, tuning), trace = adaptation.run(jax.random.key(seed), x, warmup)
        return state, tuning, trace.info.num_integration_steps.sum()

    def stride(state, tuning, seed):
        def sweep(state, key):
            state, info = blackjax.nuts(space.log_density, **tuning).step(key, state)
            return state, (state.position[kept], info.num_integration_steps)

        return jax.lax.scan(sweep, state, jax.random.split(jax.random.key(seed), STRIDE))

    with jax.enable_x64(True):
        stride = Compiled(stride, *jax.eval_shape(warm, starts[0], 0)[:2], 0)
    warm = Compiled(warm, starts[0], 0)
    yield
    for seed, start in enumerate(starts):
        began, strides = time.process_time(), []
        state, tuning, calls = warm(start, seed)
        calls = int(calls)
        for number in range(1, draws // STRIDE + 1):
            state, (values, steps) = stride(state, tuning, CHAINS * number + seed)
            calls += np.asarray(steps).sum()
            strides.append((time.process_time() - began, calls, np.asarray(values)))
        yield strides


def with_dentspec(space, starts, kept, warmup, draws):
    scalars = tuple(unknowns.node.target for unknowns in space.unknowns if not unknowns.node.plates)
    sampler = nuts.sampler(Task(space.graph, scalars, (), use_glm=False))
    chains = [sampler.chain(start_of(space.graph, seed), seed + 1, warmup) for seed in range(len(starts))]
    yield
    for chain in chains:
        began, strides = time.process_time(), []
        chain.warm(warmup)
        for _ in range(draws // STRIDE):
            values = chain.advance(STRIDE, range(0)).outputs
            strides.append((time.process_time() - began, chain.gradients, values))
        yield strides


SAMPLERS = {
    "nutpie": with_nutpie,
    "nutpie_low_rank": lambda *arguments: with_nutpie(*arguments, adaptation="low_rank"),
    "numpyro": with_numpyro,
    "blackjax": with_blackjax,
    "dentspec": with_dentspec,
}


def start_of(graph, seed):
    rng, shapes, start = np.random.default_rng(seed), graph.shapes(), {}
    for node in graph.nodes:
        if isinstance(node, Stochastic) and node.target.name not in graph.data:
            middle = 0.0
            if node.law.name == "uniform":
                lower, upper = (argument.value for argument in node.law.arguments)
                middle = min(0.5 + lower, (lower + upper) / 2)
            start[node.target.name] = middle + rng.uniform(-0.1, 0.1, shapes[node.target.name])
    return start


def report(setup, chains):
    for count in range(2, len(chains[0]) + 1):
        draws = np.array([np.concatenate([stride[2] for stride in chain[:count]]) for chain in chains])
        found = [diagnose(np.ascontiguousarray(scalar)) for scalar in np.moveaxis(draws, 2, 0)]
        r_hat, ess = max(d.r_hat for d in found), min(min(d.ess_bulk, d.ess_tail) for d in found)
        if converged := r_hat <= 1.01 and ess >= 400:
            break
    seconds, gradients = (sum(chain[count - 1][column] for chain in chains) for column in (0, 1))
    print(
        f"{'converged' if converged else 'NOT converged'} at {count * STRIDE} draws (R-hat {r_hat:.3f}, ESS {ess:.0f}):"
        f" setup {setup:.1f} s, {gradients:,} gradients at {1e6 * seconds / gradients:.0f} us,"
        f" {setup + seconds / 2:.1f} s on two cores"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("sampler", choices=SAMPLERS)
    parser.add_argument("--warmup", type=int, default=nuts.WARMUP)
    parser.add_argument("--draws", type=int, default=1000)
    arguments = parser.parse_args()

    nuts.load()
    from dentspec.evaluate.unconstrained import Unconstrained

    space = Unconstrained(MODELS[arguments.model](np.random.default_rng(1)))
    starts = [space.vector(start_of(space.graph, seed)) for seed in range(CHAINS)]
    kept = np.flatnonzero(np.repeat(space.sizes, space.sizes) == 1)
    run = SAMPLERS[arguments.sampler](space, starts, kept, arguments.warmup, arguments.draws)
    next(run)
    report(time.process_time(), list(run))


if __name__ == "__main__":
    main()
