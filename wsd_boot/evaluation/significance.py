"""Confidence intervals of scores, and paired tests of the difference between two systems' scores.

A score is a ratio of sums over instances, such as F1, or a mean over words, such as macro-F1. Each
kind has its own class, with the same two methods.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
TOLERANCE = 1e-12
"""Scores this close count as equal."""
RESAMPLES = 10_000
"""How many random samples a bootstrap interval or a randomisation test draws."""
LEVEL = 0.05
"""A difference is significant if its corrected p-value is below this. Intervals are of 95%."""


class InstanceScores(NamedTuple):
    """The parts of a score that is Σ earned / Σ possible, with an item for each instance."""

    earned: Floats
    possible: Floats

    @classmethod
    def of(cls, rate: str, credits: Floats, attempted: Floats) -> "InstanceScores":
        """Return the parts of "precision", "recall", "f1" or "coverage".

        Args:
            rate: The name of the score.
            credits: How right each instance's answer is, from 0 to 1.
            attempted: How much of an answer each instance has, from 0 to 1.
        """
        ones = np.ones(len(credits))
        possible = {"precision": attempted, "f1": (attempted + 1) / 2}.get(rate, ones)
        return cls(attempted if rate == "coverage" else credits, possible)

    @property
    def value(self) -> float:
        """Return the score."""
        return float(_ratios(np.column_stack(self).sum(axis=0)))

    def interval(self) -> list[float]:
        """Return the two ends of the score's 95% interval, by the percentile bootstrap.

        Few instances are distinct. So it is much faster to draw how often each distinct one comes.
        """
        kinds, counts = np.unique(np.column_stack(self), axis=0, return_counts=True)
        drawn = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
        return np.percentile(_ratios(drawn @ kinds), [2.5, 97.5]).tolist()

    def p_value(self, other: "InstanceScores") -> float:
        """Test whether two systems differ, by swapping their answers for instances at random.

        If the swaps can only add or take one whole answer, the result is exact, and is McNemar's.
        """
        ours, theirs = np.column_stack(self), np.column_stack(other)
        changes, counts = np.unique(theirs - ours, axis=0, return_counts=True)
        if np.isin(changes[:, 0], (-1, 0, 1)).all() and not changes[:, 1].any():
            return mcnemar(
                int((self.earned > other.earned).sum()), int((self.earned < other.earned).sum())
            )
        moved = np.random.default_rng(0).binomial(counts, 0.5, (RESAMPLES, len(counts))) @ changes
        differences = _ratios(ours.sum(axis=0) + moved) - _ratios(theirs.sum(axis=0) - moved)
        as_extreme = np.abs(differences) >= abs(self.value - other.value) - TOLERANCE
        return float((as_extreme.sum() + 1) / (RESAMPLES + 1))


def _ratios(sums: Floats) -> Floats:
    """Divide what was earned by what was possible, which are the last axis. 0 / 0 is 0."""
    return sums[..., 0] / np.maximum(sums[..., 1], TOLERANCE)


def mcnemar(wins: int, losses: int) -> float:
    """Return the two-sided p-value of McNemar's exact test.

    Example:
        >>> mcnemar(wins=4, losses=0)
        0.125
    """
    from scipy.special import bdtr as binomial_cdf

    return min(1.0, 2 * float(binomial_cdf(min(wins, losses), wins + losses, 0.5)))


class WordScores(NamedTuple):
    """The parts of a score that is a mean over words. Its interval and test need two words or more."""

    values: Floats

    @property
    def value(self) -> float:
        """Return the score."""
        return float(self.values.mean())

    def interval(self) -> list[float]:
        """Return the two ends of the score's 95% interval by Student's t, with neither above 1."""
        from scipy.special import stdtrit as t_quantile

        margin = t_quantile(len(self.values) - 1, 1 - LEVEL / 2) * _standard_error(self.values)
        lowest = -1 if self.values.min() < 0 else 0  # Only the adjusted Rand index can be negative.
        return np.clip([self.value - margin, self.value + margin], lowest, 1).tolist()

    def p_value(self, other: "WordScores") -> float:
        """Test whether two systems differ, by the two-sided paired t-test."""
        from scipy.special import stdtr as t_cdf

        differences = self.values - other.values
        t = abs(differences.mean()) / max(_standard_error(differences), TOLERANCE)
        return float(2 * t_cdf(len(differences) - 1, -t))


def _standard_error(values: Floats) -> float:
    """Return the standard error of the mean of some values."""
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for how many there are, by Holm's method.

    Example:
        >>> holm([0.04, 0.01, 0.5])
        [0.08, 0.03, 0.5]
    """
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def comparisons(credits: Floats, rivals: Sequence[tuple[str, Floats, Floats]]) -> dict[str, Any]:
    """Compare a system's recall with that of some others, as `evaluate` and `score` report it.

    Args:
        credits: How right the system's answer for each instance is, from 0 to 1.
        rivals: Each other system's name, its credits, and how much of each instance it attempted.

    Returns:
        `comparisons`, with an item for each rival, and `comparison`, the first of those. An item
        has the rival's `name` and `f1`; `only_first` and `only_second`, the numbers of instances on
        which the system and the rival do better; `recall_difference`, the system's less the
        rival's; `p_value`; and `corrected_p_value`, which allows for the number of rivals.
    """
    ours = InstanceScores.of("recall", credits, credits)
    items: list[dict[str, Any]] = [
        {
            "name": name,
            "f1": InstanceScores.of("f1", theirs, attempted).value,
            "only_first": int((credits > theirs).sum()),
            "only_second": int((credits < theirs).sum()),
            "recall_difference": float((credits - theirs).mean()),
            "p_value": ours.p_value(InstanceScores.of("recall", theirs, attempted)),
        }
        for name, theirs, attempted in rivals
    ]
    for item, corrected in zip(items, holm([item["p_value"] for item in items]), strict=True):
        item["corrected_p_value"] = corrected
    return {"comparison": items[0], "comparisons": items} if items else {}
