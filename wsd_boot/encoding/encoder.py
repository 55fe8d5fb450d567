"""Compute contextual vectors for spans of text: tokenise, batch, run the network, and average."""

import hashlib
import os
import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wsd_boot import progress
from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.errors import EncoderError, InputError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

ENGLISH = "google-bert/bert-base-uncased"
"""The default encoder for English."""
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
"""The default encoder for every other language."""
LAST_FOUR = (-4, -3, -2, -1)
"""The layers whose states are summed by default, counted back from the last."""
LAST_LAYER = (-1,)
"""The layers that the vectors of a sentence encoder, and of the small encoder, are taken from."""
TOKENISE_AT_ONCE = 4096
"""How many passages are tokenised and sorted into batches at a time. This limits memory."""
LONGEST_ROW = 512
"""The most tokens in one input of the network, even if the network accepts more."""
SPECIAL_TOKENS = 12
"""The positions that are kept free in each input for the tokens that a tokenizer adds, like [CLS]."""
CROP_STEP = 64
"""A crop of a long passage starts at a multiple of this if it can, so that nearby spans share one."""
PROBE_DIMENSIONS = 32
"""How many dimensions of each vector a `Probe` keeps."""
PROBE_AGREEMENT = 0.9
"""The cosine above which two probes come from one encoder. Its two runtimes reach about 0.99."""


class Passage(NamedTuple):
    """A text that is encoded once, and the (start, end) character spans to take vectors of."""

    text: str
    spans: Sequence[tuple[int, int]]


PROBE_PASSAGE = Passage(
    "The bank's Café, año 1999: банк 银行.", [(0, 3), (4, 8), (11, 15), (21, 25)]
)
"""The text of a `Probe`. Its capitals, accents, digits and scripts show how a tokenizer behaves."""


class Probe(NamedTuple):
    """An encoder's output for a fixed text. A model stores this, to notice if its encoder changes.

    Attributes:
        tokens: A digest of the tokenizer's vocabulary, and of the text's token ids.
        values: The first dimensions of the text's vectors, centred and joined into one vector.
    """

    tokens: str
    values: tuple[float, ...]

    def matches(self, other: "Probe") -> bool:
        """Return whether two probes have the same tokens, and values with a high enough cosine."""
        if self.tokens != other.tokens:
            return False
        lengths = np.linalg.norm(self.values) * np.linalg.norm(other.values)
        return bool(np.dot(self.values, other.values) > PROBE_AGREEMENT * lengths)


class Row(NamedTuple):
    """One input of the network, and the spans whose vectors it will give.

    Attributes:
        ids: The token ids.
        spans: For each span, its number among all the passages' spans, the position of its first
            token, and the position after its last.
    """

    ids: tuple[int, ...]
    spans: list[tuple[int, int, int]]


