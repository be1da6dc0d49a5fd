import subprocess
import sys

import pandas as pd
import pytest
from support.oracles import require

import dentspec
from dentspec.cli import main


@pytest.fixture
def examples(tmp_path, capsys):
    assert main(["examples", str(tmp_path)]) == 0
    assert "arrest.dspec" in capsys.readouterr().out
    return tmp_path


def test_the_arrest_example_recovers_the_truth_it_was_simulated_from(examples):
    require("pyjags")
    assert (
        main(["fit", str(examples / "arrest.dspec"), "--out", str(examples / "fit"), "--seed", "1", "--no-report"]) == 0
    )
    summary = pd.read_csv(examples / "fit" / "summary.csv", index_col="parameter")
    assert list(summary) == ["mean", "sd", "q2.5", "median", "q97.5", "mcse", "ess_bulk", "ess_tail", "r_hat"]
    truth = {
        "time.Intercept": -5.5,
        "time.group[sdf]": 1.3,
        "time.shape": 1.5,
        "time.sd(child)": 1.55,
        "icc_child": 0.6,
    }
    for name, value in truth.items():
        assert abs(summary.loc[name, "mean"] - value) < 3 * summary.loc[name, "sd"], name
    fit = dentspec.open_fit(examples / "fit")
    posterior = fit.idata["posterior"]
    assert list(posterior["time.group"]["group"].values) == ["naf", "naf_removal", "sdf", "sdf_removal"]
    assert summary.loc["hazard_ratio[sdf]", "mean"] == pytest.approx(
        float((2.718281828 ** posterior["time.group"].sel(group="sdf")).mean())
    )
    assert len(fit.units["child"]) == 370


def test_a_short_fit_is_written_with_status_3_and_an_earlier_fit_is_kept(examples, capsys):
    fit = ["fit", str(examples / "arrest.dspec"), "--out", str(examples / "fit"), "--warmup", "20", "--draws", "20"]
    fit.append("--no-report")
    assert main(fit) == 3
    assert "NOT CONVERGED" in capsys.readouterr().err
    first = (examples / "fit" / "summary.csv").read_bytes()
    assert main(fit) == 2
    assert (examples / "fit" / "summary.csv").read_bytes() == first
    assert main([*fit, "--overwrite", "--chains", "2"]) == 3
    assert dentspec.open_fit(examples / "fit").idata["posterior"].sizes["chain"] == 2


def test_examples_never_replace_an_edited_copy(examples):
    (examples / "arrest.dspec").write_text("mine")
    assert main(["examples", str(examples)]) == 2
    assert (examples / "arrest.dspec").read_text() == "mine"


def test_every_shipped_spec_checks_and_compiles(examples, capsys):
    for spec in examples.glob("*.dspec"):
        assert main(["check", str(spec)]) == 0, spec.name
        assert main(["compile", str(spec), "--target", "nimble", "--plain"]) == 0, spec.name
        assert "Priors" in capsys.readouterr().out


def test_data_replaces_the_specs_table(examples, capsys):
    pd.read_csv(examples / "arrest.csv").head(200).to_csv(examples / "few.csv", index=False)
    assert main(["check", str(examples / "arrest.dspec"), "--data", str(examples / "few.csv")]) == 0
    assert "few.csv, 200 rows" in capsys.readouterr().out


def test_a_mistake_is_shown_in_place_with_status_2(examples, capsys):
    spec = examples / "arrest.dspec"
    spec.write_text(spec.read_text().replace("+ girl", "+ gril"))
    assert main(["check", str(spec)]) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert "arrest.dspec:7:31: error" in printed.err
    assert "^^^^" in printed.err
    assert "did you mean `girl`?" in printed.err


@pytest.mark.parametrize("command", [["check"], ["compile"], ["compile", "--target", "nimble", "--out", "bundle"]])
def test_check_and_compile_import_no_engine(examples, command):
    script = (
        "import sys; from dentspec.cli import main; assert main(sys.argv[1:]) == 0;"
        "print({name.partition('.')[0] for name in sys.modules} & {'jax', 'arviz', 'arviz_stats', 'pyjags', 'scipy'})"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, *command, "arrest.dspec"],
        cwd=examples,
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.splitlines()[-1] == "set()"
