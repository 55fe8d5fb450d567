"""Synthetic two-sense problems with 30 Zipfian features an example, a vocabulary a fifth the size
of the data, and 2% of the examples labelled; one thread. The ratios to the two sparse products and
to scikit-learn are at 100,000 examples. Growth is from there to 1,000,000, by the round or for YS
by the fit. Peak memory is the whole process's, at 1,000,000.
"""

import sys
import warnings

import numpy as np
from measuring import peak_megabytes, timed
from scipy import sparse
from threadpoolctl import threadpool_limits

from wsd_boot.learners import LEARNERS, make_learner


def problem(rows):
    rng, band = np.random.default_rng(0), rows // 150
    senses = rng.random(rows) < 0.35
    indices = np.empty((rows, 30), np.int32)
    for slot in range(30):
        ranks = (band ** rng.random(rows)).astype(np.int32) - 1
        # A third of the slots tell the sense, by the parity of the feature, 97% of the time.
        parity = senses ^ (rng.random(rows) < 0.03) if slot % 3 == 0 else rng.integers(2, size=rows)
        indices[:, slot] = slot * band + np.minimum(ranks // 2 * 2 + parity, band - 1)
    starts = np.arange(rows + 1, dtype=np.int32) * 30
    X = sparse.csr_array((np.ones(rows * 30), indices.ravel(), starts), (rows, 30 * band))
    return X, np.where(rng.random(rows) < 0.02, senses, -1)


def cost(name, X, y):
    """Seconds for a fit, and for a pass."""
    learner = make_learner(name, max_rounds=20 if name in ("cautious", "cotrain") else None)
    seconds = timed(
        learner.fit,
        X,
        y,
        adjacent=np.arange(X.shape[1]) % 2 == 0,
        repeats=1 if name.startswith("ys") else 3,
    )
    return seconds, seconds / (1 if name.startswith("ys") else len(learner.history_))


def two_products(X):
    phi, theta = np.ones((X.shape[0], 2)), np.ones((X.shape[1], 2))
    return timed(lambda: (X.T @ phi, X @ theta), repeats=9)


def rows(workload):
    from sklearn.linear_model import LogisticRegression
    from sklearn.semi_supervised import SelfTrainingClassifier

    yield (
        "Learner",
        "Fit, s",
        "Round / two products",
        "SelfTrainingClassifier / fit",
        "Growth",
        "Peak, MB",
    )
    X, y = problem(100_000)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        products = two_products(X)
        growth = two_products(problem(1_000_000)[0]) / products
        yield "the two products alone", f"{products:.3f}", "1.0", "", f"{growth:.1f}", ""
        peer = timed(SelfTrainingClassifier(LogisticRegression()).fit, X, y)
        yield "SelfTrainingClassifier", f"{peer:.2f}", "", "", "", ""
        for name in list(LEARNERS)[1:]:
            fit, small = cost(name, X, y)
            peak = peak_megabytes(
                sys.executable, __file__, name, report := workload.folder / "seconds"
            )
            by_round = "" if name.startswith("ys") else f"{small / products:.1f}"
            versus = f"{peer / fit:.1f}" if name[:2] in ("y0", "y1") else ""
            yield (
                name,
                f"{fit:.2f}",
                by_round,
                versus,
                f"{float(report.read_text()) / small:.1f}",
                f"{peak:.0f}",
            )


if __name__ == "__main__":
    with threadpool_limits(1), open(sys.argv[2], "w") as stream:  # noqa: PTH123
        stream.write(str(cost(sys.argv[1], *problem(1_000_000))[1]))
