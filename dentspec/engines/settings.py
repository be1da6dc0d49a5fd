"""How long to sample, and from which seed."""

import secrets
from dataclasses import dataclass, field
from numbers import Integral, Real

from dentspec.errors import DentspecError
from dentspec.limits import MAX_CHAINS, MAX_ESS, MAX_SWEEPS

_WHOLE_NUMBERS = {
    "chains": (1, MAX_CHAINS),
    "warmup": (0, MAX_SWEEPS),
    "draws": (1, MAX_SWEEPS),
    "max_sweeps": (1, MAX_SWEEPS),
    "ess": (1, MAX_ESS),
    "seed": (0, 2**64 - 1),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    chains: int = 4
    warmup: int | None = None  # by default the engine's own, and more if the run grows long
    draws: int | None = None  # per chain; by default, as many as the stop rule needs
    ess: int = 400
    max_time: float = 3600.0  # seconds
    seed: int = field(default_factory=lambda: secrets.randbelow(2**31))
    progress: bool = False
    max_sweeps: int | None = None  # per chain: the first check at or past it is the last, converged or not
    in_process: bool = False  # whether the chains take turns in this process, which must have loaded the engine

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE_NUMBERS.items():
            value = getattr(self, name)
            if value is None and name in ("warmup", "draws", "max_sweeps"):
                continue
            whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
            if isinstance(value, bool) or not whole or not least <= int(value) <= most:
                raise DentspecError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}")
            object.__setattr__(self, name, int(value))
        seconds: object = self.max_time
        if isinstance(seconds, bool) or not isinstance(seconds, Real) or not 0 < float(seconds) < float("inf"):
            raise DentspecError(f"`max_time` must be a positive number of seconds, not {seconds!r}")
        object.__setattr__(self, "max_time", float(seconds))
