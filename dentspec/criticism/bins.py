"""Classes in which to count a variable's values. The outer ones are open, so no extreme value can be read off."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats

_MOST = 24
_IN_A_TAIL = 5  # values, at least


@dataclass(frozen=True, eq=False)
class Bins:
    cuts: Floats  # between the classes; a value on a cut goes above it
    labels: tuple[str, ...]

    def count(self, values: Floats) -> Floats:
        return np.bincount(np.searchsorted(self.cuts, values, side="right"), minlength=len(self.labels)).astype(float)


def of_categories(labels: tuple[str, ...]) -> Bins:
    return Bins(np.arange(1, len(labels)) - 0.5, labels)


def of_steps(values: Floats, step: float, least: float) -> Bins:
    """For multiples of `step`, of which `least` is the lowest possible."""
    low, high = np.round(_inner_range(values) / step)
    low = least / step if low - least / step < _MOST / 3 else low
    width = max(np.ceil((high - low + 1) / np.clip(len(values) / 8, 6, _MOST)), 1)
    starts = np.arange(low, max(high, low + width) + 1, width) * step
    labels = [
        f"{start:.10g}" if width == 1 else f"{start:.10g}\N{EN DASH}{start + (width - 1) * step:.10g}"
        for start in starts
    ]
    labels[0] = labels[0] if starts[0] == least else f"≤{starts[1] - step:.10g}"
    return Bins(starts[1:] - step / 2, (*labels[:-1], f"≥{starts[-1]:.10g}"))


def of_measurements(values: Floats) -> Bins:
    low, high = _inner_range(values)
    rough = ((high - low) or 1.0) / np.clip(np.sqrt(len(values)), 5, _MOST)
    widths = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 2.5, 5, 10])
    width = widths[widths >= rough][0]
    first = np.ceil(low / width)
    cuts = np.arange(first, max(np.floor(high / width), first) + 1) * width + 0.0
    return Bins(cuts, (f"<{cuts[0]:.10g}", *(f"{cut:.10g}" for cut in cuts[:-1]), f"≥{cuts[-1]:.10g}"))


def _inner_range(values: Floats) -> Floats:
    tail = min(max(_IN_A_TAIL - 1, len(values) // 1000), (len(values) - 1) // 2)
    return np.sort(values)[[tail, -1 - tail]]
