"""The results of a job, in the corpus's order, wherever it runs."""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from wsd_boot import progress
from wsd_boot.corpus.documents import Document
from wsd_boot.corpus.units import units
from wsd_boot.errors import InputError, WorkerError

T = TypeVar("T")
Job = Callable[[list[Document]], T]
MAX_WORKERS = 1024


@dataclass(frozen=True)
class Compute:
    workers: int = 1
    ray: str | None = None
    """None, "local", or the address of a cluster."""

    def __post_init__(self) -> None:
        if not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"There cannot be {self.workers} workers. Give 1 to {MAX_WORKERS}.")


def run(
    job: Job[T], corpus: Iterable[Document], size: int, compute: Compute, label: str
) -> Iterator[T]:
    """Call a picklable job on batches of about `size` characters."""
    if compute.ray:
        from wsd_boot.execution.cluster import run_on_ray

        yield from run_on_ray(job, corpus, size, compute.ray, compute.workers, label)
        return
    with progress.task(f"{label} characters") as advance:

        def counted() -> Iterator[Iterable[Document]]:
            for unit, length in units(corpus, size):
                yield unit
                advance(length)

        stream = counted()
        # Workers take a second or two to start, which one batch never repays.
        first = list(islice(stream, 2)) if compute.workers > 1 else []
        if len(first) < 2:
            yield from map(job, map(list, chain(first, stream)))
        else:
            yield from _in_pool(job, chain(first, stream), compute.workers)


def collect_less_often() -> None:
    """Imports and batches make many small objects and few cycles. Only for a process that is ours."""
    gc.set_threshold(20_000)


def keep_torch_out() -> None:
    """spaCy imports torch if it is installed, which doubles its start-up. Make it think not.

    Only for a process that is ours: afterwards spaCy cannot run a transformer pipeline.
    """
    if "torch" not in sys.modules and "spacy" not in sys.modules:
        sys.meta_path.insert(0, _NoTorchForThinc())


class _NoTorchForThinc:
    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "torch" and "thinc" in sys.modules and not hasattr(sys.modules["thinc"], "api"):
            raise ModuleNotFoundError(name=name)


_job: Any = None


def _start_worker(job: Job[Any], threads: int, no_torch: bool) -> None:
    import multiprocessing
    import signal
    import threading

    import threadpoolctl

    global _job
    _job = job
    collect_less_often()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OMP_NUM_THREADS"] = str(threads)
    threadpoolctl.threadpool_limits(threads)
    if no_torch:
        keep_torch_out()

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _work(unit: Iterable[Document]) -> Any:
    return _job(list(unit))


def _in_pool(job: Job[T], stream: Iterator[Iterable[Document]], workers: int) -> Iterator[T]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    no_torch = any(isinstance(finder, _NoTorchForThinc) for finder in sys.meta_path)
    threads = max(1, (os.cpu_count() or 1) // workers)
    pool = ProcessPoolExecutor(
        workers, get_context("spawn"), _start_worker, (job, threads, no_torch)
    )
    pending: deque[Any] = deque()
    try:
        for unit in stream:
            pending.append(pool.submit(_work, unit))
            if len(pending) > 3 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending[0].result()
            pending.popleft()
    except BrokenExecutor as error:
        raise WorkerError(
            "A worker died, perhaps for want of memory. Run the command again, with fewer "
            "workers. A script needs an `if __name__ == '__main__':` guard."
        ) from error
    finally:
        if pending:  # Stopped early: a batch for the encoder could take a minute to finish.
            for process in list(pool._processes.values()):
                process.kill()
        pool.shutdown(cancel_futures=True)
