"""Dense vectors guide the bootstrap, and the rules learn from the result."""

from collections.abc import Iterator

import numpy as np

from wsd_boot.learners.base import Learner
from wsd_boot.learners.guided.distillation import teach_rules
from wsd_boot.learners.guided.geometry import (
    neighbour_graph,
    principal_space,
    sparse_vectors,
    spread,
)
from wsd_boot.learners.guided.linear import Linear, fit_ridge, stratified_folds
from wsd_boot.learners.objectives import cross_entropy, phi
from wsd_boot.learners.prediction import (
    Floats,
    Labels,
    Prediction,
    best,
    normalised,
    softmax,
)
from wsd_boot.learners.problem import Problem

FOLDS = 5
FEW_SEEDS = 5
"""With this many seeded examples, the engines' scores are halved."""
TRUSTED = 5
"""A labelled example counts as this many seeded ones."""
DENSITY_ALPHA, DENSITY_DISCOUNT, NUMBER_DISCOUNT = 0.9, 0.8, 0.25
"""How far to look for a sense's other seeds, and the powers of their density and of their number
that a seeded example's weight is divided by in the first vote."""
FIRST_STEPS, LATER_STEPS = 33, 10
"""The most steps that a label travels on the graph, on average: from the seeds, and afterwards."""


