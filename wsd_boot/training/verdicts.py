"""Say how training went for a word: what to expect, what contradicts the rest, and what to do next."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import embed_definitions, embed_occurrences, sentence_encoder_name
from wsd_boot.learners.prediction import Labels
from wsd_boot.model.words import Verdict, WordModel
from wsd_boot.seeds.targets import mark_target
from wsd_boot.settings import Settings
from wsd_boot.training.collocations import distinctive_collocations
from wsd_boot.training.examples import Examples
from wsd_boot.training.sample import EncodedSample
from wsd_boot.wordnet.inventory import get_inventory

log = logging.getLogger(__name__)

RELIABLE = 0.8
"""A word whose expected accuracy is below this is doubtful."""
FEWEST_TO_JUDGE = 3
"""A seed or a definition is judged, and a seed for `other` proposed, on no fewer occurrences."""
MUCH_OTHER = 0.2
"""When more of a corpus than this goes to `other`, the user is told to look at it."""
MINOR_SYNSET = 0.1
"""A synset with less than this share of a sense's occurrences is not named."""
SYNSETS_SHOWN = 3
"""The most synsets that are named for a sense."""
LINES_SHOWN = 3
"""The most lines that are shown of what went to `other`."""
SEEDS_SHOWN = 4
"""The most seeds that are proposed for what went to `other`."""


class _Contradiction(NamedTuple):
    """A seed or a definition that points to another sense than the one it was given for."""

    sense: int
    """The number of the sense that it was given for."""
    subject: str
    """What it is, such as "the seed 'oil' of 'food'"."""
    complaint: str
    """The rest of the sentence, such as "fires mostly on uses of 'fuel' (9 of 10)"."""

    @property
    def sentence(self) -> str:
        """The subject and the complaint as one sentence for the user."""
        return f"{self.subject[0].upper()}{self.subject[1:]} {self.complaint}."


def with_verdict(word: WordModel, sample: EncodedSample) -> WordModel:
    """Judge a trained word by its own answers for the sample, and return it with that verdict.

    The scorer's confidences are calibrated, so their mean is the accuracy to expect. The user's
    labelled examples are left out of that mean, unless there is nothing else.
    """
    confidences, is_unlabelled = word.sample.confidences, ~sample.is_trusted
    if is_unlabelled.any():
        confidences = confidences[is_unlabelled]
    expected_accuracy = float(confidences.mean())
    contradictions = [*_contradicting_seeds(word, sample), *_contradicting_definitions(sample)]
    senses = range(len(word.senses))
    verdict = Verdict(
        expected_accuracy=round(expected_accuracy, 3),
        advice=_advice(word, contradictions, expected_accuracy),
        is_doubtful=bool(contradictions) or expected_accuracy < RELIABLE,
        wordnet=tuple(_linked_synsets(word, sample, sense) for sense in senses),
        contradictions=tuple(
            tuple(c.sentence for c in contradictions if c.sense == sense) for sense in senses
        ),
    )
    return replace(word, training=replace(word.training, verdict=verdict))


def _advice(word: WordModel, contradictions: list[_Contradiction], expected_accuracy: float) -> str:
    """Return the one thing that the user should do next for this word."""
    if contradictions:
        return f"Change or remove {contradictions[0].subject}."
    if expected_accuracy < RELIABLE:
        return "Label about twenty occurrences with `wsd-boot seeds review`."
    if (word.sample.senses == word.target.other).mean() > MUCH_OTHER:
        return "Read some answers of 'other', and add a sense or a seed if you want those uses."
    return "Tag your text, and read a few answers."


def _linked_synsets(word: WordModel, sample: EncodedSample, sense: int) -> tuple[str, ...]:
    """Describe the WordNet synsets that belong to a sense more likely than not, the commonest first."""
    if not (word.link and sample.wordnet) or sense == word.target.other:
        return ()
    chances = word.link.chances[:, sense]
    shares = word.link.shares * chances
    is_shown = (chances > 0.5) & (shares >= MINOR_SYNSET * shares.sum())
    synsets = (get_inventory().synset(candidate.synset) for candidate in sample.wordnet.candidates)
    names = [f"{synset.name}: {synset.definition}" for synset in synsets]
    names.append("a name that WordNet lacks")  # The link's last row.
    commonest_first = np.argsort(-shares, kind="stable")
    return tuple(names[row] for row in commonest_first if is_shown[row])[:SYNSETS_SHOWN]


