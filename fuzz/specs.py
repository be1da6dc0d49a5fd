"""Fuzzes the parser and the binder: any text must be described by `check`, or refused with a `DentspecError`.

    python fuzz/specs.py FOLDER -max_total_time=1200

The run goes on past a failure. FOLDER/failures gets the shortest spec found for each distinct one, with its traceback;
the tables that it names are in FOLDER/tables. A later run resumes from FOLDER/corpus. Other flags are libFuzzer's.
"""

import re
import resource
import signal
import sys
import traceback
import warnings
from functools import cache
from pathlib import Path
from random import Random

import atheris

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "tests"))

with atheris.instrument_imports(include=["dentspec"], enable_loader_override=False):
    from dentspec.api import Model
    from dentspec.data import delimited
    from dentspec.errors import DentspecError
    from dentspec.syntax.load import load_spec, parse_spec

from mutations import mutate  # noqa: E402
from support.models import SPECS, table  # noqa: E402

ROWS = 120
CPU_SECONDS = 5
BYTES = 4 * 2**30
ELSEWHERE = re.compile(r"""["'\u2018-\u201e][^"\n]*[/\\]""")  # a path that may lead out of FOLDER/tables


class TooSlow(BaseException):
    pass


def too_slow(*_: object) -> None:
    raise TooSlow


def seeds(tables: Path) -> list[str]:
    """The shipped specs on the first rows of their tables, and those of the conformance tests."""
    for file in (PROJECT / "specs").iterdir():
        (tables / file.name).write_text("".join(file.read_text().splitlines(keepends=True)[: ROWS + 1]))
    table().to_csv(tables / "all.csv", index=False)
    shipped = [re.sub(r" *#.*", "", load_spec(file).text).strip() for file in sorted(tables.glob("*.dspec"))]
    return [*shipped, *(f'data "all.csv"\n{text}' for text in SPECS.values())]


def attempt(content: bytes, folder: Path) -> None:
    text = content.decode(errors="replace")
    if ELSEWHERE.search(text):
        return
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        # A warning from NumPy would reach the user, and means that a number went wrong.
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            Model(parse_spec(text, folder=folder / "tables"), warn=len).check()
    except DentspecError as error:
        str(error)
    except (Exception, TooSlow) as error:
        record(error, text, folder / "failures")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def record(error: BaseException, text: str, failures: Path) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if Path(frame.filename).is_relative_to(PROJECT / "dentspec")][-1]
    file = failures / f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}.dspec"
    if not file.exists() or len(text.encode()) < file.stat().st_size:
        file.write_bytes(text.encode())
        file.with_suffix(".txt").write_text("".join(traceback.format_exception(error)))


def main() -> None:
    folder = Path(sys.argv[1]).absolute()
    for part in ("corpus", "failures", "tables"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    donors = seeds(folder / "tables")
    for number, text in enumerate(donors):
        (folder / "corpus" / f"seed-{number}").write_text(text)

    def mutated(content: bytes, most: int, seed: int) -> bytes:
        random = Random(seed)
        if random.random() < 0.1:
            return atheris.Mutate(content, most)
        return mutate(content.decode(errors="replace"), donors, random).encode()[:most]

    # Most of a run would otherwise go on finding the same few files' encodings again.
    delimited._decode = cache(delimited._decode)
    signal.signal(signal.SIGVTALRM, too_slow)
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    flags = ["-max_len=3000", "-mutate_depth=2", "-rss_limit_mb=0", f"-artifact_prefix={folder / 'failures'}/"]
    arguments = [sys.argv[0], str(folder / "corpus"), *flags, *sys.argv[2:]]
    atheris.Setup(arguments, lambda content: attempt(content, folder), custom_mutator=mutated)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
