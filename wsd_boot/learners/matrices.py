"""Binary matrices of examples by features."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot.learners.prediction import Matrix


def binary_matrix(
    rows: NDArray[np.integer],
    columns: NDArray[np.integer],
    shape: tuple[int, int],
    dtype: type = float,
) -> Matrix:
    """A 1 in each of these distinct cells, which are in the order of their rows and are kept so."""
    index = np.int32 if len(rows) < 2**31 else np.int64
    starts = rows.searchsorted(np.arange(shape[0] + 1)).astype(index)
    return sparse.csr_array((np.ones(len(rows), dtype), columns.astype(index), starts), shape)
