"""The `sampling` line: a spec's own defaults for `fit`."""

from dentspec.options import Options
from dentspec.syntax.spec import Sampling, Spec

_LEAST = {"chains": 1, "warmup": 0, "draws": 1, "ess": 1, "max_time": 1, "seed": 0}


def sampling_defaults(spec: Spec) -> dict[str, int]:
    options = Options((option for line in spec.all(Sampling) for option in line.options), _LEAST, "sampling")
    return {name: value for name, least in _LEAST.items() if (value := options.whole(name, least)) is not None}
