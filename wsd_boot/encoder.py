"""Contextual vectors for spans of text, from any Hugging Face encoder."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot import progress
from wsd_boot.errors import EncoderError

ENGLISH = "google-bert/bert-base-uncased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
LAST_FOUR = (-4, -3, -2, -1)
TOKENISE_AT_ONCE = 4096
LEAST_VOCABULARY = 0.9
"""A tokenizer must have this share of the tokens that the network has embeddings for."""


class Passage(NamedTuple):
    """A text that is encoded once, and the (start, end) character spans to take vectors of."""

    text: str
    spans: Sequence[tuple[int, int]]


@dataclass
class _Row:
    """One input of the network, with (output index, first token, last token + 1) for each span."""

    ids: list[int]
    spans: list[tuple[int, int, int]]


class Encoder:
    """A hub model or a local folder. torch and the weights load on the first call of `encode`."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.local = Path(name).is_dir()
        self.name = str(Path(name).resolve()) if self.local else name
        self._wanted = revision
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return get_encoder, (self.name, self._wanted)

    @cached_property
    def revision(self) -> str:
        """The hub's commit, or a digest of the local folder's files."""
        if not self.local:
            from huggingface_hub import hf_hub_download

            config = self._fetch(hf_hub_download, filename="config.json", revision=self._wanted)
            return Path(config).parent.name
        digest = hashlib.sha256()
        for path in sorted(Path(self.name).iterdir()):
            if path.suffix in {".json", ".safetensors", ".bin"}:
                with path.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
        if self._wanted not in (None, digest.hexdigest()):
            raise EncoderError(
                f"{self.name}: the encoder has changed since the model was trained. "
                "Train again, or tag with --engine rules."
            )
        return digest.hexdigest()

    def _fetch(self, load: Any, **options: Any) -> Any:
        """Load from disk if possible, so that a machine that is offline never waits."""
        try:
            try:
                return load(self.name, local_files_only=True, **options)
            except (OSError, ValueError):
                return load(self.name, **options)
        except Exception as error:  # The hub and transformers share no base class of errors.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise EncoderError(
                f"Cannot load the encoder {self.name!r}: {reason}\n"
                f"Check the name, and run `hf download {self.name}` once while online, or give "
                "--encoder a local folder. To do without one, train with --learner cautious, "
                "or tag a trained model with --engine rules."
            ) from error

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        revision = self.revision
        # torch keeps a compiled CPU kernel for each of a thousand batch shapes, so memory would
        # creep up through a long text. Keeping a few is as fast.
        for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(name, "32")
        import transformers

        level = transformers.logging.get_verbosity()
        bars = transformers.logging.is_progress_bar_enabled()
        # Loading a masked language model without its head is reported at length, and is intended.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            device, dtype = fastest_device()
            options = {"revision": revision, "trust_remote_code": False}
            with progress.task(f"Loading {self.name}"):
                model = self._fetch(transformers.AutoModel.from_pretrained, dtype=dtype, **options)
                tokenizer = self._fetch(partial(_whole_tokenizer, model.config), **options)
        finally:
            transformers.logging.set_verbosity(level)
            if bars:
                transformers.logging.enable_progress_bar()
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        return tokenizer, model.to(device).eval()

    def load(self) -> None:
        """Load the weights now, so that a missing encoder is reported before any other work."""
        with self._lock:
            _ = self._network

    def encode(
        self, passages: Sequence[Passage], layers: Sequence[int] = LAST_FOUR
    ) -> NDArray[np.float32]:
        """One row for each span, in order: its tokens' mean, summed over the layers.

        A passage too long for the network is cropped round each span.
        """
        with self._lock:
            _, model = self._network
            count = sum(len(passage.spans) for passage in passages)
            vectors = np.zeros((count, model.config.hidden_size), np.float32)
            budget = 1536 if model.device.type == "cpu" else 32768
            with progress.task("Encoding", count) as advance:
                done = 0
                for first in range(0, len(passages), TOKENISE_AT_ONCE):
                    some = passages[first : first + TOKENISE_AT_ONCE]
                    for batch in _batches(self._rows(some, done), budget):
                        indices = [span[0] for row in batch for span in row.spans]
                        vectors[indices] = self._forward(batch, layers)
                        advance(len(indices))
                    done += sum(len(passage.spans) for passage in some)
            return vectors

    def _rows(self, passages: Sequence[Passage], index: int) -> list[_Row]:
        tokenizer, model = self._network
        positions = getattr(model.config, "max_position_embeddings", 512)
        limit = min(tokenizer.model_max_length, positions, 512) - 12
        # The tokenizer refuses lone surrogates; each becomes one "?", so offsets hold.
        texts = [passage.text.encode(errors="replace").decode() for passage in passages]
        encodings = tokenizer(texts, verbose=False, return_attention_mask=False).encodings
        rows: list[_Row] = []
        for passage, encoding in zip(passages, encodings, strict=True):
            ids = encoding.ids
            inner = [i for i, mark in enumerate(encoding.special_tokens_mask) if not mark]
            if not inner:
                index += len(passage.spans)
                continue
            head, tail = inner[0], inner[-1] + 1
            starts, ends = np.array(encoding.offsets[head:tail]).T
            crops: dict[int, _Row] = {}
            for start, end in passage.spans:
                low = min(int(ends.searchsorted(start, "right")), len(starts) - 1)
                high = max(int(starts.searchsorted(end)), low + 1)
                centred = ((low + high - limit) // 2 + 32) // 64 * 64
                crop = max(0, min(centred, len(starts) - limit))
                if crop not in crops:
                    body = ids[head + crop : min(head + crop + limit, tail)]
                    crops[crop] = _Row(ids[:head] + body + ids[tail:], [])
                span = head + max(low - crop, 0), head + min(high - crop, limit)
                crops[crop].spans.append((index, *span))
                index += 1
            rows.extend(crops.values())
        return rows

    def _forward(self, batch: list[_Row], layers: Sequence[int]) -> NDArray[np.float32]:
        import torch

        tokenizer, model = self._network
        width = _padded(batch[0])
        mask = np.arange(width) < np.array([[len(row.ids)] for row in batch])
        ids = np.full(mask.shape, tokenizer.pad_token_id or 0)
        ids[mask] = np.concatenate([row.ids for row in batch])
        bags = [
            np.arange(low, high) + number * width
            for number, row in enumerate(batch)
            for _, low, high in row.spans
        ]

        def tensor(values: Any) -> Any:
            return torch.as_tensor(values, dtype=torch.long, device=model.device)

        with torch.inference_mode():
            states = model(
                input_ids=tensor(ids), attention_mask=tensor(mask), output_hidden_states=True
            ).hidden_states
            summed: Any = sum(states[max(layer, -len(states))].float() for layer in layers)
            starts = np.cumsum([0] + [len(bag) for bag in bags[:-1]])
            pooled = torch.nn.functional.embedding_bag(
                tensor(np.concatenate(bags)), summed.flatten(0, 1), tensor(starts), mode="mean"
            )
        return pooled.cpu().numpy()


def _whole_tokenizer(config: Any, name: str, **options: Any) -> Any:
    """With its files missing, transformers gives a tokenizer of a few tokens instead of an error."""
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
    except Exception as error:  # The tokenizers library raises the bare class.
        raise ValueError(error) from error
    if len(tokenizer) < LEAST_VOCABULARY * config.vocab_size:
        raise ValueError(f"its tokenizer has only {len(tokenizer)} of {config.vocab_size} tokens")
    return tokenizer


def _padded(row: _Row) -> int:
    """A length that depends on this row alone, so that its rounding errors do too.

    There is always some padding, since a batch with none takes another path through attention.
    """
    step = 4 if len(row.ids) < 64 else 8
    return (len(row.ids) // step + 1) * step


def _batches(rows: list[_Row], budget: int) -> Iterator[list[_Row]]:
    for length, group in groupby(sorted(rows, key=_padded), _padded):
        while batch := list(islice(group, max(1, budget // length))):
            yield batch


def fastest_device() -> tuple[str, Any]:
    """A GPU if there is one; bfloat16 only where the hardware has it, as emulating it is slower."""
    import torch

    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if native else torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    cpu = torch.cpu.get_capabilities()
    native = any(cpu.get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
    return (
        "cpu",
        torch.bfloat16 if native and torch.backends.mkldnn.is_available() else torch.float32,
    )


@cache
def get_encoder(name: str, revision: str | None = None) -> Encoder:
    """The process's one copy of this encoder."""
    return Encoder(name, revision)
