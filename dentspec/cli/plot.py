"""`dentspec plot`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dentspec.cli.common import DONE, NOT_CONVERGED, add_overwrite, tell
from dentspec.errors import DentspecError

HELP = "draw figures of a saved fit"
_OPTIONS = ("parameters", "variables", "by")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="a saved fit")
    add("kinds", metavar="KIND", nargs="*", help="default: all that apply")
    add(
        "--out", metavar="FILE_OR_DIR", help="a .pdf, .svg, .png or .tiff file, or a folder; without it, list the kinds"
    )
    add("--format", choices=("pdf", "svg", "png", "tiff"), help="of the files in a folder; default: pdf")
    add("--parameters", nargs="+", metavar="NAME", help="which to show; * stands for any text")
    add("--variables", nargs="+", metavar="NAME", help="which to show")
    add("--by", metavar="FACTOR", help="for survival curves; default: the formula's first")
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    from dentspec.figures import catalogue, style
    from dentspec.fit import open_fit

    fit = open_fit(arguments.folder)
    if arguments.out is None:
        if arguments.kinds:
            raise DentspecError("there is nowhere to draw to", hint="add --out, with a file or a folder")
        print("\n".join(f"{kind:<17}{catalogue.KINDS[kind].title}" for kind in fit.plots()))
        return DONE
    given = {option: value for option in _OPTIONS if (value := getattr(arguments, option))}
    kinds = list(dict.fromkeys(arguments.kinds)) or fit.plots()
    for kind in kinds:
        catalogue.require(fit, kind, "parameters" in given)
    takes = {kind: catalogue.KINDS[kind].options for kind in kinds}
    if idle := [option for option in given if not any(option in each for each in takes.values())]:
        raise DentspecError(f"--{idle[0]} means nothing to {', '.join(kinds)}", hint="remove it")
    folder, files = _files(arguments, kinds)
    for file in files.values():
        style.check_target(file, arguments.overwrite)
    pictures, captions = {}, []
    for kind, file in files.items():
        drawn = catalogue.draw(fit, kind, **{option: given.get(option) for option in takes[kind]})
        pictures[file.name] = style.render(drawn.figure, file, lambda message: tell(f"warning: {message}"))
        captions.append(f"{file}: {drawn.title}. {drawn.caption}")
    style.write(folder, pictures)
    print("\n\n".join(captions))
    if not fit.converged:
        tell("warning: the fit had not converged, so do not rely on these figures")
    return DONE if fit.converged else NOT_CONVERGED


def _files(arguments: Namespace, kinds: list[str]) -> tuple[Path, dict[str, Path]]:
    """A name with an ending is a file, unless it is a folder already or ends in a slash."""
    out = Path(arguments.out)
    if not out.suffix or arguments.out.endswith(("/", "\\")) or out.is_dir():
        return out, {kind: out / f"{kind}.{arguments.format or 'pdf'}" for kind in kinds}
    if len(kinds) != 1:
        raise DentspecError(f"{out} can hold one figure", hint=f"give a folder, or name one of {', '.join(kinds)}")
    if arguments.format:
        raise DentspecError(f"--format is for a folder, and {out} has its own ending", hint="remove it")
    return out.parent, {kinds[0]: out}
