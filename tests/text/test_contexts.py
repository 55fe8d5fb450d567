"""Compare the array extractor with simple code that reads one occurrence at a time."""

from typing import NamedTuple

import spacy
from hypothesis import given
from hypothesis import strategies as st

import wsd_boot
from wsd_boot.corpus.documents import Document
from wsd_boot.seeds.matching import SeedMatcher
from wsd_boot.seeds.patterns import compile_targets, finder_for
from wsd_boot.seeds.targets import Sense, Target
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import Case, read_contexts
from wsd_boot.text.language import get_language
from wsd_boot.text.occurrences import OccurrenceBatch

SPACY = spacy.blank("en")
SETTINGS = Settings(window=3, width=4)
SENSES = Sense("a", ("grow", "power plant")), Sense("b", ("steel workers", "plant of steel"))
TARGETS = compile_targets([Target("plant", SENSES), Target("steel", ())], "en")
WORDS = [
    "plant",
    "Plants",
    "(plant)",
    "plant's",
    "steel",
    "workers,",
    "grew",
    "power",
    "of",
    "12",
    "é.",
]
GAPS = [" "] * 6 + ["\n", "\n\n", "\xa0"]
words_and_gaps = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), max_size=25)
random_texts = words_and_gaps.map(lambda pairs: "".join(word + gap for word, gap in pairs))


class Extracted(NamedTuple):
    """What the array extractor gives for one occurrence."""

    features: list
    seed_distances: list
    case: int


def plain_features(occurrence):
    """Return the sorted features of one occurrence, worked out without arrays."""
    language = get_language("en")
    left = language.split(occurrence.left)[-SETTINGS.width :]
    right = language.split(occurrence.right)[: SETTINGS.width]
    left_2, left_1 = ["", "", *left][-2:]
    right_1, right_2 = [*right, "", ""][:2]
    features = {
        ("nearby", language.lemmas[token], "") for token in left + right if language.lemmas[token]
    }
    features |= {
        ("left", left_1, ""),
        ("right", right_1, ""),
        ("left-pair", left_2, left_1),
        ("both", left_1, right_1),
        ("right-pair", right_1, right_2),
    }
    if occurrence.text.lower() != occurrence.word:
        features.add(("form", occurrence.text.lower(), ""))
    return sorted(features)


def plain_distance(pattern, occurrence):
    """Return how near to one occurrence a seed fires, or 0, worked out without arrays."""
    language = get_language("en")
    left = language.split(occurrence.left)[-SETTINGS.window :]
    right = language.split(occurrence.right)[: SETTINGS.window]
    size = len(pattern.tokens)

    def matches(tokens):
        return len(tokens) == size and all(map(tuple.__contains__, pattern.tokens, tokens))

    if pattern.anchor is not None:
        before = left[max(len(left) - pattern.anchor, 0) :]
        after = right[: size - pattern.anchor]
        return int(matches(before + after))
    on_left = [
        len(left) - size - at + 1 for at in range(len(left)) if matches(left[at : at + size])
    ]
    on_right = [at + 1 for at in range(len(right)) if matches(right[at : at + size])]
    return min(on_left + on_right, default=0)


def extracted(batch, docs=()):
    """Run the array extractor on a batch, and return an `Extracted` for each occurrence."""
    results = []
    for contexts in read_contexts(batch, SETTINGS, docs):
        all_rows = slice(0, len(contexts.forms))
        distances = SeedMatcher([TARGETS["plant"]], SETTINGS.window).distances(contexts, all_rows)
        # "steel" has no seeds, so the table has only the features that come from the tokens.
        no_seed_features = SeedMatcher([TARGETS["steel"]], 1).features(
            contexts, all_rows, distances[:, :0]
        )
        table = contexts.feature_table([no_seed_features])
        for row, row_distances in enumerate(distances.tolist()):
            features = contexts.features(table, (table.row == row).nonzero()[0])
            results.append(Extracted(sorted(features), row_distances, contexts.cases[row]))
    return results


@given(st.lists(random_texts, max_size=3))
def test_shared_tokens_give_what_each_occurrence_gives_alone(texts):
    finder = finder_for(TARGETS, "en")
    documents = [Document(number, text) for number, text in enumerate(texts)]
    occurrences = finder.find(documents)
    together = extracted(finder.find_batch(documents))
    assert together == [
        alone for occurrence in occurrences for alone in extracted(OccurrenceBatch.of([occurrence]))
    ]
    for result, occurrence in zip(together, occurrences, strict=True):
        assert result.features == plain_features(occurrence)
        assert result.seed_distances == [
            plain_distance(pattern, occurrence) for pattern in TARGETS["plant"].patterns
        ]


@given(st.lists(random_texts, max_size=3))
def test_a_docs_tokens_give_what_its_text_does(texts):
    documents = [Document(number, text) for number, text in enumerate(texts)]
    batch = finder_for(TARGETS, "en").find_batch(documents)
    assert extracted(batch, list(SPACY.pipe(texts))) == extracted(batch)


def test_a_long_context_is_cut_in_the_same_place_however_it_is_read():
    text = " ".join(["plant", "x" * 197, "y" * 200, "plant", "z" * 399, "steel", "w" * 400])
    finder = finder_for(TARGETS, "en")
    documents = [Document(0, text)]
    assert extracted(finder.find_batch(documents)) == extracted(
        OccurrenceBatch.of(finder.find(documents))
    )


def test_the_component_uses_the_tokens_that_it_is_handed(model_folder):
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("wsd_boot", config={"model": str(model_folder)})
    doc = spacy.tokens.Doc(nlp.vocab, ["big", "steel", "plant"], [False, True, False])
    assert "'steel' nearby" in tagger(doc).spans["senses"][0]._.evidence
    # spaCy's own tokeniser reads the same text as "bigsteel plant".
    retokenised = nlp(doc.text)
    assert "'steel' nearby" not in retokenised.spans["senses"][0]._.evidence


def test_letter_case_counts_only_where_it_could_have_been_otherwise():
    cases = {
        "He sold the Plant.": Case.CAPITAL,
        "He sold the plant.": Case.LOWER,
        "he sold the plant.": Case.UNKNOWN,
        'He left. "Plant it."': Case.UNKNOWN,
        "HE SOLD THE PLANT": Case.UNKNOWN,
    }
    batch = finder_for(TARGETS, "en").find_batch([Document(0, text) for text in cases])
    assert [result.case for result in extracted(batch)] == list(cases.values())


def test_a_pipeline_that_sets_no_tags_adds_no_features(texts, seeds, model, tmp_path):
    SPACY.to_disk(tmp_path / "blank")
    piped = wsd_boot.train(texts, seeds, learner="cautious", pipeline=str(tmp_path / "blank"))
    assert [r.sense for r in piped.tag(texts)] == [r.sense for r in model.tag(texts)]
