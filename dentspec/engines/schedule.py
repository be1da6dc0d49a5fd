"""When the stop rule is checked, and which sweeps are kept.

Everything here depends on the count of sweeps and never on a clock, so a seed gives the same fit on any machine's
number of cores. Sweeps count from 0 at the end of the warm-up.
"""

from dataclasses import dataclass
from math import ceil

from dentspec.engines.settings import Settings
from dentspec.errors import DentspecError
from dentspec.limits import MAX_KEPT_VALUES

_FIRST_CHECK = 200  # sweeps; fewer say too little about R-hat and the tails
_GROWTH = 1.1
_LONG_RUN = 2000  # sweeps, past which part of the run counts as further warm-up
_DISCARDED_SHARE = 1 / 8

_DRAWS_PER_CHAIN = (2048, 16384)
_OUTPUT_VALUES = 16_000_000
_SNAPSHOT_VALUES = 4_000_000
_FEWEST_SNAPSHOTS = 512  # over all chains; thinning leaves at least half of them
_LARGE_SNAPSHOT = 20_000  # values; reading one at every sweep would slow the chain


@dataclass(frozen=True)
class Thinning:
    """Keeps at most `capacity` evenly spaced sweeps. The stride only doubles, so no dropped sweep is missed later."""

    capacity: int
    least_stride: int = 1

    def stride(self, sweeps: int) -> int:
        return max(self.least_stride, 1 << ((sweeps - 1) // self.capacity).bit_length())

    def offsets(self, first: int, sweeps: int) -> range:
        """Which of the `sweeps` that follow `first` others may yet be wanted."""
        stride = self.stride(first + 1)
        return range(-first % stride, sweeps, stride)


@dataclass(frozen=True)
class Schedule:
    warmup: int
    first_check: int
    fixed: bool  # whether the first check is also the last
    discards: bool
    draws: Thinning
    snapshots: Thinning

    def check_after(self, sweeps: int) -> int:
        check = self.first_check
        while check <= sweeps:
            check = ceil(check * _GROWTH)
        return check

    def discarded(self, sweeps: int) -> int:
        """A slow transient is left behind in the end, however short the warm-up was."""
        return int(max(0, sweeps - _LONG_RUN) * _DISCARDED_SHARE) if self.discards else 0


def plan_schedule(settings: Settings, engine_warmup: int, outputs: int, snapshot_size: int, fits: int) -> Schedule:
    """The schedule of each of `fits` runs that share one budget of memory."""
    chains = settings.chains * fits
    needed = ceil(settings.ess / settings.chains)
    roomy = min(max(_OUTPUT_VALUES // (chains * max(outputs, 1)), _DRAWS_PER_CHAIN[0]), _DRAWS_PER_CHAIN[1])
    capacity = settings.draws or max(roomy, 8 * needed)
    if capacity * chains * outputs > MAX_KEPT_VALUES:
        raise DentspecError(
            f"{capacity * chains:,} draws of {outputs:,} parameters are more than the {MAX_KEPT_VALUES:,} values "
            "that a fit can hold",
            hint="ask for fewer draws, fewer chains or a smaller ESS",
        )
    snapshots = ceil(max(_SNAPSHOT_VALUES // max(snapshot_size, 1), _FEWEST_SNAPSHOTS) / chains)
    return Schedule(
        warmup=engine_warmup if settings.warmup is None else settings.warmup,
        first_check=settings.draws or max(_FIRST_CHECK, needed),
        fixed=settings.draws is not None,
        discards=settings.warmup is None and settings.draws is None,
        draws=Thinning(capacity),
        snapshots=Thinning(min(max(snapshots, 4), capacity), 4 if snapshot_size > _LARGE_SNAPSHOT else 1),
    )
