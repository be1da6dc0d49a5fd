"""How the text reads, and what data go with it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.small_graphs import computed, drawn, factor, graph, ref

from dentspec.cells import as_cell
from dentspec.emit.code import emit
from dentspec.emit.spelling import number, spell
from dentspec.errors import DentspecError
from dentspec.graph.expr import Along, Plate, Reduce, call, exp, log, total

i, j, k = Plate("i", 3, stop_name="n_tooth"), Plate("j", 2, stop_name="n_child"), Plate("k", 2)
a, b, c = ref("a"), ref("b"), ref("c")

EXPECTED = """\
# Caries
model {
  # Likelihood
  for (i in 1:n_tooth) {
    logit(p[i]) <- inprod(X[i, 1:2], beta[1:2]) + u[child[i], 1]
    # One tooth is unscored.
    y[i] ~ dbern(p[i])
  }

  # Priors
  # on two lines
  sigma ~ dnorm(0, pow(100, -2)) T(0, )
  for (j in 1:n_child) {
    for (k in 1:2) {
      u[j, k] ~ dnorm(0, pow(sigma, -2))
    }
    odds[j] <- 2 * exp(u[j, 1])
  }
  for (k in 1:2) {
    beta[k] ~ dt(0, pow(2.5, -2), 3)
  }
}
"""


def caries():
    eta = Reduce("sum", ref("X", i, k) * ref("beta", k), k) + ref("u", ref("child", i), 0)
    return graph(
        drawn(ref("sigma"), "normal", 0, 100, truncated=(0, None)),
        drawn(ref("u", j, k), "normal", 0, ref("sigma")),
        computed(ref("odds", j), 2 * exp(ref("u", j, 0))),
        drawn(ref("beta", k), "student_t", 3, 0, 2.5),
        computed(ref("p", i), call("ilogit", eta), "likelihood"),
        drawn(ref("y", i), "bernoulli", ref("p", i), section="likelihood", note="One tooth is unscored."),
        title="Caries",
        sections={"likelihood": "Likelihood", "empty": "Nothing", "main": "Priors\non two lines"},
        **{"X": np.ones((3, 2)), "child": [0, 1, 1], "y": [1.0, np.nan, 0.0], "unread": [1.0]},
    )


def statements(text):
    return [line.strip() for line in text.splitlines() if not line.lstrip().startswith("#")][1:-1]


def test_a_whole_model():
    assert emit(caries()).text == EXPECTED


def test_nimble_differs_only_in_its_frame_and_truncation():
    expected = EXPECTED.replace("model {", "code <- nimbleCode({").replace("\n}\n", "\n})\n")
    assert emit(caries(), "nimble").text == expected.replace(
        "dnorm(0, pow(100, -2)) T(0, )", "T(dnorm(0, pow(100, -2)), 0, )"
    )


def test_the_data_are_what_the_text_reads():
    code = emit(caries())
    expected = {"n_tooth": 3, "n_child": 2, "X": np.ones((3, 2)), "child": [1, 2, 2], "y": [1, np.nan, 0]}
    np.testing.assert_equal(code.data, expected)
    assert all(array.dtype == float for array in code.data.values())
    assert code.constants == {"n_tooth", "n_child", "child"}


def test_positions_count_from_one():
    z = drawn(ref("z", i), "categorical", Along(ref("p", k), k))
    code = emit(graph(z, computed(b, ref("z", 0)), drawn(a, "poisson", 1), p=[0.5, 0.5], z=[-1, 1, -1]))
    assert [code.holds_positions(name) for name in "zba"] == [True, True, False]
    np.testing.assert_equal(code.data["z"], [np.nan, 2, np.nan])
    np.testing.assert_equal(code.starts({"z": np.array([0, -1, 1]), "a": np.array(2.0)}), {"z": [1, np.nan, 2], "a": 2})


@pytest.mark.parametrize(
    ("log_value", "weight", "is_probability", "line", "observed"),
    [
        (log(a), 1, True, "f ~ dbern(a)", 1),
        (log(a), 4, True, "f ~ dbin(a, 4)", 4),
        (-a * b, 1, True, "f ~ dpois(a * b)", 0),
        (log(a) - b, 4, True, "f ~ dpois(4 * (b - log(a)))", 0),
        (log(a), 1, False, "f ~ dpois(100000 - log(a))", 0),
    ],
)
def test_factors_use_the_smallest_trick(log_value, weight, is_probability, line, observed):
    code = emit(graph(factor(ref("f"), log_value, call("+", 0, weight), is_probability), a=0.5, b=2.0))
    assert statements(code.text) == [line]
    assert code.data["f"] == observed


def test_added_names_avoid_those_in_use():
    code = emit(graph(drawn(a, "normal", 0, 1, above=ref("a_above")), a_above=1.0))
    assert statements(code.text)[1] == "a.above2 ~ dinterval(a, a_above)"


@pytest.mark.parametrize(
    ("value", "text"),
    [(100.0**-2, "1.0E-4"), (0.1 + 0.2, "0.3"), (-0.0, "0"), (2.5e7, "2.5E+7"), (1234567.0, "1234567"), (1e3, "1000")],
)
def test_numbers_are_short(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (a * (b * c) + -a, "a * b * c - a"),
        (a - (b - c), "a - (b - c)"),
        (a / (b * c), "a / (b * c)"),
        (a / -(b * c), "a / (-b * c)"),
        ((-a) ** 2 - (a**2) ** 3, "(-a)^2 - (a^2)^3"),
        (call("less", a, -b) * c, "(a < -b) * c"),
    ],
)
def test_brackets_stand_only_where_needed(expression, text):
    code = emit(graph(computed(ref("x"), expression), a=1.0, b=1.0, c=1.0))
    assert statements(code.text) == [f"x <- {text}"]


def test_long_lines_wrap_after_the_outermost_operator():
    terms = total(ref("coefficient", place) * (ref("covariate", i, place) - 0.25) for place in range(30))
    code = emit(graph(computed(ref("eta", i), terms), coefficient=np.ones(30), covariate=np.ones((3, 30))))
    lines = statements(code.text)[1:-1]
    assert max(map(len, code.text.splitlines())) <= 100
    assert all(line.endswith(") +") for line in lines[:-1])
    assert " ".join(lines) == f"eta[i] <- {spell(terms)}"


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from('\n\r\x00\x1a\x85\u2028\u202e\t"#*/\\{}â ') | st.characters()))
def test_any_text_stays_a_comment(text):
    code = emit(graph(drawn(a, "normal", 0, 1, note=text), title=text, sections={"main": text}))
    assert statements(code.text) == ["a ~ dnorm(0, 1)"]
    assert code.text.replace("\n", "").isprintable()


def test_an_unknown_target_is_refused():
    with pytest.raises(DentspecError, match="did you mean `nimble`"):
        emit(caries(), "nimbel")


def test_cells_never_start_a_formula():
    assert [as_cell(text) for text in ("=1", "+1", "-1+1", "@a", " =1", "\t1")] == [
        *("'=1", "'+1", "'-1+1", "'@a", "' =1", "'\t1")
    ]
    assert [as_cell(text) for text in ("y.a[-1]", "-0.5")] == ["y.a[-1]", "-0.5"]
