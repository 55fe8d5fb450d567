"""Intervals, paired tests and the measures of clustering, against SciPy and plain loops."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wsd_boot.evaluation.induction import cluster_scores
from wsd_boot.evaluation.significance import InstanceScores, WordScores, holm

rng = np.random.default_rng(0)


def f1(credits, attempted, axis=-1):
    return 2 * credits.sum(axis) / (attempted.sum(axis) + credits.shape[axis])


def random_system(size):
    attempted = rng.choice([0, 1, 1, 1], size).astype(float)
    return attempted * rng.choice([0, 0.5, 1, 1], size), attempted


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_whole_answers_get_mcnemars_exact_test(pairs):
    first, second = (
        InstanceScores.of("f1", each, np.ones(len(pairs))) for each in np.array(pairs, float).T
    )
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    expected = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert first.p_value(second) == pytest.approx(expected)


@pytest.mark.parametrize("repeat", range(4))
def test_part_credit_gets_scipys_permutation_test(repeat):
    systems = random_system(12), random_system(12)
    credits, attempted = map(np.concatenate, zip(*systems, strict=True))

    def difference(ours, theirs, axis):
        ours, theirs = ours.astype(int), theirs.astype(int)
        return f1(credits[ours], attempted[ours]) - f1(credits[theirs], attempted[theirs])

    rows = np.arange(12), np.arange(12, 24)
    exact = stats.permutation_test(rows, difference, permutation_type="samples", vectorized=True)
    first, second = (InstanceScores.of("f1", *system) for system in systems)
    assert first.p_value(second) == pytest.approx(exact.pvalue, abs=0.02)


def test_an_interval_over_instances_is_scipys_bootstrap():
    system = random_system(300)
    expected = stats.bootstrap(system, f1, paired=True, method="percentile", random_state=0)
    scores = InstanceScores.of("f1", *system)
    assert scores.value == pytest.approx(f1(*system))
    assert scores.interval() == pytest.approx(expected.confidence_interval, abs=0.005)


@pytest.mark.parametrize("words", [3, 26])
def test_a_mean_over_words_gets_students_interval_and_test(words):
    first, second = rng.uniform(0.45, 0.55, (2, words))
    expected = stats.ttest_1samp(first, 0).confidence_interval()
    assert WordScores(first).interval() == pytest.approx(expected)
    p_value = WordScores(first).p_value(WordScores(second))
    assert p_value == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert WordScores(first).p_value(WordScores(first)) == 1


@given(st.lists(st.integers(1, 200).map(lambda n: n / 997), max_size=8))
def test_holms_correction_rejects_what_his_procedure_does(p_values):
    rejected = set()
    for step, p_value in enumerate(sorted(p_values)):
        if p_value * (len(p_values) - step) >= 0.05:
            break
        rejected.add(p_value)
    assert [p < 0.05 for p in holm(p_values)] == [p in rejected for p in p_values]


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("wxyz")), min_size=5, max_size=20)
)
def test_the_measures_of_clustering_follow_their_definitions(items):
    senses, clusters = zip(*items, strict=True)
    scores = cluster_scores(["word"] * len(items), senses, clusters)
    gold, ours = (
        {pair for pair in combinations(range(len(items)), 2) if labels[pair[0]] == labels[pair[1]]}
        for labels in (senses, clusters)
    )
    assert scores["paired_f"] == pytest.approx(2 * len(gold & ours) / (len(gold) + len(ours)))
    precision = np.mean([items.count(item) / clusters.count(item[1]) for item in items])
    recall = np.mean([items.count(item) / senses.count(item[0]) for item in items])
    assert scores["b_cubed"] == pytest.approx(stats.hmean([precision, recall]))
    by_chance = len(gold) * len(ours) / (len(items) * (len(items) - 1) / 2)
    if most := (len(gold) + len(ours)) / 2 - by_chance:
        assert scores["adjusted_rand"] == pytest.approx((len(gold & ours) - by_chance) / most)
    of_senses, of_clusters, of_both = (
        stats.entropy([labels.count(label) for label in set(labels)])
        for labels in (senses, clusters, items)
    )
    if of_senses + of_clusters:
        assert scores["v_measure"] == pytest.approx(
            2 - 2 * of_both / (of_senses + of_clusters), abs=1e-9
        )
