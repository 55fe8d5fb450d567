"""Calibrate a bundle's confidence on SemCor documents that its networks have not seen."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression
from training_data import AnnotatedSegment

from wsd_boot.wordnet.analysis import Analysis, EncodedSegments
from wsd_boot.wordnet.bundle import Bundle, Calibration
from wsd_boot.wordnet.inventory import WordNetSense

UNLISTED_SHARE = 0.1
"""The prior probability that an occurrence has a sense that WordNet lacks."""


def calibrate(bundle: Bundle, items: list[AnnotatedSegment], vectors: Any) -> Calibration:
    """Fit the coefficients that make a bundle's confidences match how often it is right.

    Args:
        bundle: A bundle that has the default calibration, and was trained without `items`.
        items: The held-out segments.
        vectors: The standardised vectors of all words, into which the items' rows point.
    """
    sense_examples, fit_examples, phrase_examples = [], [], []
    for item in items:
        encoded = EncodedSegments([item.segment], bundle, vectors[item.rows].float().numpy())
        for analysis, gold in _ambiguous_occurrences(encoded, item):
            log_chances = np.log(np.add(analysis.chances, 1e-30))
            sense_examples.append((log_chances, analysis.candidates.index(gold)))
            fit_examples += _fit_examples(bundle, analysis, gold)
        phrase_examples += _phrase_examples(encoded, item)

    return Calibration(
        sharpness=_best_sharpness(sense_examples),
        fit=tuple(fit_regression(fit_examples)),
        phrase=tuple(_logistic_regression(phrase_examples)),
    )


def fit_regression(examples: list[tuple[float, bool]]) -> list[float]:
    """Return `Calibration.fit`, given cosines with a gloss and whether the sense meant was listed.

    Half of the examples are of a missing sense, so the intercept is shifted to the real prior.
    """
    slope, intercept = _logistic_regression(examples)
    return [slope, intercept + float(np.log((1 - UNLISTED_SHARE) / UNLISTED_SHARE))]


def _ambiguous_occurrences(
    encoded: EncodedSegments, item: AnnotatedSegment
) -> Iterator[tuple[Analysis, WordNetSense]]:
    """Yield a weighed analysis and the gold sense of each annotated word that has several senses.

    The verb "be" is left out, because the tagger gives it no sense.
    """
    analyses, gold_senses = [], []
    for first, last, _, sense in item.annotations:
        if sense and sense.form != "be":
            candidates = encoded.inventory.of_lemma(sense.form, sense.pos)
            analyses.append(Analysis(0, first, last, candidates))
            gold_senses.append(sense)
    for analysis, gold in zip(encoded.weigh(analyses), gold_senses, strict=True):
        if gold in analysis.candidates and len(analysis.candidates) > 1:
            yield analysis, gold


def _fit_examples(
    bundle: Bundle, analysis: Analysis, gold: WordNetSense
) -> list[tuple[float, bool]]:
    """Make a positive and a negative example of whether WordNet has the sense that is meant.

    Each is the cosine with the gloss of the likeliest sense, and a label. The negative one hides the
    gold sense's coarse group, as if WordNet lacked it. A word with only one group gives no examples.
    """
    in_other_group = np.array(
        [bundle.head(sense) != bundle.head(gold) for sense in analysis.candidates]
    )
    if not in_other_group.any():
        return []
    # Adding 1 lifts every sense of another group above those of the gold one.
    best_other = analysis.candidates[np.argmax(analysis.chances + in_other_group)]
    (other_likeness,) = bundle.glosses([best_other.synset]) @ analysis.query
    return [(analysis.best_likeness, True), (other_likeness, False)]


def _phrase_examples(encoded: EncodedSegments, item: AnnotatedSegment) -> list[tuple[Any, bool]]:
    """Return each possible phrase's measures, with whether the annotators took it as one entry."""
    phrases = encoded.possible_phrases()
    all_measures = encoded.phrase_measures(phrases, encoded.content_words([{}]))
    examples = []
    for phrase, measures in zip(phrases, all_measures, strict=True):
        is_taken = item.has_phrase(phrase.first, phrase.last, phrase.candidates[0].pos)
        if is_taken is not None:
            # The last measure is the constant 1, and the regression fits its own intercept.
            examples.append((measures[:-1], is_taken))
    return examples


def _best_sharpness(examples: list[tuple[Any, int]]) -> float:
    """Find the factor on the scores (the inverse temperature) that minimises the log loss.

    Each example is the log probabilities of a word's candidates, and the index of the gold one.
    """

    def loss(sharpness: float) -> float:
        return sum(logsumexp(sharpness * logs) - sharpness * logs[gold] for logs, gold in examples)

    return float(minimize_scalar(loss, bounds=(0.3, 2), options={"xatol": 0.005}).x)


def _logistic_regression(examples: list[tuple[Any, bool]]) -> list[float]:
    """Fit a logistic regression to (inputs, label) pairs. Return its weights, then its intercept."""
    inputs, labels = zip(*examples, strict=True)
    matrix = np.reshape(inputs, (len(labels), -1))
    regression = LogisticRegression(C=100, max_iter=1000).fit(matrix, labels)
    return [*regression.coef_[0].tolist(), float(regression.intercept_[0])]
