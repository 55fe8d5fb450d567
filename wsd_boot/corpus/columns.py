"""Carry a corpus's other columns, or its whole rows, along with its documents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from wsd_boot.corpus.documents import Document
from wsd_boot.corpus.sources import SOURCE, Corpus, documents
from wsd_boot.errors import InputError
from wsd_boot.files.text import STDIN
from wsd_boot.settings import Reading

LOOKED_AT = 200
"""A column must be in one of a source's first rows. Later rows that lack it have None."""


def has_several_sources(source: Any) -> bool:
    return isinstance(source, Corpus) and len(source.sources) > 1


def carrying(
    source: Any, reading: Reading, columns: Sequence[str], rows: bool = False
) -> tuple[Iterable[Document], list[list[Document]]]:
    """The documents with these columns in their `row`, and the first few of each named source."""
    carried = {"carry": tuple(columns), "whole_rows": rows}
    corpus: Iterable[Document]
    if isinstance(source, Corpus):
        corpus = replace(source, reading=source.also_reading(reading).reading.replace(**carried))
    else:
        corpus = documents(source, reading.replace(**carried))
    corpus = corpus.checked() if isinstance(corpus, Corpus) else corpus
    if not (columns or rows):
        return corpus, []
    if isinstance(corpus, Corpus) and STDIN not in corpus.paths():
        return corpus, [
            list(islice(replace(corpus, sources=(one,)), LOOKED_AT)) for one in corpus.sources
        ]
    stream = iter(corpus)
    return chain(first := list(islice(stream, LOOKED_AT)), stream), [first]


def has_column(firsts: list[list[Document]], name: str) -> bool:
    """An empty source has every column."""
    return all(any(name in (document.row or ()) for document in some) for some in firsts if some)


def require_columns(firsts: list[list[Document]], names: Iterable[str]) -> None:
    for name in names:
        if name != SOURCE and not has_column(firsts, name):
            raise InputError(
                f"The input has no column {name!r}. Check its spelling, and that each source is a "
                "table or JSON Lines."
            )
