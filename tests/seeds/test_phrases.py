"""Phrases match across hyphens and dashes, and abbreviations in the plural, as targets and seeds."""

import pickle
import re

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from wsd_boot.corpus.documents import Document
from wsd_boot.seeds.matching import SeedMatcher, seeds_fired
from wsd_boot.seeds.patterns import compile_targets, finder_for
from wsd_boot.seeds.targets import Sense, Target
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import read_contexts

JOINTS = [" ", "-", "\u2010", "\u2011", "–", "—", "\xa0", "\n", "-\n", "-\r\n  "]
BREAKS = [" - ", " – ", " — ", "--", "- ", " -", "-\n\n", ", "]


def finder_of(word, language="en", **options):
    """Return a finder for one target."""
    return finder_for(compile_targets([Target(word, (), **options)], language), language)


def written(text, finder):
    """Return each occurrence that the finder finds, as the text has it."""
    return finder.find_batch([Document(0, text)]).written()


def fires(seed, text, word="plant", language="en"):
    """Return whether a seed fires on the first occurrence of a word."""
    targets = compile_targets([Target(word, (Sense("a", (seed,)),))], language)
    occurrences = finder_for(targets, language).find_batch([Document(0, text)]).occurrences()
    return bool(seeds_fired(targets[word], occurrences, Settings(language=language))[0])


@pytest.mark.parametrize("declared", [" ", "-", "–"])
@pytest.mark.parametrize(
    "words", [("follow", "up"), ("e", "mail"), ("state", "of", "the", "art"), ("covid", "19")]
)
def test_a_phrase_matches_across_every_joint_and_no_break(words, declared):
    phrase = declared.join(words)
    finder = finder_of(phrase)
    for gap in JOINTS + BREAKS:
        text = f"The plant had a {gap.join(words)} there."
        assert written(text, finder) == [gap.join(words)] * (gap in JOINTS), gap
        assert fires(phrase, text) == (gap in JOINTS), gap


@pytest.mark.parametrize("seed", ["power plant", "power-plant"])
def test_a_seed_that_contains_the_target_fires_across_every_joint_and_no_break(seed):
    for gap in JOINTS + BREAKS:
        assert fires(seed, f"Two power{gap}plants shut.") == (gap in JOINTS), gap
    assert not fires(seed, "The power of a well-run plant.")


@pytest.mark.parametrize(
    ("seed", "text", "word", "language"),
    [
        ("plant based", "A plant-based diet.", "plant", "en"),
        ("follow-up visit", "Two follow up visits.", "follow up", "en"),
        ("follow up visit", "Two follow-up-visits.", "follow-up", "en"),
        ("Max Planck", "Die Bank am Max-Planck-Institut.", "Bank", "de"),
        ("Online Bank", "Eine Online-Bank.", "Bank", "de"),
        ("PR", "The plant has two PRs.", "plant", "en"),
        ("PR", "The plant is the PR's subject.", "plant", "en"),
        ("merged PRs", "We merged PRs.", "PR", "en"),
    ],
)
def test_a_seed_fires_however_it_is_joined_or_inflected(seed, text, word, language):
    assert fires(seed, text, word, language)


def test_an_acronyms_plural_is_no_seed_if_it_is_a_word():
    assert not fires("IT", "The plant lost its leaves.")


def test_a_seed_fires_across_a_joint_in_later_rows_and_in_spacy_docs():
    senses = Sense("a", ("steel workers",)), Sense("b", ("leaf",))
    targets = compile_targets([Target("plant", senses)], "en")
    texts = ["A plant.", "A well-fed plant leaf.", "The plant steel-workers.", "A plant."]
    batch = finder_for(targets, "en").find_batch([Document(0, text) for text in texts])
    for docs in ((), list(spacy.blank("en").pipe(texts))):
        (contexts,) = read_contexts(batch, Settings(), docs)
        distances = SeedMatcher([targets["plant"]], 10).distances(contexts, slice(1, 4))
        assert distances.tolist() == [[0, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("word", "options", "text", "expected"),
    [
        ("follow-up", {}, "follow ups, followed up", ["follow ups", "followed up"]),
        ("T cell", {}, "T-cells, mast cells, a fat cell", ["T-cells"]),
        ("IL-6", {"case_sensitive": True}, "IL 6, il-6, IL-60, IL–6", ["IL 6", "IL–6"]),
        ("-ism", {}, "an -ism, an ism", ["-ism"]),
        ("PR", {"case_sensitive": True}, "PRs PR's PR’s PRs' PRS prs", ["PRs", "PR", "PR", "PRs"]),
        ("MS", {"case_sensitive": True}, "Ms MSS Mss MSc MSs", ["MSs"]),
        ("IT", {}, "its Its ITS ITs", ["ITs"]),
        ("WHO", {"case_sensitive": True}, "WHOs whose", ["WHOs"]),
        ("GPU", {}, "GPUs gpus", ["GPUs", "gpus"]),
        ("PR", {"forms": ("PR",)}, "PR PRs", ["PR"]),
    ],
)
def test_the_forms_of_phrases_and_abbreviations(word, options, text, expected):
    finder = finder_of(word, **options)
    assert written(text, finder) == expected
    assert written(text, pickle.loads(pickle.dumps(finder.only([word])))) == expected


def test_a_target_is_known_by_any_joint_and_by_its_plural():
    assert finder_of("follow up").target_named("Follow-Up") == "follow up"
    assert finder_of("PR").target_named("PRs") == "PR"


@given(
    st.lists(st.sampled_from(["a", "bc", "a", "bc", "x", " ", " ", "-", "–", "\t"]), max_size=30)
)
def test_the_finder_agrees_with_a_regular_expression(pieces):
    text = "".join(pieces)
    expected = re.findall(r"\ba(?:\s+|[-–])bc\b", text)
    assert written(text, finder_of("a-bc", forms=("a-bc",))) == expected
