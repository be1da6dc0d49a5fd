"""The `dentspec` command. Each subcommand imports what it needs, so that all of them start quickly."""

import argparse
import io
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from dentspec.errors import DentspecError

if TYPE_CHECKING:
    from dentspec.api import Model

DONE, BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 0, 2, 3, 130


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(words)
    try:
        return int(arguments.run(arguments))
    except DentspecError as error:
        _tell(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        _tell("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        return DONE


def _check(arguments: argparse.Namespace) -> int:
    print(_model(arguments).check(arguments.data, plot=arguments.plot), end="")
    return DONE


def _compile(arguments: argparse.Namespace) -> int:
    code = _model(arguments).compile(
        arguments.data, arguments.target, plain=arguments.plain, out=arguments.out, overwrite=arguments.overwrite
    )
    print(code, end="")
    if arguments.out is not None:
        _tell(f"Wrote a bundle to {arguments.out}. It holds the data: share it only as you would share them.")
    return DONE


def _fit(arguments: argparse.Namespace) -> int:
    from dentspec.engines.run import jags_available, warm_up
    from dentspec.results.folder import check_destination

    check_destination(arguments.out, arguments.overwrite)
    warm_up(arguments.engine or ("jags" if jags_available() else "nuts"))
    settings = ("engine", "chains", "warmup", "draws", "ess", "max_time", "plain", "prior_only")
    chosen = {name: getattr(arguments, name) for name in settings}
    fit = _model(arguments).fit(arguments.data, random_seed=arguments.seed, progress=True, **chosen)
    fit.save(arguments.out, arguments.overwrite)
    print(fit)
    _tell(f"Wrote the results to {arguments.out}.")
    return DONE if fit.converged else NOT_CONVERGED


def _refit(arguments: argparse.Namespace) -> int:
    from dentspec.refit import refit

    print(refit(arguments.folder, arguments.threshold, arguments.out, arguments.overwrite), end="")
    return DONE


def _examples(arguments: argparse.Namespace) -> int:
    from dentspec.examples import catalogue, example_files
    from dentspec.results.folder import write_files

    if arguments.folder is not None:
        write_files(arguments.folder, example_files(), arguments.overwrite)
        _tell(f"Copied the examples and their data to {arguments.folder}.")
    print(catalogue(), end="")
    return DONE


def _model(arguments: argparse.Namespace) -> "Model":
    from dentspec.api import load

    return replace(load(arguments.spec), warn=_tell)


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dentspec",
        description="Compile a .dspec model to JAGS or NIMBLE code, or fit it.",
        epilog="Exit status: 0 done, 2 bad spec or data, 3 results written but not converged.",
    )
    parser.add_argument("--version", action="version", version=f"dentspec {version('dentspec')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    check = commands.add_parser("check", help="validate a spec and its data; print the model and every prior")
    compile_ = commands.add_parser("compile", help="print the JAGS or NIMBLE code")
    fit = commands.add_parser("fit", help="sample until the chains converge, and save the results")
    examples = commands.add_parser("examples", help="list the shipped specs, or copy them with their data")
    refit = commands.add_parser("refit", help="write a fit's spec with only the terms that selection chose")
    for command, run in ((check, _check), (compile_, _compile), (fit, _fit), (refit, _refit), (examples, _examples)):
        command.set_defaults(run=run)
    for command in (check, compile_, fit):
        command.add_argument("spec", metavar="SPEC", help="a .dspec file")
        command.add_argument("--data", metavar="FILE", help="a table to use in place of the spec's own")
    check.add_argument("--plot", metavar="FILE", help="draw one mouth's neighbor graphs: .png, .pdf or .svg")
    compile_.add_argument("--target", choices=("jags", "nimble"), default="jags")
    compile_.add_argument("--out", metavar="DIR", help="also write the data, starting values and run scripts")
    fit.add_argument("--out", metavar="DIR", required=True, help="where to write the results")
    fit.add_argument("--engine", choices=("jags", "nuts"), help="default: jags; nuts for an exact autologistic model")
    fit.add_argument("--seed", type=int, metavar="N", help="makes the draws repeatable")
    fit.add_argument("--chains", type=int, metavar="N", help="default: 4")
    fit.add_argument("--warmup", type=int, metavar="N", help="iterations to discard from each chain")
    fit.add_argument("--draws", type=int, metavar="N", help="a fixed length for each chain, in place of the stop rule")
    fit.add_argument("--ess", type=int, metavar="N", help="the effective sample size to reach; default: 400")
    fit.add_argument("--max-time", type=float, metavar="SECONDS", help="default: 3600")
    fit.add_argument("--prior-only", action="store_true", help="sample the priors, ignoring the outcomes")
    fit.add_argument("--no-report", action="store_true", help="has no effect: this version writes no HTML report")
    refit.add_argument("folder", metavar="DIR", help="a saved fit")
    refit.add_argument("--threshold", type=float, default=0.6, metavar="P", help="the inclusion probability to exceed")
    refit.add_argument("--out", metavar="SPEC", required=True, help="the spec to write")
    examples.add_argument("folder", metavar="DIR", nargs="?", help="where to copy them")
    for command in (compile_, fit):
        command.add_argument("--plain", action="store_true", help="the textbook form, with no rearrangement for speed")
    for command in (compile_, fit, refit, examples):
        command.add_argument("--overwrite", action="store_true", help="replace what dentspec wrote there before")
    return parser
