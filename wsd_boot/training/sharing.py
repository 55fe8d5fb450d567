"""Make the part that all of a `guided` model's words share."""

from collections.abc import Iterable

import numpy as np

from wsd_boot.encoding.static import script_of, word_vectors
from wsd_boot.model.fitted import fitted_weights
from wsd_boot.model.shared import Shared
from wsd_boot.settings import Settings
from wsd_boot.wordnet.bundle import bundled_encoder

PROJECTED_LAYERS = (-3,)
RULES_PRIOR = 2.0
"""The log odds, before its context is seen, that a use has the sense that the rules find nearest."""


def has_projection(settings: Settings) -> bool:
    """Whether these are the vectors that the bundled map to WordNet's space was fitted on."""
    return (
        settings.encoder,
        settings.revision,
    ) == bundled_encoder() and settings.layers == PROJECTED_LAYERS


def shared_for(settings: Settings, words: Iterable[str]) -> Shared | None:
    if not settings.encoder:
        return None
    saved, projected = fitted_weights(), has_projection(settings)
    bias = np.eye(len(saved["rules"]))[-1]
    return Shared(
        *word_vectors(settings, script_of(words)),
        rules_fit=saved["rules"] + RULES_PRIOR * bias,
        encoder_fit=saved["projected" if projected else "plain"],
        projection=saved["projection"] if projected else None,
    )
