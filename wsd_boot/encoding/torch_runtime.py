"""Run an encoder's network on torch, for a GPU or for an architecture other than BERT and MPNet."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from wsd_boot.encoding.checkpoints import Array, Checkpoint
from wsd_boot.encoding.torch_extra import quiet_transformers

UNUSED_PARTS = ("pooler.", "decoder.")
"""The prefixes of weights that a checkpoint may lack, since no token's vector depends on them."""
KERNELS_KEPT = "32"
"""How many compiled CPU kernels torch may keep, one for each shape of batch.

By default it keeps about a thousand, which takes more memory and is no faster.
"""
_IMPORTING_PROCESS = os.getpid()
"""The id of the process that imported this module. A forked child has a different one."""

if hasattr(os, "register_at_fork"):
    # A forked process inherits OpenMP's pool without its threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def fastest_device() -> tuple[str, Any]:
    """Return the name of the fastest torch device, and the floating-point type to use on it.

    The device is a GPU if there is one, except in a forked process, which cannot use a GPU. The type
    is bfloat16 only if the hardware supports it, because emulating it is slower than float32.
    """
    is_forked = os.getpid() != _IMPORTING_PROCESS
    if not is_forked and torch.cuda.is_available():
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if has_bfloat16 else torch.float32
    if not is_forked and torch.backends.mps.is_available():
        return "mps", torch.float32
    capabilities = torch.cpu.get_capabilities()
    has_bfloat16 = any(capabilities.get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
    if has_bfloat16 and torch.backends.mkldnn.is_available():
        return "cpu", torch.bfloat16
    return "cpu", torch.float32


class TorchRuntime:
    """A runner of any transformers model that turns token ids into hidden states.

    Attributes:
        name: A description of this runtime, its version and its device, which goes into cache keys.
        batch_tokens: Roughly how many tokens a batch should have.
        width: The size of a token's vector.
        depth: The number of transformer layers.
    """

    threads = 1
    """How many batches run at once. torch spreads a single batch over the cores by itself."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        """Load the network on the fastest device, and raise ValueError if it cannot encode text."""
        for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(variable, KERNELS_KEPT)
        device, dtype = fastest_device()
        with quiet_transformers("it runs on torch") as transformers:
            model, report = transformers.AutoModel.from_pretrained(
                checkpoint.folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
            )
        # transformers fills any missing weights with random numbers, so they must be refused here.
        missing = [name for name in report["missing_keys"] if not name.startswith(UNUSED_PARTS)]
        if missing:
            raise ValueError(f"its weights lack {min(missing)}")
        changed = {
            name: torch.from_numpy(new) for name, new in checkpoint.changed_tensors().items()
        }
        model.load_state_dict(changed, strict=False)
        encoder = model.get_encoder() if model.config.is_encoder_decoder else model
        self._model = encoder.to(device).eval()
        self.name = f"torch {torch.__version__} {transformers.__version__} {device} {dtype}"
        self.batch_tokens = 1536 if device == "cpu" else 32768
        try:
            self.width, self.depth = self._measure_network()
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
            kind = checkpoint.config.get("model_type")
            raise ValueError(f"the architecture {kind!r} gives no vector for each token") from error

    def prepare(self, depth: int) -> None:
        """Do nothing, since torch has loaded every layer. `OnnxRuntime` loads its layers here."""

    def forward(
        self, ids: NDArray[np.intp], layers: Sequence[int], wanted: NDArray[np.intp] | None = None
    ) -> tuple[Array, Array]:
        """Return what `OnnxRuntime.forward` does, though every layer is run for every token."""
        all_states = self._hidden_states(ids)
        states = torch.stack([all_states[layer].float() for layer in layers])
        total, top = states[:-1].sum(0).cpu().numpy(), states[-1].cpu().numpy()
        return total, top if wanted is None else top[np.arange(len(ids))[:, None], wanted]

    def _hidden_states(self, ids: NDArray[np.intp]) -> Any:
        """Return a tensor of shape (rows, tokens, width) for the embeddings and for each layer."""
        tokens = torch.as_tensor(ids, dtype=torch.long, device=self._model.device)
        with torch.inference_mode():
            return self._model(
                input_ids=tokens, attention_mask=torch.ones_like(tokens), output_hidden_states=True
            ).hidden_states

    def _measure_network(self) -> tuple[int, int]:
        """Return the network's width and number of layers, found by running it on a dummy input.

        This fails unless every layer gives a vector of the same width for every token.
        """
        length = 8
        states = self._hidden_states(np.ones((1, length), np.intp))
        last_token_embedding = torch.stack(states)[0, 0, length - 1]
        return last_token_embedding.numel(), len(states) - 1
