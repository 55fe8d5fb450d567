"""The short cut for plain English, against spaCy's own tokeniser."""

import subprocess
import sys

import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from wsd_boot.corpus.sources import read_documents
from wsd_boot.text.plain_english import _serialise_lists, plain_tokens

TOKENIZER = spacy.blank("en").tokenizer
words = st.sampled_from(sorted(TOKENIZER.rules)) | st.text("aoDKPXm018.,", max_size=4)
parts = [["", "(", '"', "<"], ["", "", "x-", "US-"]], [["", "'s"], ["", *",;:?!)>."], ["", '"']]
before, after = (st.tuples(*map(st.sampled_from, side)).map("".join) for side in parts)


def spacy_tokens(chunk):
    return tuple(token.text.lower() for token in TOKENIZER(chunk))


@settings(max_examples=1500)
@given(before, words, after)
def test_a_made_up_chunk_has_spacys_tokens_or_is_left_to_it(start, word, end):
    chunk = start + word.strip().rstrip(".") + end
    assert plain_tokens(chunk) in (None, spacy_tokens(chunk))


def test_most_real_chunks_are_plain_and_have_spacys_tokens():
    chunks = {chunk for each in read_documents("sample:prose") for chunk in each.text.split()}
    plain = {chunk: tokens for chunk in chunks if (tokens := plain_tokens(chunk))}
    assert len(plain) > 0.9 * len(chunks)
    assert plain == {chunk: spacy_tokens(chunk) for chunk in plain}


def test_a_programs_own_stop_words_are_not_cached(monkeypatch):
    monkeypatch.setattr("spacy.lang.en.stop_words.STOP_WORDS", {"aardvark"})
    assert b"aardvark" not in _serialise_lists() and b'"whereafter"' in _serialise_lists()


def test_a_plain_sentence_is_tagged_without_importing_spacy(model_folder):
    script = f"""
import sys, wsd_boot
assert wsd_boot.tag("Workers left the plant.", {str(model_folder)!r})[0].sense == "factory"
assert "spacy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
