"""The short passage that is encoded for an occurrence, which its neighbours share."""

import re

from hypothesis import given
from hypothesis import strategies as st

import wsd_boot
from wsd_boot.encoding.vectors import encode_occurrences, passage_of
from wsd_boot.text.occurrences import Occurrence

chunks = st.lists(
    st.sampled_from(["oak", "(bank),", "fell.", "re-bank", "bank's", "-"]), max_size=40
)


def occurrences_in(text, pattern=r"\w+"):
    return [
        Occurrence.at("", text, *match.span(), match[0]) for match in re.finditer(pattern, text)
    ]


@given(chunks)
def test_a_passage_is_whole_words_of_the_text_with_the_target_near_its_middle(words):
    text = " ".join(words)
    for occurrence in occurrences_in(text, "bank"):
        passage, ((start, end), _) = passage_of(occurrence, 16)
        offset = occurrence.start - start
        assert text[offset : offset + len(passage)] == passage and passage[start:end] == "bank"
        assert f" {passage} " in f" {text} " and len(passage.split()) == min(len(words), 16)
        assert passage[:start].count(" ") >= min(occurrence.left.count(" "), 5)
        assert passage[end:].count(" ") >= min(occurrence.right.count(" "), 5)


def test_neighbours_share_passages_and_get_the_vectors_that_they_would_alone(guided):
    sentence = (
        "The old (bank), by the river, was closed when the workers at the plant went on strike. "
    )
    occurrences = occurrences_in(sentence * 9)[60:100]
    assert len({passage_of(each, 16).text for each in occurrences[:17]}) <= 6
    together = encode_occurrences(occurrences, guided.settings, cached=False)
    for occurrence, vector in zip(occurrences[::7], together[::7], strict=True):
        assert (encode_occurrences([occurrence], guided.settings, cached=False) == vector).all()


def test_a_model_of_labelled_data_tags_from_the_whole_window(guided, write):
    rows = "text,word,sense\nThe plant grew tall.,plant,living\nThe plant hired men.,plant,factory"
    labelled = wsd_boot.train(labelled=write("gold.csv", rows))
    text = "Far " * 20 + "away stood the plant " + "and so on " * 8
    (occurrence,) = occurrences_in(text, "plant")
    lengths = [
        len(passage_of(occurrence, model.settings.passage_words).text.split())
        for model in (labelled, guided)
    ]
    assert lengths == [len(text.split()), 24]
