"""Progress on standard error: a bar on a terminal, and otherwise a plain line now and then."""

import sys
import time

from tqdm import tqdm

_FIRST_LINE_SECONDS = 10
_LINE_SECONDS = 60
_BAR_SECONDS = 0.1


def printable(text: str) -> str:
    """A user's text, made safe for one line of a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class Progress:
    def __init__(self, shown: bool, fits: int, deadline: float) -> None:
        self._fits, self._deadline = fits, deadline
        self._began = time.monotonic()
        self._fit = 0
        self._first_report: tuple[float, float] | None = None
        self._bar = None
        self._due = self._began + _FIRST_LINE_SECONDS if shown else float("inf")
        if shown and sys.stderr.isatty():
            layout = "{percentage:3.0f}%|{bar:20}| {desc}"
            self._bar = tqdm(desc="compiling", total=1.0, bar_format=layout, leave=False, dynamic_ncols=True)
            self._due = self._began

    def begin(self, fit: int) -> None:
        self._fit, self._first_report = fit, None

    def show(self, done: float, expected: float, doing: str) -> None:
        """`done` of about `expected` sweeps are taken in this fit, the warm-up included."""
        now = time.monotonic()
        if done and self._first_report is None:
            self._first_report = now, done
        if now < self._due:
            return
        spent, left = now - self._began, self._seconds_left(now, done, expected)
        parts = [_clock(spent)]
        if left is not None:
            parts.append(f"{'about' if now + left < self._deadline else 'at most'} {_clock(left)} left")
        if self._fits > 1:
            parts.append(f"fit {self._fit + 1} of {self._fits}")
        text = ", ".join([*parts, doing if done else "compiling"])
        if self._bar is None:
            print(f"sampling: {text}", file=sys.stderr, flush=True)
            self._due = now + min(spent, _LINE_SECONDS)
        else:
            self._bar.n = 0 if left is None else spent / (spent + left)
            self._bar.set_description_str(text)
            self._due = now + _BAR_SECONDS

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _seconds_left(self, now: float, done: float, expected: float) -> float | None:
        if self._first_report is None or done == self._first_report[1]:
            return None
        since, before = self._first_report
        this_fit = max(expected - done, 1) * (now - since) / (done - before)
        later = self._fits - self._fit - 1
        each = (now + this_fit - self._began) / (self._fit + 1)
        return max(0, min(this_fit + later * each if later else this_fit, self._deadline - now))


def _clock(seconds: float) -> str:
    return tqdm.format_interval(round(seconds))
