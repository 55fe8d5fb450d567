"""From passages of text to batches of token ids."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from tokenizers import Tokenizer

CROP_STEP = 64
"""Crops start at multiples of this, so that neighbouring spans of a long passage share one."""


class Passage(NamedTuple):
    """A text that is encoded once, and the (start, end) character spans to take vectors of."""

    text: str
    spans: Sequence[tuple[int, int]]


class TokenSpan(NamedTuple):
    output: int
    """The row of the result that gets the mean of these tokens."""
    start: int
    end: int


class Row(NamedTuple):
    """One input of the network."""

    ids: tuple[int, ...]
    spans: list[TokenSpan]


def tokenise(passages: Sequence[Passage], tokenizer: "Tokenizer", limit: int) -> list[Row]:
    """Rows of at most `limit` tokens, cropped round each span. Equal texts share a row."""
    rows: dict[tuple[int, ...], list[TokenSpan]] = defaultdict(list)
    first_output = 0
    for text, spans in passages:
        outputs = range(first_output, first_output := first_output + len(spans))
        # The tokenizer refuses lone surrogates; each becomes one "?", so offsets hold.
        encoding = tokenizer.encode(text.encode(errors="replace").decode())
        inner = [place for place, special in enumerate(encoding.special_tokens_mask) if not special]
        if not inner:
            continue
        ids, head, tail = tuple(encoding.ids), inner[0], inner[-1] + 1
        starts, ends = np.array(encoding.offsets[head:tail]).T
        for output, (start, end) in zip(outputs, spans, strict=True):
            low = min(int(ends.searchsorted(start, "right")), len(starts) - 1)
            high = max(int(starts.searchsorted(end)), low + 1)
            centred = ((low + high - limit + CROP_STEP) // 2) // CROP_STEP * CROP_STEP
            crop = max(0, min(centred, low, len(starts) - limit))
            row = ids[:head] + ids[head + crop : min(head + crop + limit, tail)] + ids[tail:]
            span = TokenSpan(output, head + low - crop, head + min(high - crop, limit))
            rows[row].append(span)
    return [Row(*row) for row in rows.items()]


def batches(rows: list[Row], tokens: int) -> Iterator[list[Row]]:
    """Batches of about this many tokens, longest first.

    A batch's rows have one length. With no padding, no vector depends on the rest of its batch.
    """
    by_length = sorted(rows, key=lambda row: -len(row.ids))
    for length, group in groupby(by_length, lambda row: len(row.ids)):
        while batch := list(islice(group, max(1, tokens // length))):
            yield batch
