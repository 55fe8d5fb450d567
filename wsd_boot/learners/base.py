"""What every learner shares: its settings, its input checks and its fitted state."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from wsd_boot.errors import InputError
from wsd_boot.learners import discourse
from wsd_boot.learners.objectives import uncertainty_terms
from wsd_boot.learners.prediction import TOLERANCE, Floats, Labels, Matrix, Prediction, best
from wsd_boot.learners.problem import Problem
from wsd_boot.settings import LearnerSettings


class Round(NamedTuple):
    """The state after one round's labelling."""

    H: float
    K: float
    labelled: int
    changed: int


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
        prior_: a factor of the product, (L,), or None.
        rules_: marks the features that are in a decision list, or None.
        transduction_: each example's label or -1, (examples,).
        label_distributions_: each example's last π, (examples, L).
        history_: a `Round` for each round.
        labeled_iter_: the round that gave each example its label; 0 for seeds, -1 for none.
        termination_condition_: "no_change", "cycle", "no_gain" or "max_rounds".
    """

    round_limit: int | None = 100
    uses_encoder = False
    """Whether training should give it contextual vectors."""
    theta_: Floats
    prior_: Floats | None = None
    rules_: NDArray[np.bool_] | None = None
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

    @property
    def settings(self) -> LearnerSettings:
        """The settings, checked."""
        return LearnerSettings(
            **{name: getattr(self, name) for name in LearnerSettings.model_fields}
        )

    @property
    def prediction(self) -> Prediction:
        """The prediction rule that goes with θ."""
        return Prediction.PRODUCT if self.combine == "product" else Prediction.MIXTURE

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        documents: ArrayLike | None = None,
        adjacent: ArrayLike | None = None,
        vectors: ArrayLike | None = None,
        word_vectors: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
        on_round: Callable[[Labels], None] | None = None,
    ) -> Self:
        """Bootstrap from some labels to the rest.

        Args:
            X: Examples by features. Any positive value means that the feature is there.
            y: Each example's label, or -1 where it is unknown.
            documents: An id for each example. One sense per discourse needs it.
            adjacent: Marks the features of the first view. `cotrain` needs it.
            vectors: For `guided`: dense rows for all the examples, or for the first ones.
            word_vectors: For `guided`: a dense row for each example, for the rules to use too.
            weights: For `guided`: how far to believe each label, above 0.
            trusted: For `guided`: marks the labels that it may not overrule.
            on_round: Called after each round with the labels, as columns of θ. The array is reused.
        """
        X, seeds = self._matrix(X, reset=True), self._seeds(y)
        problem = Problem.checked(
            X, seeds, documents, adjacent, vectors, word_vectors, weights, trusted
        )
        if self.settings.discourse and documents is None:
            raise InputError("One sense per discourse needs `documents`: an id for each row.")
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
            if on_round:
                on_round(labels)
        pi = self._finish(problem, labels)
        if self.discourse:
            local, pi = pi, self._pull(problem, pi, labels)
            senses, top = best(pi)
            moved = (problem.seeds < 0) & (top > self._zeta(problem)) & (senses != labels)
            moved &= (pi != local).any(axis=1)
            labels[moved], self.labeled_iter_[moved] = senses[moved], len(self.history_) + 1
        self.label_distributions_ = pi
        unknown = np.array(-1, object if self.classes_.dtype.kind in "USO" else int)
        self.transduction_ = np.where(labels >= 0, self.classes_[labels], unknown)
        return self

    def _rounds(
        self, problem: Problem, limit: int | None
    ) -> Iterator[tuple[float, float, Labels, Labels]]:
        """Set `theta_`, and give H, K, the rows that changed and their labels, for each round."""
        raise NotImplementedError

    def _finish(self, problem: Problem, labels: Labels) -> Floats:
        """Any last training step; π for the training examples."""
        return self._predict(problem.X)

    def _predict(self, X: Matrix) -> Floats:
        return self.prediction.pi(X, self.theta_, self.prior_, self.rules_)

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

    def _seeds(self, y: Any) -> Labels:
        """Set `classes_`, and give each label's place in it."""
        try:
            y = column_or_1d(y, warn=True)
            if (y != y).any():
                raise ValueError("y must have -1 (not NaN) where an example is unlabelled.")
            # NumPy makes ["a", -1] into strings.
            known = y != ("-1" if y.dtype.kind == "U" else -1)
            if not known.any():
                raise ValueError("No example is labelled. Give some a label other than -1.")
            if y.dtype.kind == "f":
                check_classification_targets(y)
        except ValueError as error:
            raise InputError(str(error)) from error
        seeds = np.full(len(y), -1)
        self.classes_, seeds[known] = np.unique(y[known], return_inverse=True)
        return seeds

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
        # Only the presence of a feature counts, which says little of scikit-learn's dense test data.
        tags.classifier_tags.poor_score = True
        return tags