def _contradicting_seeds(word: WordModel, sample: EncodedSample) -> Iterator[_Contradiction]:
    """Find each seed that fires on another listed sense more than twice as often as on its own."""
    fires = sample.examples.hits[sample.rows].toarray() > 0
    for seed, is_hit in zip(word.compiled.patterns, fires.T, strict=True):
        counts = np.bincount(word.sample.senses[is_hit], minlength=len(word.senses))
        rival = int(counts.argmax())
        is_outvoted = counts[rival] >= FEWEST_TO_JUDGE and counts[rival] > 2 * counts[seed.sense]
        if is_outvoted and rival != word.target.other:
            yield _Contradiction(
                seed.sense,
                f"the seed {seed.text!r} of {word.senses[seed.sense]!r}",
                f"fires mostly on uses of {word.senses[rival]!r} ({counts[rival]} of {is_hit.sum()})",
            )


def _contradicting_definitions(sample: EncodedSample) -> Iterator[_Contradiction]:
    """Find each definition that seems to describe the occurrences which another sense's seeds label.

    It must suit those better than its own sense's, and better than that other sense's definition does.
    """
    senses, is_seeded = sample.target.senses, sample.seed_weights > 0
    is_judged = (is_seeded.sum(axis=0) >= FEWEST_TO_JUDGE) & [bool(s.definition) for s in senses]
    if is_judged.sum() < 2 or not sample.sentence_measures:
        return
    # Use the sentence encoder that the sample was measured with, whose vectors are in the cache.
    used_large = "definition" in sample.sentence_measures
    encoder = sentence_encoder_name(sample.settings, by_definitions=used_large)
    texts = [sense.definition or "" for sense in senses]
    definitions = embed_definitions(sample.target.word, texts, encoder)
    cosines = embed_occurrences(sample.occurrences, encoder) @ definitions.T
    # suits[a, b] is the mean centred cosine of sense a's seeded occurrences with b's definition.
    shares = is_seeded / np.maximum(is_seeded.sum(axis=0), 1)
    suits = shares.T @ (cosines - cosines.mean(axis=0))
    suits[~is_judged] = -np.inf
    for sense, rival in enumerate(suits.argmax(axis=0).tolist()):
        if is_judged[sense] and rival != sense and suits[rival, sense] > suits[rival, rival]:
            yield _Contradiction(
                sense,
                f"the definition of {senses[sense].name!r}",
                f"suits the seeds of {senses[rival].name!r}",
            )


def empty_sense_problems(word: WordModel) -> list[str]:
    """Return a problem for each listed sense that the learner `guided` gave to none of the sample."""
    if not word.scorer:
        return []
    return [
        f"Target {word.target.word!r}: the sense {name!r} got none of the "
        f"{word.training.occurrences:,} occurrences. If the corpus has it, add a seed or an example."
        for number, name in enumerate(word.senses)
        if number != word.target.other and number not in word.sample.senses
    ]


def report_other(examples: Examples, senses: Labels, settings: Settings) -> None:
    """Log how much of the corpus went to `other`, with typical lines and seeds that would fire there.

    Args:
        senses: The final sense of each of the examples.
    """
    is_other = senses == examples.compiled.target.other
    count, total = examples.copies[is_other].sum(), examples.copies.sum()
    if not count:
        return
    # Group 1 is `other` and group 0 the listed senses. The user's labelled examples are in neither.
    groups = np.where(examples.copies > 0, is_other, -1)
    _, seeds = distinctive_collocations(examples, groups, settings, SEEDS_SHOWN)
    lines = [
        f"Target {examples.word!r}: {count:,} of {total:,} occurrences ({count / total:.0%}) "
        "went to 'other', such as"
    ]
    for row in _typical_rows(examples, is_other):
        lines.append(f"    {mark_target(*examples.occurrences[row].line(45))}")
    if seeds and count >= FEWEST_TO_JUDGE:
        lines.append(f"  To give these a sense, try the seeds {', '.join(map(repr, seeds))}.")
    level = logging.WARNING if count > MUCH_OTHER * total else logging.INFO
    log.log(level, "%s", "\n".join(lines))


def _typical_rows(examples: Examples, is_member: np.ndarray) -> Labels:
    """Choose a few of a group's rows from the corpus to show, spread over its more typical half.

    A row is typical if it has the features that the group has more often than the other rows do.
    """
    rows = np.flatnonzero(is_member & (examples.copies > 0))
    row_weights = is_member / is_member.sum() - ~is_member / max((~is_member).sum(), 1)
    feature_contrast = examples.X.T @ row_weights
    most_typical_first = np.argsort(-(examples.X[rows] @ feature_contrast), kind="stable")
    typical = rows[most_typical_first[: len(rows) // 2 + LINES_SHOWN]]
    stride = max(len(typical) // LINES_SHOWN, 1)
    return typical[::stride][:LINES_SHOWN]
