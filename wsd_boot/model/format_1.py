"""What it takes to open a model of format 1, which recorded nothing of how its encoder behaved.

Some were trained through a tokenizer that lacked its vocabulary, and so turned every word into
[UNK] or dropped it. Their rules were taught by those vectors, so no engine can be trusted.
"""

import numpy as np

from wsd_boot.model.words import WordModel

LAYERS = (-2, -1)
"""Every model of format 1 summed the last two layers."""
ALIKE = 0.2
"""Between what tokenizers with no vocabulary give (up to 0.1) and what sound ones do (about 1)."""


def trained_on_unknown_tokens(word: WordModel) -> bool:
    """Whether the target's mean vector is that of the words round it, in most dimensions."""
    if not word.head:
        return False
    target, window = np.split(word.head.centre, 2)
    return bool(np.median(np.abs(target - window)) <= ALIKE * np.median(np.abs(window)))
