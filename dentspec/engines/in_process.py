"""Chains that take turns in the calling process, for callers that fill the cores with whole fits."""

from collections.abc import Iterator

from dentspec.engines.messages import Job, Report
from dentspec.engines.worker import reports
from dentspec.engines.workers import Workers


class InProcess(Workers):
    """The chains move only when a report is asked for, so no sweep is wasted on running ahead."""

    _reports: Iterator[Report] = iter(())

    def provide_for(self, chains: int) -> int:
        return 1

    def give(self, worker: int, job: Job) -> None:
        self._reports = reports(job)

    def report(self, wait: float) -> Report | None:
        return next(self._reports, None)
