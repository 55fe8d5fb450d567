"""What was learned of WordNet's senses: the files that `wordnet.build` writes."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wsd_boot.encoding.encoder import Encoder, get_encoder
from wsd_boot.wordnet.inventory import DATA, WordNetSense, get_inventory, numbers, read_table
from wsd_boot.wordnet.networks import Networks

LEVELS = np.array([-1.51, -0.453, 0.453, 1.51], np.float32)
"""The four values that best stand for a normal variable. A gloss's vector has two bits a dimension."""
PRIOR_WEIGHT = 0.8
"""Other texts do not have SemCor's frequencies. This costs little there, and finds rarer senses."""
SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_UNPACKED = LEVELS[np.arange(256)[:, None] >> SHIFTS & 3]


class Calibration(NamedTuple):
    """Fitted on SemCor documents that the networks had not seen. The defaults change nothing."""

    sharpness: float = 1.0
    """Multiplies the candidates' scores."""
    fit: tuple[float, ...] = (0.0, 20.0)
    """From a use's likeness to a gloss, and 1, to the log odds that the sense fits at all."""
    phrase: tuple[float, ...] = (1.0, 0.0, 0.0)
    """From the phrase network's log odds, the lead in likeness over its words, and 1, to new log odds."""


class Bundle:
    def __init__(self, folder: Path) -> None:
        about, table = _about(folder), read_table(folder / "scores.arrow")
        self.inventory, self.networks = (
            get_inventory(folder),
            Networks(folder / "networks.safetensors"),
        )
        self.calibration = Calibration(*about["calibration"])
        self.vectors = np.load(folder / "vectors.npy", mmap_mode="r")
        self._glosses = np.load(folder / "glosses.npy", mmap_mode="r")
        self.senses = {name: numbers(table, name) for name in table.column_names}
        """For each sense of the inventory: row, scale, bias, passed, taken and head."""
        self._encoder = about["encoder"], about["revision"]

    @property
    def encoder(self) -> Encoder:
        """The one that the networks were trained on."""
        return get_encoder(*self._encoder)

    def scores(self, queries: Any, senses: NDArray[np.intp], spellings: Any = None) -> NDArray[Any]:
        """Score senses for queries. A softmax over one word's candidates gives their chances.

        Args:
            queries: Vectors that broadcast against the senses' own, or 0 for the prior alone.
            senses: The senses' numbers in the inventory.
            spellings: The `spelling_class` of each pair of a query and a sense, if it is known.
        """
        table, vectors = self.senses, self.vectors[self.senses["row"][senses]]
        fit = np.vecdot(vectors, queries) * table["scale"][senses] if np.ndim(queries) else 0
        spelling = np.float32(0) if spellings is None else self.networks.spelling_bias[spellings]
        return self.calibration.sharpness * (
            fit + PRIOR_WEIGHT * (table["bias"][senses] + spelling)
        )

    def glosses(self, synsets: list[int]) -> NDArray[np.float32]:
        """Vectors of about unit length, in the space of the queries."""
        unpacked = _UNPACKED / (self._glosses.shape[1] * len(SHIFTS)) ** 0.5
        return unpacked.take(self._glosses[synsets], axis=0).reshape(len(synsets), -1)

    def head(self, sense: WordNetSense) -> WordNetSense:
        """The first sense of its coarse group, which stands for them all."""
        before = int(self.senses["head"][sense.number])
        return self.inventory.sense(sense.number - before) if before else sense

    def members(self, head: WordNetSense) -> list[WordNetSense]:
        return [sense for sense in self.inventory.entries(head.form) if self.head(sense) == head]

    def coarse_key(self, key: str) -> str:
        """A key that WordNet lacks is a group of its own."""
        return self.head(sense).key if (sense := self.inventory.of_key(key)) else key


def _about(folder: Path) -> dict:
    return orjson.loads((folder / "about.json").read_bytes())


@cache
def bundled_encoder() -> tuple[str, str]:
    return _about(DATA)["encoder"], _about(DATA)["revision"]


@cache
def get_bundle() -> Bundle:
    return Bundle(DATA)