class Guided(Learner):
    """Label spreading and ridge regression over `vectors` label the examples together.

    A seed's label may be overruled, unless it is `trusted`. The rules predict π ∝ prior · Π θ_f.

    Fitted attributes, besides `Learner`'s:
        space_: the main axes of the vectors.
        head_: a linear model from a vector to the senses.
        static_: from a row of `word_vectors` to the log of one more factor of the rules' π.
        held_out_: the rules' π for each row that has a vector, had they been taught without it.
    """

    round_limit = 6
    prediction = Prediction.PRODUCT
    uses_encoder = True

    graph_share = 0.75
    """The graph's exponent in the geometric mean of the two predictions."""
    audits = True
    """Whether to discount each seeded example that the others would label differently."""
    kept = 0.9
    """The share of each sense, from the most confident down, that a round labels."""

    def _vote(self, labels: Labels, weights: Floats, first: bool) -> Floats:
        """How often a seed fires says little about its sense's share of the corpus.

        So in the first vote a seeded example counts for less where its sense's seeds are dense,
        and where they are many. Otherwise one common phrase would take the whole corpus.
        """
        mass = np.eye(len(self.classes_) + 1, len(self.classes_))[labels] * weights[:, None]
        # How far labels travel. In a small graph, a long walk would wash the rare senses away.
        steps = min(3 + len(labels) / 10, FIRST_STEPS)
        if first:
            mass /= np.maximum(spread(self._graph, mass, DENSITY_ALPHA), 1e-9) ** DENSITY_DISCOUNT
            mass /= np.maximum(mass.sum(axis=0), 1e-3) ** NUMBER_DISCOUNT
        else:
            steps = min(2 + len(labels) / 25, LATER_STEPS)
        near = normalised(spread(self._graph, mass, 1 - 1 / steps) + 1e-9)
        points, senses = self.space_.points, len(self.classes_)
        linear = fit_ridge(points, labels, senses, penalty=1, balance=0.5, weights=weights)(points)
        return normalised(near**self.graph_share * linear ** (1 - self.graph_share))

    def _audit(self, seeds: Labels, weights: Floats, trusted: np.ndarray) -> Floats:
        """Weigh each seeded example by how far the others, held apart from it, agree with it."""
        fold = stratified_folds(seeds, FOLDS)
        agreement = np.ones(len(seeds))
        for number in range(FOLDS):
            held = np.flatnonzero((fold == number) & (seeds >= 0) & ~trusted)
            if 0 < len(held) < (seeds >= 0).sum():
                others = seeds.copy()
                others[held] = -1
                pi = self._vote(others, weights, first=True)[held]
                agreement[held] = pi[np.arange(len(held)), seeds[held]] / pi.max(axis=1)
        for sense in np.unique(seeds[seeds >= 0]):
            agreement[seeds == sense] /= agreement[seeds == sense].max()
        return weights * agreement

    def _rounds(
        self, problem: Problem, limit: int | None
    ) -> Iterator[tuple[float, float, Labels, Labels]]:
        vectors = sparse_vectors(problem.X) if problem.vectors is None else problem.vectors
        self.space_ = principal_space(vectors)
        self._graph = neighbour_graph(self.space_.points)
        encoded = problem.X[: len(vectors)]
        labels = seeds = problem.seeds[: len(vectors)]
        weights = np.where(seeds >= 0, problem.weights[: len(vectors)], 1)
        trusted = problem.trusted[: len(vectors)]
        weak = (seeds >= 0) & ~trusted
        if weak.any():
            weights[weak] /= weights[weak].mean()
        weights[trusted] = TRUSTED
        if self.audits:
            weights = self._audit(seeds, weights, trusted)
        upheld = trusted | (best(self._vote(seeds, weights, first=True))[0] == seeds)
        # No sense loses all its seeds.
        upheld |= ~np.isin(seeds, seeds[upheld])
        anchors = current = np.where(upheld, seeds, -1)
        for number in range(limit or 0):
            pi = self._vote(current, np.ones(len(seeds)) if number else weights, first=not number)
            if self.discourse == "round":
                pi = self._pull(problem, pi, current)
            current = np.where(anchors >= 0, anchors, self._confident(pi, self._zeta(problem)))
            rows = np.flatnonzero(current != labels)
            labels = current
            # θ comes only at the end, so K is the least that these labels allow any θ.
            mass = encoded.T @ (given := phi(labels, problem.senses))
            yield (
                cross_entropy(given, pi),
                cross_entropy(mass, normalised(mass)),
                rows,
                labels[rows],
            )
            if not len(rows):
                self.termination_condition_ = "no_change"
                return

    def _confident(self, pi: Floats, floor: float) -> Labels:
        senses, top = best(pi)
        for sense in np.unique(senses):
            rows = np.flatnonzero(senses == sense)
            unsure = rows[
                np.argsort(-top[rows], kind="stable")[int(np.ceil(self.kept * len(rows))) :]
            ]
            top[unsure] = 0
        return np.where(top > floor, senses, -1)

    def _finish(self, problem: Problem, labels: Labels) -> Floats:
        centre, axes, points = self.space_
        del self._graph
        encoded = len(points)
        # Both models fit labels that we made ourselves, and would be sure of them however few seeds
        # those came from.
        trust = (seeded := (problem.seeds >= 0).sum()) / (seeded + FEW_SEEDS)
        head = fit_ridge(points, labels[:encoded], problem.senses, penalty=0.5, balance=0.25)
        head = head.scaled(trust)
        self.head_ = Linear(axes @ head.weights, head.bias - centre @ axes @ head.weights)
        pi = head(points)
        known = np.where(problem.trusted, problem.seeds, -1)
        taught = np.where(labels[:encoded] >= 0, labels[:encoded], best(pi)[0])
        static = (
            np.zeros((len(labels), 1)) if problem.word_vectors is None else problem.word_vectors
        )
        rules = teach_rules(problem.X, static, taught, problem.seeds, known, problem.senses)
        sparse, self.static_ = rules.sparse.scaled(trust), rules.static.weights * trust
        self.theta_ = softmax(sparse.weights)
        self.prior_ = softmax(sparse.bias[None] + trust * rules.static.bias)[0]
        self.held_out_ = normalised(rules.held_out**trust)
        rest = self._predict(problem.X[encoded:]) * softmax(static[encoded:] @ self.static_)
        pi = np.vstack([pi, normalised(rest)])
        final = np.concatenate([taught, np.where(known >= 0, known, best(pi)[0])[encoded:]])
        self.labeled_iter_[final != labels] = len(self.history_) + 1
        labels[:] = final
        return pi
