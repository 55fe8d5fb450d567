"""Turn the files of a model of format 1 into those of today's format."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import orjson

from wsd_boot.errors import ModelError
from wsd_boot.settings import LearnerSettings

LAYERS = (-2, -1)
THRESHOLD = 0.97
ALIKE = 0.2
"""Between what tokenizers with no vocabulary give (up to 0.1) and what sound ones do (about 1)."""


def refuse_unknown_tokens(words: Iterable[dict[str, dict[str, Any]]], name: str) -> None:
    """Some were trained through a tokenizer that turned every word into [UNK], or dropped it.

    Then the target's mean vector is that of the words round it, in most dimensions. The rules
    were taught by those vectors, so no engine can be trusted.
    """
    for target, window in (np.split(w["head"]["centre"], 2) for w in words if "head" in w):
        if np.median(np.abs(target - window)) <= ALIKE * np.median(np.abs(window)):
            raise ModelError(
                f"{name}: the model was trained while its encoder's tokenizer had no vocabulary, "
                "so it never saw the words and its answers are wrong. Train it again."
            )


def settings(saved: dict[str, Any]) -> dict[str, Any]:
    options = {k: v for k, v in saved["options"].items() if k in LearnerSettings.model_fields}
    return saved | {
        "options": options,
        "closed": True,
        "layers": LAYERS if saved["encoder"] else (),
    }


def _feature(name: str) -> list[str]:
    """A name was a lemma, or else a template and its values with spaces between them."""
    template, space, values = name.partition(" ")
    if template in ("left-pair", "both", "right-pair", "head", "child") and space:
        return [template, *values.split(" ", 1)]
    return [template, values] if space else ["nearby", name]


def entries(text: bytes) -> bytes:
    return orjson.dumps(
        [
            [
                {
                    "compiled": {
                        "target": word["target"] | {"closed": True},
                        "forms": [word["forms"], word["target"]["case_sensitive"]],
                        "patterns": word["patterns"],
                    },
                    "features": list(map(_feature, word["rules"]["names"])),
                    "prediction": word["rules"]["prediction"],
                    "lines": word["sample"]["lines"],
                    "training": word["training"],
                    "threshold": THRESHOLD,
                }
                for word in orjson.loads(text)
            ],
            [],
        ]
    )
