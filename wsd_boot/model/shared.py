"""What all the words of a `guided` model share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.vectors import unit
from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Floats, Labels, Matrix
from wsd_boot.model.parts import Part


@dataclass(frozen=True)
class Shared(Part):
    lemmas: tuple[str, ...]
    """The language's commonest, in that order."""
    table: NDArray[np.int8]
    """Their static vectors."""
    projection: NDArray[np.float16] | None = None
    """From a contextual vector and a 1 to the WordNet tagger's space. Format 2 saved this."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {lemma: row for row, lemma in enumerate(self.lemmas)}

    def rows(self, lemmas: Iterable[str]) -> Labels:
        """Each one's place in the table, or -1."""
        return np.fromiter(map(self._rows.get, lemmas, repeat(-1)), np.intp)

    def bags(
        self, examples: Labels, rows: Labels, count: int
    ) -> tuple[Matrix, NDArray[np.float32]]:
        """A matrix of examples by the table's `rows` that they have, and those rows' vectors."""
        used, columns = compact(rows, len(self.lemmas))
        return binary_matrix(examples, columns, (count, len(used)), np.float32), self.table[
            used
        ].astype(np.float32)

    @cached_property
    def _projection(self) -> NDArray[np.float32] | None:
        return None if self.projection is None else self.projection.astype(np.float32)

    def meanings(self, vectors: NDArray[np.float32], origin: Floats, scale: Floats) -> Floats:
        """Unit vectors whose cosines say how alike two uses are, on one scale for every word.

        With no projection they are the target's vector, less what the words round it have too.
        """
        if self._projection is None:
            return unit((vectors[:, : len(origin)] - origin) * scale)
        return unit(vectors @ self._projection[:-1] + self._projection[-1])


def compact(numbers: Labels, size: int) -> tuple[Labels, Labels]:
    """The distinct numbers, which are below `size`, and each one's place among them."""
    present = np.zeros(size, bool)
    present[numbers] = True
    used, places = np.flatnonzero(present), np.empty(size, np.intp)
    places[used] = np.arange(len(used))
    return used, places[numbers]
