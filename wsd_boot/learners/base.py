"""What every learner shares: its settings, its input checks and its fitted state."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from wsd_boot.errors import InputError
from wsd_boot.learners import discourse, prediction
from wsd_boot.learners.objectives import uncertainty_terms
from wsd_boot.learners.prediction import TOLERANCE, Floats, Labels, Matrix, best


class Round(NamedTuple):
    """The state after one round's labelling."""

    H: float
    K: float
    labelled: int
    changed: int


@dataclass
class Problem:
    """A checked input. Labels are column numbers of θ, and -1 where unlabelled."""

    X: Matrix
    seeds: Labels
    senses: int
    documents: Labels | None
    adjacent: NDArray[np.bool_]
    vectors: NDArray[np.floating] | None
    weights: Floats


class Learner(ClassifierMixin, BaseEstimator):
    """A bootstrapping learner. A subclass gives `_rounds`.

    Settings (a learner ignores those that its formulas do not have):
        epsilon: ε, the smoothing count.
        zeta: ζ, the probability above which an example is labelled. None is 1/L.
        eta: η, the weight above which a decision list's rule counts.
        combine: "sum" or "product" of an example's θ_f.
        max_rounds: the round limit. None is the learner's own.
        discourse: None, or when to apply one sense per discourse: "round" or "end".
        retrain: whether a decision list ends by keeping all its rules, so that it answers on
            unseen text. None is the learner's own choice.

    Fitted attributes:
        classes_: the senses, (L,).
        theta_: θ, (features, L).
        transduction_: each example's label or -1, (examples,).
        label_distributions_: each example's last π, (examples, L).
        history_: a `Round` for each round.
        labeled_iter_: the round that gave each example its label; 0 for seeds, -1 for none.
        termination_condition_: "no_change", "cycle", "no_gain" or "max_rounds".
    """

    round_limit: int | None = 100
    theta_: Floats
    label_distributions_: Floats
    termination_condition_: str

    def __init__(
        self,
        *,
        epsilon: float = 0.1,
        zeta: float | None = None,
        eta: float = 0.95,
        combine: str = "sum",
        max_rounds: int | None = None,
        discourse: str | None = None,
        retrain: bool | None = None,
    ) -> None:
        self.epsilon = epsilon
        self.zeta = zeta
        self.eta = eta
        self.combine = combine
        self.max_rounds = max_rounds
        self.discourse = discourse
        self.retrain = retrain

    def check_settings(self) -> None:
        def within(value: Any, kind: type, high: float) -> bool:
            return isinstance(value, kind) and 0 <= value <= high  # type: ignore[operator]

        for name, valid, remedy in [
            ("epsilon", within(self.epsilon, Real, 1e9), "a number of 0 or more"),
            ("zeta", self.zeta is None or within(self.zeta, Real, 1), "a number from 0 to 1"),
            ("eta", within(self.eta, Real, 1), "a number from 0 to 1"),
            ("combine", self.combine in ("sum", "product"), '"sum" or "product"'),
            ("max_rounds", within(self.max_rounds or 0, Integral, np.inf), "0 or more"),
            ("discourse", self.discourse in (None, "round", "end"), '"round" or "end"'),
        ]:
            if not valid:
                raise InputError(f"{name} cannot be {getattr(self, name)!r}. Give {remedy}.")

    @property
    def prediction(self) -> str:
        """The name of the prediction rule that goes with θ."""
        return "product" if self.combine == "product" else "mixture"

    def fit(self, X: Any, y: ArrayLike, **extras: Any) -> Self:
        """Bootstrap from a binary matrix and labels that are -1 where unknown.

        Extras: `documents`, an id for each row (for `discourse`); `adjacent`, a mask of the
        columns in the first view (for `cotrain`); `vectors`, dense rows for all or for the
        first rows, and `weights`, how far to believe each label (both for `guided`).
        """
        for _ in self.fit_rounds(X, y, **extras):
            pass
        return self

    def fit_rounds(self, X: Any, y: ArrayLike, **extras: Any) -> Iterator[Labels]:
        """Fit, and give the labels (as columns of θ) after each round. The array is reused."""
        self.check_settings()
        problem = self._problem(X, y, **extras)
        labels = problem.seeds.copy()
        self.history_: list[Round] = []
        self.labeled_iter_ = np.where(labels >= 0, 0, -1)
        self.theta_ = np.full((problem.X.shape[1], problem.senses), 1 / problem.senses)
        self.termination_condition_ = "max_rounds"
        limit = self.round_limit if self.max_rounds is None else self.max_rounds
        labelled = int((labels >= 0).sum())
        for H, K, rows, new in self._rounds(problem, limit):
            if len(rows):
                labelled += int((new >= 0).sum() - (labels[rows] >= 0).sum())
                labels[rows] = new
                self.labeled_iter_[rows] = np.where(new >= 0, len(self.history_) + 1, -1)
            self.history_.append(Round(H, K, labelled, len(rows)))
            yield labels
        pi = self._finish(problem, labels)
        if self.discourse:
            local, pi = pi, self._pull(problem, pi, labels)
            senses, top = best(pi)
            moved = (problem.seeds < 0) & (top > self._zeta(problem)) & (senses != labels)
            moved &= (pi != local).any(axis=1)
            labels[moved], self.labeled_iter_[moved] = senses[moved], len(self.history_) + 1
        self.label_distributions_ = pi
        self.transduction_ = np.where(labels >= 0, self.classes_[labels], -1)

    def _rounds(
        self, problem: Problem, limit: int | None
    ) -> Iterator[tuple[float, float, Labels, Labels]]:
        """Set `theta_`, and give H, K, the rows that changed and their labels, for each round."""
        raise NotImplementedError

    def _finish(self, problem: Problem, labels: Labels) -> Floats:
        """Any last training step; π for the training examples."""
        return self._predict(problem.X)

    def _predict(self, X: Matrix) -> Floats:
        return getattr(prediction, self.prediction)(X, self.theta_)

    def _zeta(self, problem: Problem) -> float:
        return (1 / problem.senses if self.zeta is None else self.zeta) + TOLERANCE

    def _pull(self, problem: Problem, pi: Floats, labels: Labels) -> Floats:
        assert problem.documents is not None
        seeds = problem.seeds[: len(pi)]
        held = (seeds >= 0) & (seeds == labels)
        known = np.where(held[:, None], np.eye(problem.senses)[seeds], pi)
        return discourse.pull(known, labels >= 0, problem.documents[: len(pi)])

    def _matrix(self, X: Any, reset: bool = False) -> Matrix:
        try:
            X = validate_data(self, X, accept_sparse="csr", reset=reset, ensure_all_finite=False)
            X = sparse.csr_array(X, dtype=np.float64)
            if X.has_canonical_format and (X.data == 1).all():
                return X
            X = check_array(X, accept_sparse="csr", ensure_non_negative=True, copy=True)
        except ValueError as error:
            raise InputError(str(error)) from error
        return (X > 0).astype(np.float64)

    def _problem(
        self,
        X: Any,
        y: ArrayLike,
        documents: ArrayLike | None = None,
        adjacent: ArrayLike | None = None,
        vectors: NDArray[np.floating] | None = None,
        weights: ArrayLike | None = None,
    ) -> Problem:
        X, y = self._matrix(X, reset=True), np.asarray(y)
        rows, columns = X.shape
        for name, values, size in [
            ("y", y, rows),
            ("documents", documents, rows),
            ("weights", weights, rows),
            ("adjacent", adjacent, columns),
        ]:
            shape = np.shape(values)  # type: ignore[arg-type]
            if values is not None and shape != (size,):
                raise InputError(f"X has shape {X.shape}, but {name} has {shape}. Make them agree.")
        if vectors is not None:
            vectors = np.asarray(vectors, np.float32)
            if not (vectors.ndim == 2 and 0 < len(vectors) <= rows and np.isfinite(vectors).all()):
                raise InputError(f"vectors must be a finite matrix of 1 to {rows} rows.")
        weights = np.ones(rows) if weights is None else np.asarray(weights, float)
        if not (weights > 0).all():
            raise InputError("Every weight must be above 0.")
        if y.dtype.kind in "US" or (y != y).any():
            raise InputError("y must hold numbers or objects, with -1 (not NaN) where unlabelled.")
        if not (known := y != -1).any():
            raise InputError("No example is labelled. Give some a label other than -1.")
        if self.discourse and documents is None:
            raise InputError("One sense per discourse needs `documents`: an id for each row.")
        seeds = np.full(rows, -1)
        self.classes_, seeds[known] = np.unique(y[known], return_inverse=True)
        return Problem(
            X,
            seeds,
            len(self.classes_),
            None if documents is None else np.unique(documents, return_inverse=True)[1],
            np.arange(columns) % 2 == 0 if adjacent is None else np.asarray(adjacent, bool),
            vectors,
            weights,
        )

    def predict_proba(self, X: Any) -> Floats:
        """π, examples by senses."""
        check_is_fitted(self, "transduction_")
        return self._predict(self._matrix(X))

    def predict(self, X: Any) -> NDArray[Any]:
        senses, _ = best(self.predict_proba(X))
        return self.classes_[senses]

    def uncertainty(self, X: Any) -> tuple[Floats, Floats]:
        """For each example, how unsure its features are, and how far they disagree."""
        check_is_fitted(self, "transduction_")
        return uncertainty_terms(self._matrix(X), self.theta_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
