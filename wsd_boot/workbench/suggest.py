"""Propose seeds for a word from a corpus.

The word's occurrences are put into groups in one of three ways: by clustering (`from_clusters`), by
their WordNet senses (`from_wordnet`), or by a model of the user's own seeds (`from_seeds`). Each
group's most distinctive collocations then become its seeds.
"""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from wsd_boot.corpus.sources import read_documents
from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.errors import InputError, SeedError, checks_keywords, did_you_mean
from wsd_boot.gold.instances import Instance
from wsd_boot.learners.prediction import Labels
from wsd_boot.seeds.patterns import CompiledTarget, compile_targets
from wsd_boot.seeds.reader import SeedSource, read_seeds
from wsd_boot.seeds.targets import OTHER, POS_NAMES, Seeds, Sense, Target, mark_target, tidy
from wsd_boot.seeds.writer import target_toml
from wsd_boot.settings import Settings
from wsd_boot.tagging.tagger import Tagger
from wsd_boot.text.language import fold_case
from wsd_boot.training.collocations import distinctive_collocations
from wsd_boot.training.examples import Examples, extract_examples
from wsd_boot.training.sample import sampling_order
from wsd_boot.training.scan import collect_examples, find_occurrences
from wsd_boot.training.trainer import complete_settings, learner_for, train_word
from wsd_boot.wordnet.bundle import Bundle
from wsd_boot.wordnet.inventory import WordNetSense, get_inventory
from wsd_boot.wordnet.predictions import POS_LETTERS
from wsd_boot.wordnet.ranking import rank_senses
from wsd_boot.workbench.clusters import cluster, sample_points, typical_members

log = logging.getLogger(__name__)

MOST_SEEDS = 8
"""The most seeds that are proposed for a sense."""
TYPICAL_LINES = 3
"""The most lines that are shown for a sense."""
LEAST_CONFIDENCE = 0.8
"""More seeds for a user's senses come from the answers that have this confidence or more."""
LEAST_SHARE = 0.03
"""A WordNet sense with less of the corpus than this is left out."""
WORDNET_SAMPLE = 600
"""The WordNet tagger answers at most this many occurrences."""


@dataclass(frozen=True)
class Suggestion:
    """The senses and seeds that `suggest_seeds` proposes for a word.

    Attributes:
        target: The word, with its proposed senses and their seeds.
        occurrences: How many occurrences of the word the corpus has.
        shares: Each sense's estimated share of them, from 0 to 1.
        lines: A few typical lines of each sense, with asterisks round the word.

    Example:
        >>> target = Target("arms", (Sense("weapons", ("nuclear",)),))
        >>> suggestion = Suggestion(target, 200, [0.4], [["nuclear *arms*"]])
        >>> list(suggestion.seeds.targets)
        ['arms']
        >>> "# 40% of 200 occurrences" in suggestion.toml()
        True
    """

    target: Target
    occurrences: int
    shares: list[float]
    lines: list[list[str]]

    @property
    def seeds(self) -> Seeds:
        """The proposal as seeds that can be given to `train`."""
        return Seeds({self.target.word: self.target})

    def toml(self) -> str:
        """Return the proposal as the text of a seed file, with shares and lines as comments."""
        notes = [
            [f"{share:.0%} of {self.occurrences:,} occurrences", *lines]
            for share, lines in zip(self.shares, self.lines, strict=True)
        ]
        return target_toml(self.target, notes)


class _Grouping(NamedTuple):
    """A sample of a word's examples, divided into the groups that will become its senses."""

    rows: Labels
    """Which of the examples are in the sample."""
    groups: Labels
    """The group of each of those rows."""
    typical: list[Labels]
    """For each group, the places in `rows` of its most typical members."""
    is_sure: np.ndarray | bool = True
    """Marks the rows that seeds may be drawn from. True means all of them."""


