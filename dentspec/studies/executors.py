"""Running replicates on this machine or on a Dask cluster. Each is given back as soon as it is done."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from typing import Any

from dentspec.errors import DentspecError
from dentspec.studies.processes import Done, Processes, run_on_dask_worker

type Key = tuple[str, int]  # a scenario, and a replicate's number
type Results = Generator[tuple[Key, Done]]

_CONNECT_SECONDS = 20


def locally(job: bytes, keys: Sequence[Key], workers: int) -> Results:
    threads, processes = ThreadPoolExecutor(workers), Processes()
    try:
        futures = {threads.submit(processes.run, job, *key): key for key in keys}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        processes.close()
        threads.shutdown(cancel_futures=True)


def on_dask(job: bytes, keys: Sequence[Key], scheduler: Any, tell: Callable[[str], None]) -> Results:
    """`scheduler` is an address or a `distributed.Client`."""
    try:
        import distributed
    except ImportError:
        hint = "install it with `pip install dentspec[cluster]`"
        raise DentspecError("a scheduler needs Dask's `distributed`, which is not installed", hint=hint) from None
    dask: Any = distributed
    if not isinstance(scheduler, str | dask.Client):
        raise DentspecError(f"`scheduler` must be an address or a distributed.Client, not {type(scheduler).__name__}")
    try:
        connection = _connected(dask, scheduler) if isinstance(scheduler, str) else nullcontext(scheduler)
        with connection as client:
            if not client.nthreads():
                tell("Waiting for a worker to join the scheduler.")
            yield from _submitted(dask, client, job, keys)
    except (OSError, CancelledError) as error:
        hint = "finished replicates are saved; run the same command when the scheduler is up"
        raise DentspecError(f"cannot reach the scheduler: {error}", hint=hint) from None


def _connected(dask: Any, address: str) -> Any:
    try:
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, RuntimeError) as error:
        raise DentspecError(f"cannot use the scheduler {address}: {error}", hint="write tcp://HOST:PORT") from None


def _submitted(dask: Any, client: Any, job: bytes, keys: Sequence[Key]) -> Results:
    # Unlike scattered data, a task's result can be made again when the worker that held it dies.
    shared = client.submit(bytes, job, pure=False)
    futures = {client.submit(run_on_dask_worker, shared, *key, pure=False): key for key in keys}
    try:
        for future in dask.as_completed(list(futures), loop=client.loop):
            try:
                done = future.result()
            except dask.KilledWorker:
                done = Done(None, crash="every Dask worker that tried it died")
            except (ImportError, AttributeError) as error:
                hint = "install the same version of dentspec wherever a worker runs"
                raise DentspecError(f"a Dask worker cannot run the study: {error}", hint=hint) from None
            yield futures.pop(future), done
    finally:
        if futures and client.status == "running":
            client.cancel(list(futures))
