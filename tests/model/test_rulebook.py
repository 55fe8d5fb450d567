"""Words that are answered together get the answers that each would get alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsd_boot
from wsd_boot.seeds.matching import SeedMatcher
from wsd_boot.seeds.patterns import compile_targets
from wsd_boot.seeds.reader import read_seeds
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import read_contexts
from wsd_boot.text.features import KeyIndex
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch

SEEDS = {
    "plant": {"living": ["tree", "grow"], "factory": ["equipment", "power plant", "nuclear"]},
    "bank": {"river": ["river"], "money": ["loan", "federal reserve"]},
    "arms": {"weapons": ["nuclear"], "limbs": ["neck"], "heraldry": ["coat of arms", "control"]},
    "nation": {"ours": ["our"], "theirs": ["other", "every nation"]},
}


@pytest.mark.parametrize("learner", ["guided", "cautious", "y1-dl1-vs"])
def test_a_words_answers_do_not_depend_on_the_models_other_words(learner):
    model = wsd_boot.train("sample:prose", SEEDS, learner=learner, max_encoded=40)
    corpus = wsd_boot.open_corpus("sample:prose")
    together = wsd_boot.tag(corpus, model, engine="rules")
    _, parts = model.rulebook.sort(list(SEEDS))
    assert len(parts) == 2, "The three words with two senses should share a stack."
    for name, word in model.words.items():
        alone = wsd_boot.tag(corpus, replace(model, words={name: word}), engine="rules")
        assert alone and alone == [record for record in together if record.word == name]


keys = st.integers(-(2**63), 2**63 - 2) | st.integers(-3, 3)


@given(st.lists(keys, unique=True), st.lists(keys))
def test_the_index_finds_what_a_list_does(listed, others):
    wanted = listed[::2] + others
    found = KeyIndex(np.array(listed, np.int64)).find(np.array(wanted, np.int64))
    assert found.tolist() == [listed.index(key) if key in listed else -1 for key in wanted]


PHRASES = {
    "zig": ["oak", "oak elm", "elm zig", "zig oak elm", "oak zig oak"],
    "zag": ["elm oak oak", "elm"],
}
TARGETS = compile_targets(
    read_seeds({w: {"a": s} for w, s in PHRASES.items()}).targets.values(), "en"
)
sides = st.lists(st.sampled_from(["oak", "elm", "fir"]), max_size=6)


def plain_distance(seed, word, left, right, window):
    """How near a seed fires, by searching the words on each side."""
    left, right, tokens = left[::-1][:window], right[:window], seed.split()
    if word in tokens:
        before, after = tokens[: tokens.index(word)][::-1], tokens[tokens.index(word) + 1 :]
        return int(left[: len(before)] == before and right[: len(after)] == after)
    sides = (left, tokens[::-1]), (right, tokens)
    return min(
        (
            n + 1
            for side, wanted in sides
            for n in range(window)
            if side[n : n + len(wanted)] == wanted
        ),
        default=0,
    )


@given(st.lists(st.tuples(st.sampled_from([0, 1]), sides, sides), min_size=1), st.integers(1, 5))
def test_seeds_fire_where_a_plain_search_finds_them(rows, window):
    names = list(PHRASES)
    occurrences = [
        Occurrence("", 0, 0, names[n], " ".join([*left, ""]), names[n], " ".join(["", *right]))
        for n, left, right in rows
    ]
    (contexts,) = read_contexts(OccurrenceBatch.of(occurrences), Settings())
    matcher = SeedMatcher(list(TARGETS.values()), window)
    distances = matcher.distances(contexts, slice(None), np.array([n for n, _, _ in rows]))
    for (n, left, right), found in zip(rows, distances.tolist(), strict=True):
        expected = [
            plain_distance(seed, names[n], left, right, window) for seed in PHRASES[names[n]]
        ]
        assert found == expected + [0] * (matcher.width - len(expected))
