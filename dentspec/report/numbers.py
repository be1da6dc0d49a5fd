"""Numbers as text for tables."""

import math


def plain(value: float) -> str:
    """About three digits, and blank for NaN."""
    if math.isnan(value):
        return ""
    if not 0.01 <= abs(value) < 1e9:
        return f"{value:z.2g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".") if abs(value) >= 1 else f"{value:z.3f}"


def ratio(median: float, low: float, high: float) -> tuple[str, str]:
    """A ratio and its interval, with enough digits to tell the two ends apart."""
    width = high - low
    decimals = min(max(2, 1 - math.floor(math.log10(width))), 8) if 0 < width < math.inf else 2

    def text(value: float) -> str:
        if not 10**-decimals <= value < 1e6:
            return f"{value:.2g}"
        return f"{value:,.0f}" if value >= 100 else f"{value:.{1 if value >= 10 and width > 1 else decimals}f}"

    return text(median), f"{text(low)} to {text(high)}"
