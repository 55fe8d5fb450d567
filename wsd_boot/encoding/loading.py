"""An encoder is whole or refused: find its files, fetch what is missing, and check what loads."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tokenizers import Tokenizer

from wsd_boot import progress
from wsd_boot.encoding import extra
from wsd_boot.encoding.checkpoints import (
    TEXT_FILES,
    WEIGHT_FILES,
    Checkpoint,
    download,
    in_hub_cache,
)
from wsd_boot.encoding.onnx_runtime import OnnxRuntime
from wsd_boot.encoding.tokenizer import load_tokenizer
from wsd_boot.encoding.weights import Weights, has_known_architecture
from wsd_boot.errors import EncoderError, InputError

if TYPE_CHECKING:
    from wsd_boot.encoding.torch_runtime import TorchRuntime


class Loaded(NamedTuple):
    checkpoint: Checkpoint
    tokenizer: Tokenizer
    runtime: "OnnxRuntime | TorchRuntime"


def _prefers_torch() -> bool:
    if (chosen := os.environ.get("WSD_BOOT_RUNTIME", "")) not in ("", "onnx", "torch"):
        raise InputError(f"WSD_BOOT_RUNTIME is {chosen!r}. Set it to onnx or torch.")
    if chosen or not (extra.may_have_gpu() and extra.is_installed()):
        return chosen == "torch"
    from wsd_boot.encoding.torch_runtime import fastest_device

    return fastest_device()[0] != "cpu"


def _require_extra_if_needed(checkpoint: Checkpoint) -> None:
    if not has_known_architecture(checkpoint):
        extra.require(f"its architecture is {checkpoint.config.get('model_type')!r}")


def _open(checkpoint: Checkpoint, prefer_torch: bool) -> Loaded:
    _require_extra_if_needed(checkpoint)
    tokenizer = load_tokenizer(checkpoint)
    if not any(map(checkpoint.has, WEIGHT_FILES)):
        raise ValueError("it has no weights, such as model.safetensors")
    if has_known_architecture(checkpoint) and checkpoint.has(WEIGHT_FILES[0]) and not prefer_torch:
        weights = Weights(checkpoint)
        if weights.numpy_can_read():
            return Loaded(checkpoint, tokenizer, OnnxRuntime(checkpoint, weights))
    unreadable = "its weights are not one model.safetensors of float32 or float16"
    extra.require("WSD_BOOT_RUNTIME is torch" if prefer_torch else unreadable)
    from wsd_boot.encoding.torch_runtime import TorchRuntime

    return Loaded(checkpoint, tokenizer, TorchRuntime(checkpoint))


def _from_hub(name: str, revision: str | None, prefer_torch: bool) -> Loaded:
    """From disk if all of it is there, so that a machine that is offline never waits."""
    if cached := in_hub_cache(name, revision):
        with suppress(Exception):  # An interrupted download can fail in any way.
            return _open(cached, prefer_torch)
    with progress.task(f"Downloading {name}"):
        checkpoint = download(name, revision, TEXT_FILES)
        _require_extra_if_needed(checkpoint)
        for patterns in WEIGHT_FILES:
            if download(name, checkpoint.commit, patterns).has(patterns):
                break
    return _open(checkpoint, prefer_torch)


def refusal(name: str, revision: str | None, error: Exception) -> EncoderError:
    reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    problem = f"Cannot load the encoder {name!r}: {reason}"
    if isinstance(error, extra.ExtraMissing):
        return EncoderError(problem)
    if Path(name).is_dir():
        remedy = "Save the model and its tokenizer there again."
    else:
        command = f"hf download {name}" + f" --revision {revision}" * bool(revision)
        remedy = (
            f"Check the name, and run `{command}` once while online (with --force-download if a "
            "file is damaged), or give --encoder a local folder."
        )
    return EncoderError(
        f"{problem}.\n{remedy} To do without an encoder, train with --learner cautious, or tag a "
        "trained model with --engine rules."
    )


def load(name: str, revision: str | None) -> Loaded:
    """`name` is a folder, or a repository of the Hugging Face hub."""
    prefer_torch = _prefers_torch()
    try:
        if not Path(name).is_dir():
            return _from_hub(name, revision, prefer_torch)
        loaded = _open(Checkpoint(Path(name)), prefer_torch)
    except Exception as error:  # The hub, tokenizers and transformers share no class of errors.
        raise refusal(name, revision, error) from error
    if revision not in (None, loaded.checkpoint.revision):
        raise EncoderError(
            f"{name}: the encoder has changed since the model was trained. "
            "Train again, or tag with --engine rules."
        )
    return loaded