@checks_keywords
def suggest_seeds(
    word: str, corpus: Any, *, senses: int | None = None, wordnet: bool = False,
    seeds: SeedSource | None = None, pos: str | None = None, case_sensitive: bool = False,
    language: str = "en", pipeline: str | None = None, window: int = 10, width: int = 24,
    encoder: str | None = None, revision: str | None = None, max_encoded: int = 2000,
) -> Suggestion:  # fmt: skip
    """Group a word's occurrences in a corpus by their sense, and propose seeds for each group.

    Args:
        word: The target.
        corpus: Anything that `train` reads.
        senses: How many groups to make, from 2 to 50. None lets the corpus decide.
        wordnet: Take the senses and their definitions from WordNet.
        seeds: Take the senses from this seed file or mapping, and propose more seeds for them. It
            cannot go with `senses` or `wordnet`, and it replaces `pos` and `case_sensitive`.
        pos: The word's part of speech: "noun", "verb", "adjective" or "adverb".
        case_sensitive: Match the word only in this letter case, as for the abbreviation MS.
        language: The code of the corpus's language.
        pipeline: A trained spaCy pipeline, for lemmas and parts of speech.
        window: How many tokens from the target a seed may fire.
        width: How many tokens on each side of the target give features.
        encoder: The encoder's name or folder. None takes the language's default.
        revision: The encoder's revision on the Hugging Face hub.
        max_encoded: The most occurrences to encode.

    Returns:
        A `Suggestion`, with `seeds` for `train`, each sense's `shares` and `lines`, and `toml()`.

    Raises:
        WsdError: If the options conflict, or the corpus has too little of the word to group.

    Example:
        >>> len(suggest_seeds("arms", "sample:prose", senses=2).shares)
        2
    """
    settings = Settings(
        language=language, pipeline=pipeline, window=window, width=width, encoder=encoder,
        revision=revision, max_encoded=max_encoded,
    )  # fmt: skip
    if senses is not None and not 2 <= senses <= 50:
        raise InputError(f"There cannot be {senses} senses. Give 2 to 50.")
    if seeds and (senses or wordnet):
        raise InputError("--seeds fixes the senses. Leave out --senses and --wordnet.")
    word = tidy(word)
    if not word or (pos and pos.lower() not in POS_NAMES):
        raise InputError("Give a word, and for its part of speech noun, verb, adjective or adverb.")
    settings = complete_settings(settings.replace(closed=not seeds))
    if seeds:
        return from_seeds(_seeded_examples(word, corpus, seeds, settings), settings)
    target = Target(word, (), pos=POS_NAMES.get((pos or "").lower()), case_sensitive=case_sensitive)
    examples = _unseeded_examples(target, corpus, settings)
    if wordnet:
        return from_wordnet(examples, senses, settings)
    return from_clusters(examples, senses, settings)


def _seeded_examples(word: str, corpus: Any, seeds: SeedSource, settings: Settings) -> Examples:
    """Return the examples of one word of a seed file, or raise a `SeedError` that says why not."""
    declared = read_seeds(seeds)
    if word not in declared.targets:
        missing = f"The seeds have no target {word!r}. {did_you_mean(word, declared.targets)}"
        raise SeedError("\n".join([*declared.problems, missing]))
    only_this_word = Seeds({word: declared.targets[word]})
    prepared, problems = collect_examples(read_documents(corpus), only_this_word, settings)
    if not prepared:
        raise SeedError("\n".join(problems))
    return prepared[0]


def _unseeded_examples(target: Target, corpus: Any, settings: Settings) -> Examples:
    """Return the examples of a target with no senses yet, or raise a `SeedError` if it never occurs."""
    word = target.word
    compiled = compile_targets([target], settings.language)
    occurrences = find_occurrences(read_documents(corpus), compiled, settings)[word]
    examples = extract_examples(compiled[word], occurrences, [], settings)
    if not examples.from_corpus:
        raise SeedError(f"{word!r} never occurs in the corpus. Check its spelling.")
    return examples


def from_clusters(examples: Examples, count: int | None, settings: Settings) -> Suggestion:
    """Cluster the occurrences into `count` groups, and propose each as a sense. None estimates it."""
    rows, points = sample_points(examples, settings)
    if len(rows) < 2 * (count or 2):
        raise SeedError(
            f"{examples.word!r} has only {len(rows)} different contexts, too few "
            "to group. Give more text, or use --wordnet."
        )
    groups = cluster(points, count)
    if not groups.any():
        raise SeedError(f"All the contexts of {examples.word!r} look alike. Give more text.")
    typical = [
        typical_members(points, groups == group, TYPICAL_LINES) for group in range(groups.max() + 1)
    ]
    return _suggestion(examples, _Grouping(rows, groups, typical), None, settings)


def from_wordnet(examples: Examples, count: int | None, settings: Settings) -> Suggestion:
    """Tag a sample with WordNet, and propose its commonest senses with their definitions.

    Args:
        count: The most senses to propose. None takes all that are not rare.
    """
    encoder = SMALL if settings.encoder == SMALL else None
    # This raises the usual errors if the language has no wordnet, or that lacks the word.
    bundle = Tagger(
        words=[examples.word], language=settings.language, encoder=encoder
    ).wordnet.bundle
    inventory = bundle.inventory
    answers = _wordnet_answers(examples, bundle)
    kept = _commonest_senses(examples.word, [sense for sense, _ in answers.values()], count)
    answers = {row: (sense, chance) for row, (sense, chance) in answers.items() if sense in kept}
    groups = np.array([kept.index(sense) for sense, _ in answers.values()])
    typical = _most_confident(groups, [chance for _, chance in answers.values()], len(kept))
    senses = [
        Sense(sense.key, definition=inventory.synset(sense.synset).definition) for sense in kept
    ]
    grouping = _Grouping(np.array(list(answers)), groups, typical)
    return _suggestion(examples, grouping, senses, settings)


def _wordnet_answers(examples: Examples, bundle: Bundle) -> dict[int, tuple[WordNetSense, float]]:
    """Tag a sample of the examples with WordNet, and return each answered row's sense and its chance."""
    target = examples.compiled.target
    pos = POS_LETTERS.get(target.pos or "")
    rows = sampling_order(examples.occurrences)[:WORDNET_SAMPLE].tolist()
    instances = []
    for row in rows:
        left, text, right = examples.occurrences[row].line(150)
        start, end = len(left), len(left) + len(text)
        instances.append(Instance("", target.word, left + text + right, start, end, pos=pos))
    rankings = rank_senses(instances, bundle)
    return {row: ranking[0] for row, ranking in zip(rows, rankings, strict=True) if ranking}


