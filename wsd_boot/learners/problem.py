"""A learner's input, checked."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wsd_boot.errors import InputError
from wsd_boot.learners.prediction import Floats, Labels, Matrix


@dataclass(frozen=True)
class Problem:
    """The arguments of `Learner.fit`. Labels are column numbers of θ, and -1 where unlabelled."""

    X: Matrix
    seeds: Labels
    senses: int
    documents: Labels | None
    adjacent: NDArray[np.bool_] | None
    vectors: NDArray[np.float32] | None
    word_vectors: Floats | None
    weights: Floats
    trusted: NDArray[np.bool_]

    @classmethod
    def checked(
        cls,
        X: Matrix,
        seeds: Labels,
        documents: Any,
        adjacent: Any,
        vectors: Any,
        word_vectors: Any,
        weights: Any,
        trusted: Any,
    ) -> Self:
        rows, columns = X.shape
        by_row = {"y": seeds, "documents": documents, "weights": weights, "trusted": trusted}
        for name, values in (*by_row.items(), ("adjacent", adjacent)):
            if values is not None and (shape := np.shape(values)) != (
                rows if name in by_row else columns,
            ):
                raise InputError(f"X has shape {X.shape}, but {name} has {shape}. Make them agree.")
        if vectors is not None:
            vectors = np.asarray(vectors, np.float32)
            if not (vectors.ndim == 2 and 0 < len(vectors) <= rows and np.isfinite(vectors).all()):
                raise InputError(f"vectors must be a finite matrix of 1 to {rows} rows.")
        if word_vectors is not None:
            word_vectors = np.asarray(word_vectors, float)
            if not (
                word_vectors.ndim == 2
                and len(word_vectors) == rows
                and np.isfinite(word_vectors).all()
            ):
                raise InputError(f"word_vectors must be a finite matrix of {rows} rows.")
        weights = np.ones(rows) if weights is None else np.asarray(weights, float)
        if not ((weights > 0) & np.isfinite(weights)).all():
            raise InputError(
                "Every weight must be finite and above 0. Mark sure labels as `trusted`."
            )
        return cls(
            X,
            seeds,
            int(seeds.max()) + 1,
            None if documents is None else np.unique(documents, return_inverse=True)[1],
            None if adjacent is None else np.asarray(adjacent, bool),
            vectors,
            word_vectors,
            weights,
            (seeds >= 0) & np.asarray(False if trusted is None else trusted, bool),
        )
