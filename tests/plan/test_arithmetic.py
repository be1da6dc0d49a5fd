"""The NumPy arithmetic behind the planning, against SciPy."""

import pytest
from support.scipy_references import CALLS, LAWS

from dentspec.graph.distributions import DISTRIBUTIONS
from dentspec.graph.expr import FUNCTIONS, Call, Const, LogDensity, law
from dentspec.lower.arithmetic import Reader

READ = Reader({}, ())


@pytest.mark.parametrize("name", sorted(DISTRIBUTIONS.keys() - {"categorical"}))
def test_log_densities(name):
    arguments, value, expected = LAWS[name]
    assert READ(LogDensity(Const(value), law(name, *arguments))) == pytest.approx(expected(value), rel=1e-8)


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_functions(name):
    expected, cases = CALLS[name]
    for arguments in cases:
        assert READ(Call(name, tuple(map(Const, arguments)))) == pytest.approx(float(expected(*arguments)), rel=1e-8)