def _commonest_senses(
    word: str, answers: list[WordNetSense], count: int | None
) -> list[WordNetSense]:
    """Return the `count` commonest senses among the answers, or with None all that are not rare.

    Raises:
        SeedError: If that leaves fewer than two.
    """
    commonest = Counter(answers).most_common(count)
    fewest = 1 if count else max(2, LEAST_SHARE * len(answers))
    kept = [sense for sense, frequency in commonest if frequency >= fewest]
    if len(kept) >= 2:
        return kept
    definition = ""
    if commonest:
        only_sense, _ = commonest[0]
        definition = f", {get_inventory().synset(only_sense.synset).definition!r}"
    raise SeedError(
        f"The corpus uses only one WordNet sense of {word!r}{definition}. Try without --wordnet."
    )


def from_seeds(examples: Examples, settings: Settings) -> Suggestion:
    """Train on the user's seeds, and propose more from the occurrences that the model is sure of.

    A doubtful model gives none, since seeds that were drawn from it would only entrench its errors.
    """
    word, training, _ = train_word(examples, settings, learner_for(settings))
    is_from_corpus = training.sample_rows < examples.from_corpus
    groups = word.sample.senses[is_from_corpus].astype(np.intp)
    confidences = word.sample.confidences[is_from_corpus]
    is_sure = confidences >= LEAST_CONFIDENCE
    verdict = word.training.verdict
    if verdict and verdict.is_doubtful:
        log.warning(
            "No seeds are proposed for %r, which is doubtful. %s", examples.word, verdict.doubts
        )
        is_sure[:] = False
    typical = _most_confident(groups, confidences, len(examples.senses))
    grouping = _Grouping(training.sample_rows[is_from_corpus], groups, typical, is_sure)
    return _suggestion(examples, grouping, list(word.target.senses), settings)


def _most_confident(groups: Labels, confidences: Any, group_count: int) -> list[Labels]:
    """Return, for each group, the places of the few members that have the highest confidence."""
    surest_first = np.argsort(-np.asarray(confidences), kind="stable")
    return [
        surest_first[groups[surest_first] == group][:TYPICAL_LINES] for group in range(group_count)
    ]


def _suggestion(
    examples: Examples, grouping: _Grouping, senses: list[Sense] | None, settings: Settings
) -> Suggestion:
    """Turn groups of occurrences into senses, each with its seeds, its share and typical lines.

    Args:
        senses: Each group's sense, to which the new seeds are added. None makes new senses.
    """
    seeds = _new_seeds(examples, grouping, settings)
    lines = [
        [mark_target(*examples.occurrences[row].line(45)) for row in grouping.rows[places]]
        for places in grouping.typical
    ]
    if senses:
        proposed = [
            replace(sense, seeds=(*sense.seeds, *new_seeds))
            for sense, new_seeds in zip(senses, seeds, strict=True)
        ]
    else:
        proposed = [_new_sense(group, seeds[group], lines[group]) for group in range(len(seeds))]
    sizes = np.bincount(grouping.groups, minlength=len(proposed))
    shares = (sizes / len(grouping.groups)).tolist()
    if proposed[-1] == Sense(OTHER):  # With no seeds, `other` need not be written down.
        del proposed[-1], shares[-1], lines[-1]
    target = replace(examples.compiled.target, senses=tuple(proposed))
    return Suggestion(target, examples.from_corpus, shares, lines)


def _new_seeds(examples: Examples, grouping: _Grouping, settings: Settings) -> list[list[str]]:
    """Return each group's distinctive collocations, without those that are seeds already."""
    labels = np.full(len(examples.occurrences), -1)
    labels[grouping.rows] = np.where(grouping.is_sure, grouping.groups, -1)
    seeds: list[list[str]] = [[] for _ in grouping.typical]
    if labels.max() >= 0:
        existing = _seed_spellings(examples.compiled)
        collocations = distinctive_collocations(examples, labels, settings, MOST_SEEDS)
        for group, candidates in enumerate(collocations):
            seeds[group] = [seed for seed in candidates if fold_case(seed) not in existing]
    return seeds


def _seed_spellings(compiled: CompiledTarget) -> set[str]:
    """Return a target's seeds in lower case, with every inflection of those that are one word."""
    spellings = []
    for pattern in compiled.patterns:
        spellings.append(pattern.text)
        if len(pattern.tokens) == 1 and pattern.anchor is None:
            spellings += pattern.tokens[0]
    return set(map(fold_case, spellings))


def _new_sense(group: int, seeds: list[str], lines: list[str]) -> Sense:
    """Make a sense for a group, named after its best seed. With no seed it gets an example instead.

    >>> _new_sense(0, ["arms race", "nuclear"], []).name
    'arms-race'
    """
    if seeds:
        return Sense(seeds[0].replace(" ", "-"), seeds=tuple(seeds))
    return Sense(f"use-{group + 1}", examples=tuple(lines[:1]))
