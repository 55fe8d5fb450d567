"""The results of a job, in the corpus's order, wherever it runs."""

import logging
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from logging.handlers import BufferingHandler
from typing import TypeVar

from wsd_boot import progress
from wsd_boot.corpus.documents import Document
from wsd_boot.corpus.units import units
from wsd_boot.settings import Compute

log = logging.getLogger("wsd_boot")

T = TypeVar("T")
Job = Callable[[list[Document]], T]


def _with_warnings(job: Job[T], documents: list[Document]) -> tuple[T, list[str]]:
    """Run in a worker, whose log the user may not see, and where each would say the same."""
    log.addHandler(held := BufferingHandler(sys.maxsize))
    try:
        return job(documents), [record.getMessage() for record in held.buffer]
    finally:
        log.removeHandler(held)


def _told_once(results: Generator[tuple[T, list[str]], None, None]) -> Iterator[T]:
    told: set[str] = set()
    with closing(results):
        for result, warnings in results:
            for warning in sorted(set(warnings) - told):
                log.warning("%s", warning)
            told.update(warnings)
            yield result


def run(
    job: Job[T], corpus: Iterable[Document], size: int, compute: Compute, label: str
) -> Iterator[T]:
    """Call a picklable job on batches of about `size` characters."""
    if compute.ray:
        from wsd_boot.execution.cluster import run_on_ray

        yield from _told_once(
            run_on_ray(
                partial(_with_warnings, job), corpus, size, compute.ray, compute.workers, label
            )
        )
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
            from wsd_boot.execution.pool import run_in_pool

            yield from _told_once(
                run_in_pool(partial(_with_warnings, job), chain(first, stream), compute.workers)
            )
