"""`--engine rules` on Reuters and the State of the Union texts (1.7 million words), on one core,
with JSON Lines output included and no token remembered beforehand. The 1,000 words are the corpus's
commonest content words, each with two arbitrary senses and `other`, learned by `guided`.
The last row reads the first 300 documents.
"""

import importlib.util
import io
import logging
from collections import Counter
from dataclasses import replace

import spacy
from measuring import timed
from threadpoolctl import threadpool_limits

import wsd_boot
from wsd_boot.corpus.sources import read_documents
from wsd_boot.settings import ComputeOptions
from wsd_boot.tagging.destinations import tag_to_stream
from wsd_boot.tagging.formats import BatchFormatter
from wsd_boot.text.language import get_language


def rows(workload):
    """Yield the table's headings, and then each row as it is measured."""
    texts = workload.texts
    model = wsd_boot.load(workload.model)
    word_count = count_words(texts)
    yield "System", "Occurrences", "Words/s", "Against the tokenizer"
    with threadpool_limits(1):
        tokenizer_seconds = min(time_tokenizer(texts) for _ in range(2))
        yield "spaCy's bare tokenizer", "", f"{word_count / tokenizer_seconds:,.0f}", "1.00"
        for name, timed_model, repeats in (
            ("ten words", model, 3),
            ("1,000 words", thousand_word_model(texts), 1),
        ):
            seconds, occurrences = min(time_rules(timed_model, texts) for _ in range(repeats))
            yield (
                f"wsd_boot, {name}",
                f"{occurrences:,}",
                f"{word_count / seconds:,.0f}",
                f"{tokenizer_seconds / seconds:.2f}",
            )
        if importlib.util.find_spec("en_core_web_sm"):
            rate = count_words(texts[:300]) / time_trained_pipeline(texts[:300], model.words)
            ratio = rate * tokenizer_seconds / word_count
            yield "en_core_web_sm and scikit-learn", "", f"{rate:,.0f}", f"{ratio:.2f}"


def count_words(texts):
    """Count the words of all the texts, as divided by white space."""
    return sum(len(text.split()) for text in texts)


def time_tokenizer(texts):
    """Return the seconds that a new spaCy tokenizer, with an empty cache, takes on the texts."""
    tokenizer = spacy.blank("en").tokenizer
    return timed(lambda: sum(map(len, tokenizer.pipe(texts))))


def time_rules(model, texts):
    """Tag the texts to JSON Lines by the rules, and return the seconds and the number of records."""
    # Forget every token and lemma that was seen before, and start a new spaCy tokenizer.
    language = get_language("en")
    language.tokens.clear()
    language.lemmas.clear()
    vars(language).pop("nlp", None)
    language.nlp("Loading spaCy is not timed.")
    output = io.BytesIO()
    seconds = timed(
        tag_to_stream,
        BatchFormatter(wsd_boot.Tagger(model, engine="rules"), "jsonl"),
        read_documents(texts),
        ComputeOptions(),
        output,
    )
    return seconds, output.getvalue().count(b"\n")


def thousand_word_model(texts):
    """Train a model of 1,000 of the texts' commonest words, with arbitrary senses, for timing."""
    lemmas = get_language("en").lemmas
    counts = Counter(
        lemmas[word] for text in texts for word in text.lower().split() if word.isalpha()
    )
    # There are more than 1,000, because the seeds of some words will match nothing.
    words = [word for word, _ in counts.most_common(1500) if len(word) > 2][:1400]
    logging.getLogger("wsd_boot").setLevel("ERROR")
    seeds = {
        word: {"a": [f"the {word}", "said", "mln"], "b": [f"{word} of", "year", "pct"]}
        for word in words
    }
    model = wsd_boot.train(texts[::32], seeds, max_encoded=10)
    return replace(model, words=dict(list(model.words.items())[:1000]))


def time_trained_pipeline(texts, words):
    """Return the seconds that the usual approach takes to tag these words in the texts.

    It runs a trained spaCy pipeline over all the text, and then a linear classifier on the lemmas
    within ten tokens of each target. Only its speed matters, so the classifier is a dummy.
    """
    from sklearn.feature_extraction import FeatureHasher
    from sklearn.linear_model import LogisticRegression

    nlp = spacy.load("en_core_web_sm", exclude=["ner", "parser"])
    hasher = FeatureHasher(input_type="string")
    classifier = LogisticRegression().fit(hasher.transform([["a"], ["b"]]), [0, 1])

    def tag():
        """Find the targets and classify their windows."""
        windows = [
            [neighbour.lemma_ for neighbour in doc[max(token.i - 10, 0) : token.i + 11]]
            for doc in nlp.pipe(texts)
            for token in doc
            if token.lemma_.lower() in words
        ]
        classifier.predict_proba(hasher.transform(windows))

    return timed(tag)
