"""Load an encoder: find its files, download any that are missing, check them, and choose a runtime.

An incomplete encoder would give wrong vectors and no error, so it is refused. Each step here raises
ValueError with a reason such as "it has no weights", and `load` makes a full message from that.
"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson
from tokenizers import Tokenizer

from wsd_boot import progress
from wsd_boot.encoding.checkpoints import (
    SINGLE_SAFETENSORS,
    SMALL,
    SMALL_LAYERS,
    TEXT_FILES,
    WEIGHT_FILES,
    Checkpoint,
    CheckpointWeights,
    base_of,
    download,
    has_known_architecture,
    in_hub_cache,
)
from wsd_boot.encoding.onnx_runtime import OnnxRuntime
from wsd_boot.encoding.torch_extra import (
    ExtraMissing,
    has_torch_extra,
    may_have_gpu,
    quiet_transformers,
    require_torch_extra,
)
from wsd_boot.errors import EncoderError, InputError

if TYPE_CHECKING:
    from wsd_boot.encoding.torch_runtime import TorchRuntime

LEAST_VOCABULARY = 0.9
"""A tokenizer must have at least this share of the tokens that the network has embeddings for."""
CASED_SHARE = 0.05
"""A vocabulary in which more than this share of tokens are capitalised was made for cased text."""


class EncoderParts(NamedTuple):
    """A loaded encoder's files, its tokenizer, and the runtime that runs its network."""

    checkpoint: Checkpoint
    tokenizer: Tokenizer
    runtime: "OnnxRuntime | TorchRuntime"


def load(name: str, revision: str | None) -> EncoderParts:
    """Load an encoder from a local folder or from the Hugging Face hub, or our small one.

    Args:
        name: The folder, the name of the hub's repository, or `SMALL`.
        revision: The hub's commit, or the digest that local files must have. None accepts any.

    Raises:
        EncoderError: The encoder cannot be found, is damaged, or is not of that revision.
    """
    prefer_torch = _prefers_torch()
    try:
        if name == SMALL:
            parts = _load_from_hub(*base_of(SMALL_LAYERS), prefer_torch, changes=SMALL_LAYERS)
        elif Path(name).is_dir():
            parts = _load_checkpoint(Checkpoint(Path(name)), prefer_torch)
        else:
            return _load_from_hub(name, revision, prefer_torch)
    except Exception as error:  # The hub, tokenizers and transformers share no class of errors.
        raise loading_error(name, revision, error) from error
    if revision not in (None, parts.checkpoint.revision):
        raise EncoderError(
            f"{name}: the encoder has changed since the model was trained. "
            "Train again, or tag with --engine rules."
        )
    return parts


def loading_error(name: str, revision: str | None, error: Exception) -> EncoderError:
    """Return an error for the user that says why an encoder failed to load, and what to do next."""
    reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    problem = f"Cannot load the encoder {name!r}: {reason}"
    if isinstance(error, ExtraMissing):  # Its reason includes the remedy.
        return EncoderError(problem)
    if name == SMALL:  # What can be missing is the model that it changes.
        name, revision = base_of(SMALL_LAYERS)
    if Path(name).is_dir():
        remedy = "Save the model and its tokenizer there again."
    else:
        command = f"hf download {name}"
        if revision:
            command += f" --revision {revision}"
        remedy = (
            f"Check the name, and run `{command}` once while online (with --force-download if a "
            "file is damaged), or give --encoder a local folder."
        )
    return EncoderError(
        f"{problem}.\n{remedy} To do without an encoder, train with --learner cautious, or tag a "
        "trained model with --engine rules."
    )


def _prefers_torch() -> bool:
    """Return whether to use torch even for an encoder that ONNX Runtime could run.

    The variable WSD_BOOT_RUNTIME decides if it is set. Otherwise torch is used only for a GPU.
    """
    chosen = os.environ.get("WSD_BOOT_RUNTIME", "")
    if chosen not in ("", "onnx", "torch"):
        raise InputError(f"WSD_BOOT_RUNTIME is {chosen!r}. Set it to onnx or torch.")
    if chosen:
        return chosen == "torch"
    if not (may_have_gpu() and has_torch_extra()):
        return False
    from wsd_boot.encoding.torch_runtime import fastest_device

    device, _ = fastest_device()
    return device != "cpu"


