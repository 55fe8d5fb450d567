"""The weights that come with the package. `wsd_boot.training.calibration` fits them on SemCor.

They derive from SemCor and WordNet, whose licences are in `wordnet/data`.
"""

from functools import cache
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

PATH = Path(__file__).with_name("fit.safetensors")


@cache
def fitted_weights() -> dict[str, Any]:
    return load_file(PATH)