class Encoder:
    """A transformer network and its tokenizer, loaded and checked, that turns spans into vectors.

    Loading is slow, so use `get_encoder`, which keeps one copy of each encoder in a process.

    Args:
        name: A repository on the Hugging Face hub, a local folder, or "small" for our own.
        revision: The version that is wanted, as a model records it. None accepts any.

    Attributes:
        name: The repository, or the absolute path of the folder.
        revision: The hub's commit, or a digest of the local folder's files.
    """

    def __init__(self, name: str, revision: str | None = None) -> None:
        # Imported here, so that tagging by rules alone never loads the tokenizers library.
        from wsd_boot.encoding.loading import load

        is_folder = name != SMALL and Path(name).is_dir()
        self.name = str(Path(name).resolve()) if is_folder else name
        with progress.task(f"Loading {name}"):
            self.checkpoint, self.tokenizer, self.runtime = load(self.name, revision)
        self.revision = self.checkpoint.revision
        self._probes: dict[tuple[int, ...], Probe] = {}

    @cached_property
    def fingerprint(self) -> str:
        """Return a digest of the encoder's files and runtime, which changes if its vectors might."""
        description = f"{self.checkpoint.digest} {self.runtime.name}"
        return hashlib.sha256(description.encode()).hexdigest()[:32]

    def probe(self, layers: tuple[int, ...]) -> Probe:
        """Encode a fixed text with these layers, so that a model can recognise this encoder later."""
        if layers not in self._probes:
            tokens = self.tokenizer.get_vocab(), self.tokenizer.encode(PROBE_PASSAGE.text).ids
            digest = hashlib.sha256(orjson.dumps(tokens, option=orjson.OPT_SORT_KEYS)).hexdigest()
            vectors = self.encode([PROBE_PASSAGE], layers)[:, :PROBE_DIMENSIONS].astype(float)
            # The mean is removed, since what all the vectors share makes any two encoders look alike.
            values = (vectors - vectors.mean(axis=0)).round(3).ravel().tolist()
            self._probes[layers] = Probe(digest[:16], tuple(values))
        return self._probes[layers]

    def encode(
        self,
        passages: Sequence[Passage],
        layers: Sequence[int] = LAST_FOUR,
        top_for_first: bool = False,
    ) -> NDArray[np.float32]:
        """Compute a vector for each span: the mean of its tokens' states, summed over some layers.

        Args:
            passages: The texts and their spans. A text that is too long for the network is cropped
                round each span.
            layers: The layers to sum, counted back from the last, which is -1. One that is beyond
                the network's depth means the embeddings.
            top_for_first: Run the top layer only for the first span of each passage, which saves
                time. The other spans' vectors leave that layer out.

        Returns:
            The vectors of all the spans in order, shape (spans, width). A passage that has no
            tokens gives zeros.
        """
        runtime = self.runtime
        layer_numbers = sorted(max(runtime.depth + 1 + layer, 0) for layer in layers)
        self._load_layers(max(layer_numbers))
        positions = self.checkpoint.config.get("max_position_embeddings", LONGEST_ROW)
        limit = min(positions, LONGEST_ROW) - SPECIAL_TOKENS
        spans_before = np.cumsum([0, *(len(passage.spans) for passage in passages)])
        vectors = np.zeros((spans_before[-1], runtime.width), np.float32)
        has_top = np.isin(np.arange(len(vectors)), spans_before) if top_for_first else None
        with (
            progress.task("Encoding", len(vectors)) as advance,
            ThreadPoolExecutor(runtime.threads) as pool,
        ):
            for first in range(0, len(passages), TOKENISE_AT_ONCE):
                rows = tokenise(passages[first : first + TOKENISE_AT_ONCE], self.tokenizer, limit)
                run = partial(
                    self._encode_batch, layer_numbers, has_top, vectors, spans_before[first]
                )
                for spans_done in pool.map(run, batches(rows, runtime.batch_tokens)):
                    advance(spans_done)
        if not np.isfinite(vectors).all():
            raise EncoderError(f"The encoder {self.name!r} gives values that are not numbers.")
        return vectors

    def _encode_batch(
        self,
        layer_numbers: list[int],
        has_top: NDArray[np.bool_] | None,
        vectors: NDArray[np.float32],
        first_output: int,
        batch: list[Row],
    ) -> int:
        """Run the network on one batch, and write the mean of each span's tokens into `vectors`.

        Args:
            layer_numbers: The layers to sum, counted from the embeddings, which are 0.
            has_top: Marks the rows of `vectors` that include the top layer. None means all.
            vectors: The array to write to.
            first_output: The row of `vectors` from which the batch's spans are numbered.
            batch: Inputs that all have the same length.

        Returns:
            The number of spans that were written, for the progress bar.
        """
        ids = np.array([row.ids for row in batch])
        outputs, starts, ends = np.array([span for row in batch for span in row.spans]).T
        outputs = outputs + first_output
        rows = np.arange(len(batch)).repeat([len(row.spans) for row in batch])
        spans = np.column_stack([rows, starts, ends])
        if has_top is None:
            lower, top = self.runtime.forward(ids, layer_numbers)
            vectors[outputs] = span_means(lower + top, spans)
            return len(outputs)

        top_spans = spans[has_top[outputs]]
        wanted = _positions_in(top_spans, ids.shape)
        lower, top = self.runtime.forward(ids, layer_numbers, wanted)
        vectors[outputs] = span_means(lower, spans)
        lower[np.arange(len(ids))[:, None], wanted] += top
        vectors[outputs[has_top[outputs]]] = span_means(lower, top_spans)
        return len(outputs)

    def _load_layers(self, depth: int) -> None:
        """Have the runtime load its first `depth` layers. Raise EncoderError if any is damaged."""
        from wsd_boot.encoding.loading import loading_error

        try:
            with _loading_lock:
                self.runtime.prepare(depth)
        except ValueError as error:
            raise loading_error(self.name, self.revision, error) from error


_encoders: dict[tuple[str, str | None], Encoder] = {}
"""The encoders that this process has loaded, by each (name, revision) that they are known by."""
_inherited_encoders: list[Encoder] = []
"""In a forked process, its parent's encoders. They are kept because freeing them may touch the GPU."""
_loading_lock = threading.Lock()


def get_encoder(name: str, revision: str | None = None) -> Encoder:
    """Return this process's one copy of an encoder, and load it on the first call.

    Args:
        name: A repository on the Hugging Face hub, a local folder, or "small" for our own.
        revision: The version that is wanted, as a model records it. None accepts any.
    """
    with _loading_lock:
        if (name, revision) not in _encoders:
            encoder = Encoder(name, revision)
            # It may be loaded already under its full name and exact revision. If so, share that copy.
            encoder = _encoders.setdefault((encoder.name, encoder.revision), encoder)
            _encoders[name, revision] = encoder
        return _encoders[name, revision]


def check_encoder_knows(language: str, name: str) -> None:
    """Raise an `InputError` if an encoder of English is named for a language other than English."""
    if name == SMALL and language != "en":
        raise InputError(f"The small encoder knows only English, not {language!r}. Leave it out.")


