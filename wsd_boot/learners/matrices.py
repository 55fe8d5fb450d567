"""Binary matrices of examples by features."""

from array import array
from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from scipy import sparse

from wsd_boot.learners.prediction import Matrix

Key = TypeVar("Key", bound=Hashable)


def binary_matrix(rows: Iterable[Iterable[Key]], columns: dict[Key, int], grow: bool) -> Matrix:
    """A row's keys are distinct. A key with no column gets a new one if `grow`, or is left out."""
    indices, ends = array("i"), [0]
    for row in rows:
        if grow:
            indices.extend([columns.setdefault(key, len(columns)) for key in row])
        else:
            indices.extend([columns[key] for key in row if key in columns])
        ends.append(len(indices))
    starts = np.array(ends, np.int32 if len(indices) < 2**31 else np.int64)
    shape = len(ends) - 1, len(columns)
    X = sparse.csr_array((np.ones(len(indices)), np.array(indices), starts), shape)
    X.sort_indices()
    return X
