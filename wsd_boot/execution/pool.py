"""Run a job in worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

import threadpoolctl

from wsd_boot.corpus.documents import Document
from wsd_boot.errors import WorkerError
from wsd_boot.execution.process import collect_less_often, keep_torch_out, torch_is_kept_out

_job: Any = None


def _start_worker(job: Any, threads: int, no_torch: bool) -> None:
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


def run_in_pool(
    job: Any, stream: Iterator[Iterable[Document]], workers: int
) -> Generator[Any, None, None]:
    threads = max(1, (os.cpu_count() or 1) // workers)
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        _start_worker,
        (job, threads, torch_is_kept_out()),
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
