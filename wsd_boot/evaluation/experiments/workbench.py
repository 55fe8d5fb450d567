"""The workbench's tools as the systems of an experiment, with gold labels for the user."""

from collections import Counter, defaultdict
from itertools import islice

import numpy as np
from scipy.optimize import linear_sum_assignment

from wsd_boot.evaluation.experiments.bootstrapping import fit, gold_labels, model_outcome
from wsd_boot.evaluation.trials import Outcome, Trial
from wsd_boot.seeds.targets import Seeds, Sense, Target
from wsd_boot.training.examples import Examples
from wsd_boot.workbench import uses
from wsd_boot.workbench.reviewing import Review
from wsd_boot.workbench.suggesting import from_uses


def _best_mapping(trial: Trial, outcome: Outcome) -> Outcome:
    """Rename each word's groups to its gold senses, one to one, so that most answers are right."""
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for instance, group in zip(trial.test, outcome.predictions, strict=True):
        counts[instance.word][group or "", instance.senses[0]] += 1
    names: dict[tuple[str, str], str] = {}
    for word, pairs in counts.items():
        groups, senses = (sorted(set(side)) for side in zip(*pairs, strict=True))
        rows, columns = linear_sum_assignment(
            [[pairs[g, s] for s in senses] for g in groups], maximize=True
        )
        names |= {
            (word, groups[row]): senses[column] for row, column in zip(rows, columns, strict=True)
        }
    return Outcome(
        [
            names.get((i.word, g or ""), g)
            for i, g in zip(trial.test, outcome.predictions, strict=True)
        ]
    )


def _without_seeds(trial: Trial) -> list[Examples]:
    """All that the gold gives away is how many senses each word has."""
    counts = Counter(word for word, _ in {(i.word, i.senses[0]) for i in trial.labelled})
    targets = {
        word: Target(word, tuple(Sense(str(n)) for n in range(counts[word])))
        for word in sorted(counts)
    }
    return list(trial.unseeded(Seeds(targets)))


def suggested(trial: Trial) -> Outcome:
    settings = trial.settings_for("guided")
    targets = [
        from_uses(examples, len(examples.senses), settings).target
        for examples in _without_seeds(trial)
    ]
    model, *_ = fit(trial, trial.examples(Seeds({t.word: t for t in targets}), settings), settings)
    return _best_mapping(trial, model_outcome(trial, model, "cascade"))


def k_means(trial: Trial) -> Outcome:
    """k-means on the same vectors, with its clusters taken as labels."""
    settings, prepared = trial.settings_for("guided"), []
    for examples in _without_seeds(trial):
        rows, points = uses.cloud(examples, settings)
        examples.labels[rows] = uses.k_means(points, len(examples.senses), tries=10)
        examples.trusted[rows] = True
        prepared.append(examples)
    return _best_mapping(trial, model_outcome(trial, fit(trial, prepared, settings)[0], "encoder"))


def reviewed(trial: Trial, questions: int = 20, random_seed: int | None = None) -> Outcome:
    """With a `random_seed`, the questions are chosen at random."""
    settings, prepared = trial.settings_for("guided"), []
    for examples in trial.examples(trial.seeds, settings):
        review, truth = Review(examples, settings), gold_labels(trial, examples)
        sample = review.task.rows[: review.task.sampled]
        rows = (
            review
            if random_seed is None
            else np.random.default_rng(random_seed).permutation(sample).tolist()
        )
        for row in islice(rows, questions):
            if truth[row] >= 0:
                review.answer(row, truth[row])
        prepared.append(review.answered())
    return model_outcome(trial, fit(trial, prepared, settings)[0], "cascade")
