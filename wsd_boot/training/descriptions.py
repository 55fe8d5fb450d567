"""First labels for a sense that has no working seed: from its definition, name or examples."""

import logging
import re
from collections import Counter

import numpy as np

from wsd_boot.encoding import sentences
from wsd_boot.errors import EncoderError
from wsd_boot.learners.prediction import Floats, Labels, best, softmax
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.seeds.targets import OTHER, Sense, Target
from wsd_boot.settings import Settings
from wsd_boot.text.features import Template
from wsd_boot.text.language import Language, fold, get_language
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.training.examples import Examples

log = logging.getLogger(__name__)

COMPARED = 600
"""At most this many of a word's occurrences are compared with the descriptions."""
FEW_HITS = 3
SURE = 0.8
RESCUED = 5
"""How many rows a sense takes if the vote gave it too few."""
MADE_UP_WEIGHT = 0.3
SIMILARITY_WEIGHT, OVERLAP_WEIGHT, SEED_WEIGHT, NEIGHBOUR_WEIGHT = 20, 2.5, 6, 4
"""Log odds for a sense: from the cosine with its description, shared words, a seed, and like rows."""
NEIGHBOUR_SHARPNESS = 6
UNRELATED = 0.3
"""The cosine of two contexts that have nothing to do with each other."""


def description(sense: Sense) -> str:
    examples = [example.replace("*", "") for example in sense.examples[:3]]
    name = " ".join(re.findall(r"[^\W\d_]{2,}", sense.name)) * (sense.name != OTHER)
    return sense.definition or " ".join(examples) or ", ".join(filter(None, [name, *sense.seeds]))


def made_up(compiled: Compiled, number: int) -> list[Occurrence]:
    """A context for a sense that the corpus may not have at all, so that it can still be given."""
    word = compiled.target.word
    text = f"{word}: {description(compiled.target.senses[number])}"
    return [Occurrence.at("", text, 0, len(word), word)]


def content_words(target: Target, language: Language) -> list[list[str]]:
    """For each sense, the lemmas of its description that no other sense's has."""
    lemmas = [
        dict.fromkeys(
            language.lemmas[token]
            for token in language.split(description(sense))
            if token.isalpha()
        )
        for sense in target.senses
    ]
    owners = Counter(lemma for some in lemmas for lemma in some)
    return [
        [w for w in some if len(w) > 2 and owners[w] == 1 and w != fold(target.word)]
        for some in lemmas
    ]


def resemblance(examples: Examples, rows: Labels, language: str) -> tuple[Floats, Floats]:
    """How likely each sense is for each row: going by the descriptions, and by similar rows too."""
    target, count = examples.compiled.target, len(examples.senses)
    senses = sentences.of_definitions(
        [(target.word, description(s)) for s in target.senses], language
    )
    uses = sentences.of_uses([examples.occurrences[row] for row in rows], language)
    overlap = np.zeros((len(examples.features), count))
    column = {f.first: n for n, f in enumerate(examples.features) if f.template is Template.NEARBY}
    for number, words in enumerate(content_words(target, get_language(language))):
        overlap[[column[word] for word in words if word in column], number] = (
            1 / (len(words) + 1) ** 0.5
        )
    scores = SIMILARITY_WEIGHT * uses @ senses.T + OVERLAP_WEIGHT * (examples.X[rows] @ overlap)
    labels = examples.labels[rows]
    scores[:, [not description(sense) for sense in target.senses]] = -np.inf
    scores[labels >= 0, labels[labels >= 0]] += SEED_WEIGHT
    # A word is used in a few ways, so each row is drawn towards the rows that are like it.
    near = np.exp(NEIGHBOUR_SHARPNESS * uses @ uses.T) * (1 - np.eye(len(uses)))
    near /= near.sum(axis=1, keepdims=True) + np.exp(NEIGHBOUR_SHARPNESS * UNRELATED)
    pi = softmax(scores)
    for _ in range(10):
        pi = (pi + softmax(scores + NEIGHBOUR_WEIGHT * near @ pi)) / 2
    return softmax(scores), pi


def hints(examples: Examples, sample: Labels, settings: Settings) -> tuple[Labels, Floats]:
    """The sample's labels and weights, with more for the senses that their seeds have failed."""
    labels, weights = examples.labels[sample], examples.weights[sample]
    weights[np.isin(labels, examples.made_up)] = MADE_UP_WEIGHT
    hits = np.bincount(
        labels[(labels >= 0) & (sample < examples.from_corpus)], minlength=len(examples.senses)
    )
    wanting = [
        number
        for number, sense in enumerate(examples.compiled.target.senses)
        if (sense.definition and hits[number] < FEW_HITS)
        or (
            not hits[number]
            and number != examples.compiled.target.other
            and (sense.seeds or sense.examples)
        )
    ]
    places = np.flatnonzero(sample < examples.from_corpus)[:COMPARED]
    if not (wanting and len(places)):
        return labels, weights
    try:
        alone, pi = resemblance(examples, sample[places], settings.language)
    except EncoderError as error:
        log.warning(
            "%r has only its descriptions' own words to go by. %s",
            examples.word,
            error,
        )
        return labels, weights
    senses, top = best(pi)
    chosen = (
        np.isin(senses, wanting) & (labels[places] < 0) & (top > min(SURE, np.quantile(top, 0.3)))
    )
    labels[places[chosen]], weights[places[chosen]] = senses[chosen], top[chosen]
    # Similar rows outvote a rare sense. So one that got too few takes those that suit it best.
    for sense in set(wanting) - {examples.compiled.target.other}:
        if (labels[places] == sense).sum() < FEW_HITS:
            rows = np.flatnonzero((best(alone)[0] == sense) & (labels[places] < 0))
            rows = rows[np.argsort(-alone[rows, sense], kind="stable")[:RESCUED]]
            labels[places[rows]], weights[places[rows]] = sense, alone[rows, sense]
    return labels, weights