def _reset_after_fork() -> None:
    """Make a forked process load its own encoders, and give it a new lock.

    The child cannot use its parent's GPU. The old lock may have been held by another thread, which
    does not exist in the child and so would never release it.
    """
    global _loading_lock
    _loading_lock = threading.Lock()
    _inherited_encoders.extend(_encoders.values())
    _encoders.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)


def tokenise(passages: Sequence[Passage], tokenizer: "Tokenizer", limit: int) -> list[Row]:
    """Turn passages into inputs for the network, and find the tokens of each span.

    A long passage is cropped round each of its spans. Spans whose inputs have the same tokens share
    one row, so the network runs only once for them. A passage with no tokens gives no row.

    Args:
        passages: The texts, and their spans in characters.
        tokenizer: The encoder's tokenizer.
        limit: The most tokens in a row, not counting special tokens such as [CLS] and [SEP].
    """
    spans_by_ids: dict[tuple[int, ...], list[tuple[int, int, int]]] = defaultdict(list)
    span_count = 0
    for text, spans in passages:
        first_output = span_count
        span_count += len(spans)
        # The tokenizer refuses lone surrogates. Each becomes one "?", so the offsets do not move.
        encoding = tokenizer.encode(text.encode(errors="replace").decode())
        is_special = encoding.special_tokens_mask
        if all(is_special):
            continue
        # The text's own tokens (the body) lie between special tokens, which every crop keeps.
        body_start, body_end = is_special.index(0), len(is_special) - is_special[::-1].index(0)
        ids = tuple(encoding.ids)
        prefix, body, suffix = ids[:body_start], ids[body_start:body_end], ids[body_end:]
        token_starts, token_ends = zip(*encoding.offsets[body_start:body_end], strict=True)
        spans_by_crop = defaultdict(list)
        for output, (start, end) in enumerate(spans, first_output):
            # Take the tokens that overlap the span, and always at least one.
            first_token = bisect_right(token_ends, start, hi=len(body) - 1)
            end_token = bisect_left(token_starts, end, lo=first_token + 1)
            crop = _crop_start(first_token, end_token, len(body), limit) if len(body) > limit else 0
            shift = len(prefix) - crop
            spans_by_crop[crop].append(
                (output, first_token + shift, min(end_token, crop + limit) + shift)
            )
        for crop, token_spans in spans_by_crop.items():
            spans_by_ids[prefix + body[crop : crop + limit] + suffix] += token_spans
    return [Row(ids, spans) for ids, spans in spans_by_ids.items()]


def span_means(states: NDArray[np.float32], spans: NDArray[np.intp]) -> NDArray[np.float32]:
    """Return the mean of `states[row, start:end]` for each (row, start, end).

    Example:
        >>> span_means(np.array([[[1.0], [3.0], [8.0]]]), np.array([[0, 0, 1], [0, 0, 3]]))
        array([[1.],
               [4.]])
    """
    rows, starts, ends = spans.T
    means = states[rows, starts]  # Most spans are one word of one token.
    longer = np.flatnonzero(ends - starts > 1)
    for span, (row, start, end) in zip(longer.tolist(), spans[longer].tolist(), strict=True):
        means[span] = states[row, start:end].sum(axis=0) / (end - start)
    return means


def _positions_in(spans: NDArray[np.intp], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """List, for each row of a batch of this shape, the positions in its (row, start, end) spans.

    Other positions make the rows equally long. Each has at least two, since a product of matrices
    rounds differently if it has one row, and no vector may depend on what else is in its batch.

    Example:
        >>> _positions_in(np.array([[0, 2, 5], [1, 3, 4]]), (2, 6)).tolist()
        [[2, 3, 4], [3, 0, 1]]
    """
    is_inside = np.zeros(shape, bool)
    for row, start, end in spans.tolist():
        is_inside[row, start:end] = True
    count = max(is_inside.sum(axis=1).max(), 2)
    return np.argsort(~is_inside, axis=1, kind="stable")[:, :count]


def _crop_start(span_start: int, span_end: int, length: int, limit: int) -> int:
    """Choose where to start a crop of `limit` tokens, so that a span is near its middle.

    The start is rounded to a multiple of `CROP_STEP`. It is then moved, if need be, so that the crop
    includes the span's first token and stays within the passage's `length` tokens.

    Example:
        >>> _crop_start(700, 701, length=2000, limit=500), _crop_start(70, 71, length=90, limit=500)
        (448, 0)
    """
    centred = (span_start + span_end - limit) // 2
    rounded = (centred + CROP_STEP // 2) // CROP_STEP * CROP_STEP
    return max(0, min(rounded, span_start, length - limit))


def batches(rows: list[Row], tokens: int) -> Iterator[list[Row]]:
    """Group rows into batches of up to about this many tokens, starting with the longest rows.

    All the rows in a batch have the same length. So no padding is needed, and no vector depends on
    what else is in its batch.
    """
    longest_first = sorted(rows, key=lambda row: -len(row.ids))
    for length, same_length in groupby(longest_first, lambda row: len(row.ids)):
        while batch := list(islice(same_length, max(1, tokens // length))):
            yield batch
