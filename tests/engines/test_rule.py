import numpy as np
import pytest
from engine_programs import defined, drawn, program

from dentspec.engines.rule import Rule
from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.graph.expr import Const, Position, Ref, call
from dentspec.graph.program import Output

TAU, ON, COEFFICIENT = Ref("tau"), Ref("on"), Ref("b")
NODES = [
    drawn(TAU, "gamma", 1, 1),
    drawn(ON, "bernoulli", 0.5),
    defined(Ref("sd"), TAU**-0.5),
    defined(Ref("selected"), ON * TAU),
    defined(Ref("capped"), call("min", TAU, 1)),
    defined(COEFFICIENT.at(Position(0)), Const(1.0)),
    defined(COEFFICIENT.at(Position(1)), 2 * TAU),
    drawn(COEFFICIENT.at(Position(2)), "normal", 0, 1),
]
NOISE = np.random.default_rng(0).normal(size=(4, 1000))
ONES = np.ones((4, 1000))
EACH_ITS_OWN = ONES * np.arange(4)[:, None]


def faults(element, draws, indicator=False):
    rule = Rule(program(NODES, {}, [Output("x", None, element, indicator=indicator)], None), 400)
    return rule.assess(draws[:, :, None])[0].faults


@pytest.mark.parametrize(
    ("element", "draws", "expected"),
    [
        (TAU, NOISE, ()),
        (TAU, NOISE + EACH_ITS_OWN, ("r_hat", "ess")),
        (TAU, NOISE[:, :3], ("few_draws",)),
        (TAU, np.where(NOISE > 3, np.inf, NOISE), ("non_finite",)),
        (Ref("selected"), ONES * np.nan, ("non_finite",)),
        (TAU, ONES, ("stuck",)),
        (Ref("sd"), ONES, ("stuck",)),
        (COEFFICIENT.at(Position(1)), ONES, ("stuck",)),
        (COEFFICIENT.at(Position(2)), ONES, ("stuck",)),
        (Ref("selected"), EACH_ITS_OWN, ("stuck",)),
        (COEFFICIENT.at(Position(0)), ONES, ()),
        (Ref("selected"), 0 * ONES, ()),
        (Ref("capped"), ONES, ()),
    ],
)
def test_faults(element, draws, expected):
    assert faults(element, draws) == expected


def test_an_indicator_is_judged_by_its_monte_carlo_error():
    assert faults(ON, ONES, indicator=True) == ()
    assert faults(ON, (NOISE > 0) * 1.0, indicator=True) == ()
    assert faults(ON, (NOISE[:, :50] > 0) * 1.0, indicator=True) == ("mcse",)
    assert faults(ON, EACH_ITS_OWN % 2, indicator=True) == ("mcse",)


def test_a_check_passes_only_when_every_parameter_does():
    rule = Rule(program(NODES, {}, [Output("a", None, TAU), Output("b", None, TAU)], None), 400)
    good, bad = NOISE, NOISE + EACH_ITS_OWN
    assert rule.check(np.dstack([bad, good])) is None
    assert rule.slowest()[0] == 0
    assert rule.check(np.dstack([good, bad])) is None
    assert rule.slowest()[0] == 1
    assert len(rule.check(np.dstack([good, good]))) == 2


@pytest.mark.parametrize(
    "bad",
    [
        *({"chains": value} for value in (0, 10_000, 2.5, "4", True, None)),
        *({"max_time": value} for value in (0, -1, float("nan"), float("inf"), "1")),
        *({"warmup": -1}, {"draws": 0}, {"ess": float("nan")}, {"seed": -1}),
    ],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(DentspecError, match=next(iter(bad))):
        Settings(**bad)
