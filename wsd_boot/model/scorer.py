"""The scorer, which turns named measures into the probability of each sense.

It is a network with one hidden layer. The same weights score every sense of every word, `other`
included, and a softmax over the senses gives the chances. `evaluation/scorer` fits the weights.
"""

import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors.numpy import load_file

from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.learners.prediction import Floats, softmax
from wsd_boot.model.parameters import ReadOnlyArrays
from wsd_boot.settings import Settings
from wsd_boot.text.language import fold_case

Measures = dict[str, Any]
"""The scorer's inputs by name. Each broadcasts to (occurrences, senses). Unknown ones are left out."""

# Each measure gives the network three inputs. These are their indices in `Scorer.inputs`.
VALUE = 0
"""The measure's value for the sense that is being scored."""
LEAD = 1
"""That value less the highest value of any other sense."""
PRESENT = 2
"""A constant 1 wherever the measure is given, so that its weight is a bias."""

WEIGHTS_FOLDER = Path(__file__).with_name("weights")
FOLDS = 4
"""Words are dealt into this many folds. For each fold there are weights that never saw its words."""


@dataclass(frozen=True, eq=False)
class Scorer(ReadOnlyArrays):
    """A network that gives each sense a score from its measures.

    The score is a linear function of the inputs, plus a weighted sum of softplus hidden units.
    """

    measures: tuple[str, ...]
    """The names of the measures that it reads. It ignores any other."""
    inputs: NDArray[np.float32]
    """The weights of the inputs, of shape (measures, 3, 1 + hidden units).

    The second axis is VALUE, LEAD and PRESENT. On the last, column 0 goes straight into the score.
    """
    outputs: NDArray[np.float32]
    """The weight of each hidden unit in the score."""

    def chances(self, measures: Measures, earlier: Floats | float = 0) -> Floats:
        """Return the probability of each sense, in an array of shape (occurrences, senses).

        Args:
            measures: The measures. One that the network reads but is not given adds nothing.
            earlier: The `sums` of some other measures, which need not be computed again.
        """
        sums = self.sums(measures)
        sums += earlier
        linear, hidden = sums[..., 0], sums[..., 1:]
        return softmax(linear + _softplus(hidden) @ self.outputs)

    def sums(self, measures: Measures) -> Floats:
        """Return what some measures add to each unit, shape (occurrences, senses, 1 + hidden units)."""
        known = {name: value for name, value in measures.items() if name in self._row_of_measure}
        if not known:
            return np.zeros((*np.broadcast(*measures.values()).shape, self.inputs.shape[2]))
        weights = self.inputs[[self._row_of_measure[name] for name in known]].astype(float)
        sums = np.tensordot(values_and_leads(known), weights[:, :PRESENT])
        sums += weights[:, PRESENT].sum(axis=0)
        return sums

    @cached_property
    def _row_of_measure(self) -> dict[str, int]:
        """The row of `inputs` that has each measure's weights, by the measure's name."""
        return {name: row for row, name in enumerate(self.measures)}

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """Return the arrays to save, each under the prefix and its field's name.

        A safetensors file holds only arrays, so the measures' names become the bytes of a JSON list.
        """
        arrays = self.arrays | {"measures": np.frombuffer(orjson.dumps(self.measures), np.uint8)}
        return {prefix + name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]], prefix: str = "") -> Self:
        """Rebuild a scorer from what `to_arrays` returned for the same prefix."""
        names = tuple(orjson.loads(arrays[f"{prefix}measures"].tobytes()))
        return cls(names, arrays[f"{prefix}inputs"], arrays[f"{prefix}outputs"])


def values_and_leads(measures: Measures) -> Floats:
    """Stack the measures into an array of shape (occurrences, senses, measures, 2).

    The last axis has each value, and how far it is above the highest value of the other senses.

    Example:
        >>> values_and_leads({"cosine": np.array([[5, 3, 1]])})[0, :, 0].tolist()
        [[5.0, 2.0], [3.0, -2.0], [1.0, -4.0]]
    """
    count, sense_count = np.broadcast_shapes(*map(np.shape, measures.values()))
    # There are many occurrences and few senses, so it is fastest to have the occurrences last.
    inputs = np.empty((len(measures), 2, sense_count, count))
    values, leads = inputs[:, VALUE], inputs[:, LEAD]
    for number, measure in enumerate(measures.values()):
        values[number].T[:] = measure
    highest, second = values[:, 0], np.full((len(measures), count), -np.inf)
    for sense in range(1, sense_count):
        second = np.maximum(second, np.minimum(highest, values[:, sense]))
        highest = np.maximum(highest, values[:, sense])
    if sense_count == 1:  # It has no rival, so its lead is 0.
        second = highest
    highest, second = highest[:, None], second[:, None]
    np.subtract(values, np.where(values == highest, second, highest), out=leads)
    return inputs.transpose(3, 2, 0, 1)


def log_chance(chances: Floats, floor: float = 0.01) -> Floats:
    """Return log(chance + floor). The floor keeps one certain source from outweighing all others."""
    return np.log(chances + floor)


def _softplus(x: Floats) -> Floats:
    """Return log(1 + eˣ). This is several times as fast as `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


class ScorerWeights(NamedTuple):
    """The two fitted networks that come with the package."""

    scorer: Scorer
    """It gives the probability of each sense for an occurrence."""
    linker: Scorer
    """It gives the probability of each sense for a WordNet synset, which links the two."""


def weights_for(word: str, settings: Settings) -> ScorerWeights:
    """Return the package's networks for a word.

    They are those that were fitted on all words, unless `settings.held_out` is set, as it is in
    experiments. Then they are those that were fitted without this word's fold. The small encoder
    has weights of its own.
    """
    held_out = fold_of(word) if settings.held_out else None
    return _load_weights(weights_path(held_out, settings.encoder))


def fold_of(word: str) -> int:
    """Return the word's cross-validation fold, which depends on its spelling alone."""
    return zlib.crc32(fold_case(word).encode(errors="replace")) % FOLDS


def weights_path(held_out: int | None, encoder: str | None) -> Path:
    """Return the file of the weights that were fitted without a fold, or for None on all words."""
    name = "all" if held_out is None else f"without-fold-{held_out}"
    folder = WEIGHTS_FOLDER / SMALL if encoder == SMALL else WEIGHTS_FOLDER
    return folder / f"{name}.safetensors"


@cache
def _load_weights(path: Path) -> ScorerWeights:
    """Read the scorer and the linker from one of the package's files, once in each process."""
    arrays = load_file(path)
    return ScorerWeights(
        scorer=Scorer.from_arrays(arrays, "scorer."), linker=Scorer.from_arrays(arrays, "linker.")
    )
