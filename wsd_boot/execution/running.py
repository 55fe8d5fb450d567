"""The results of a job, in the corpus's order, wherever it runs."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from wsd_boot import progress
from wsd_boot.corpus.documents import Document
from wsd_boot.corpus.units import units
from wsd_boot.settings import Compute

T = TypeVar("T")
Job = Callable[[list[Document]], T]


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
            from wsd_boot.execution.pool import run_in_pool

            yield from run_in_pool(job, chain(first, stream), compute.workers)