def _load_from_hub(
    name: str, revision: str | None, prefer_torch: bool, changes: Path | None = None
) -> EncoderParts:
    """Load a hub encoder from the disk cache, or download it if the cached copy does not load.

    The cache is tried first, so that a machine that is offline never waits for the network.
    `changes` is a file of weights to use in place of the hub's.
    """
    if cached := in_hub_cache(name, revision):
        with suppress(Exception):  # What an interrupted download leaves can fail in any way.
            return _load_checkpoint(replace(cached, changes=changes), prefer_torch)
    with progress.task(f"Downloading {name}"):
        checkpoint = download(name, revision, TEXT_FILES)
        # The weights are large, so check first that they could be used, and fetch only one form.
        _check_architecture_can_run(checkpoint)
        for patterns in WEIGHT_FILES:
            if download(name, checkpoint.commit, patterns).has(patterns):
                break
    return _load_checkpoint(replace(checkpoint, changes=changes), prefer_torch)


def _load_checkpoint(checkpoint: Checkpoint, prefer_torch: bool) -> EncoderParts:
    """Load the tokenizer and the network from files on disk.

    The network runs on ONNX Runtime if that can read it and torch is not preferred, and otherwise
    on torch.
    """
    _check_architecture_can_run(checkpoint)
    tokenizer = load_tokenizer(checkpoint)
    if not any(checkpoint.has(patterns) for patterns in WEIGHT_FILES):
        raise ValueError("it has no weights, such as model.safetensors")
    if (
        not prefer_torch
        and has_known_architecture(checkpoint)
        and checkpoint.has(SINGLE_SAFETENSORS)
    ):
        weights = CheckpointWeights(checkpoint)
        if weights.numpy_can_read():
            return EncoderParts(checkpoint, tokenizer, OnnxRuntime(checkpoint, weights))
    if prefer_torch:
        require_torch_extra("WSD_BOOT_RUNTIME is torch")
    else:
        require_torch_extra("its weights are not one model.safetensors of float32 or float16")
    from wsd_boot.encoding.torch_runtime import TorchRuntime

    return EncoderParts(checkpoint, tokenizer, TorchRuntime(checkpoint))


def _check_architecture_can_run(checkpoint: Checkpoint) -> None:
    """Raise ExtraMissing if only torch can run this architecture, and torch is not installed."""
    if not has_known_architecture(checkpoint):
        require_torch_extra(f"its architecture is {checkpoint.config.get('model_type')!r}")


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """Load an encoder's tokenizer, and raise ValueError unless its size suits the network.

    The check is needed because when files are missing, transformers silently makes up a tokenizer.
    """
    if checkpoint.has(["tokenizer.json"]):
        tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    else:
        tokenizer = _tokenizer_from_older_files(checkpoint)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    size = tokenizer.get_vocab_size()
    expected = checkpoint.config.get("vocab_size")
    if expected and not LEAST_VOCABULARY * expected <= size <= expected:
        raise ValueError(f"its tokenizer has {size:,} tokens, but its network has {expected:,}")
    return tokenizer


def _tokenizer_from_older_files(checkpoint: Checkpoint) -> Tokenizer:
    """Have transformers build a tokenizer from files such as vocab.txt, for want of tokenizer.json."""
    if not checkpoint.has(["vocab*", "*.model", "tokenizer_config.json"]):
        raise ValueError("it has no tokenizer files, such as tokenizer.json")
    with quiet_transformers("it has no tokenizer.json") as transformers:
        wrapper = transformers.AutoTokenizer.from_pretrained(
            checkpoint.folder, trust_remote_code=False
        )
    if not wrapper.is_fast:
        raise ValueError("it has only a slow tokenizer, which cannot say where its tokens are")
    _check_keeps_capitals(wrapper.backend_tokenizer, checkpoint)
    return wrapper.backend_tokenizer


def _check_keeps_capitals(tokenizer: Tokenizer, checkpoint: Checkpoint) -> None:
    """Raise ValueError if a tokenizer lower-cases its text although its vocabulary is cased.

    That is transformers' default for BERT when tokenizer_config.json is missing. It is allowed if
    that file asks for it.
    """
    lower_cases = tokenizer.encode("A").ids == tokenizer.encode("a").ids
    capitalised_tokens = sum(token.istitle() for token in tokenizer.get_vocab())
    is_cased = capitalised_tokens > CASED_SHARE * tokenizer.get_vocab_size()
    config_path = checkpoint.folder / "tokenizer_config.json"
    config = orjson.loads(config_path.read_bytes()) if config_path.is_file() else {}
    if lower_cases and is_cased and not config.get("do_lower_case"):
        raise ValueError(
            "its vocabulary has capitals, but its tokenizer would drop them; "
            "tokenizer_config.json must set do_lower_case"
        )
