"""The second stage of variable selection: a fit's spec with only the chosen terms, and no `select`."""

from numbers import Real
from pathlib import Path

from dentspec.analysis.selection import AVERAGED, INCLUSION
from dentspec.errors import DentspecError
from dentspec.fit import open_fit
from dentspec.refit.leftovers import remove_leftovers
from dentspec.refit.terms import choose_terms
from dentspec.results.folder import Folder, write_files
from dentspec.results.manifest import SPEC
from dentspec.syntax.editing import Editor
from dentspec.syntax.spec import Data


def refit(folder: Folder, threshold: float = 0.6, out: Folder | None = None, overwrite: bool = False) -> str:
    """The spec of a saved fit, with the terms whose inclusion probability is above `threshold`.

    With `out`, it is also written to that file, and its paths are relative to there.
    """
    if not isinstance(threshold, Real) or not 0 <= threshold < 1:
        raise DentspecError(f"the threshold must be a probability below 1, not {threshold!r}")
    fit = open_fit(folder)
    if INCLUSION not in fit.tables:
        hint = "put the candidate terms inside `select(...)`, and fit without --prior-only"
        raise DentspecError(f"the fit in {folder} has no inclusion probabilities", hint=hint)
    effects = fit.tables[AVERAGED].merge(fit.tables[INCLUSION], on=["outcome", "term"])
    effects["chosen"] = effects["probability"] > threshold

    def edit(text: str) -> Editor:
        return Editor(text, str(Path(folder, SPEC)), Path(fit.spec_folder))

    original = edit(fit.spec_text)
    gone = choose_terms(original, effects)
    text = remove_leftovers(edit(original.text()), original.statements, list(fit.summary().index), gone)
    text += f"\n# Only the terms with an inclusion probability above {threshold:g}. The intervals ignore that choice.\n"
    if fit.data_source:
        text = _with_data(edit(text), text, fit.data_source)
    if not fit.converged:
        text += "# WARNING: the fit that chose these terms had not converged.\n"
    if out is not None:
        moved = edit(text)
        moved.move_paths(Path(out).parent.absolute())
        write_files(Path(out).parent, {Path(out).name: (text := moved.text())}, overwrite)
    return text


def _with_data(editor: Editor, text: str, source: str) -> str:
    """The spec naming the table that chose its terms, where that was not its own."""
    if not Path(source).is_absolute() or '"' in source:
        return f"{text}# WARNING: these terms were chosen on other data than this spec names. Pass the same again.\n"
    lines = text.split("\n")
    for line in editor.statements:
        if isinstance(line, Data):
            span, old = line.file.span, lines[line.file.span.line - 1]
            lines[span.line - 1] = f'{old[: span.column - 1]}"{source}"{old[span.column - 1 + span.width :]}'
            return "\n".join(lines)
    return f'{text}data "{source}"\n'
