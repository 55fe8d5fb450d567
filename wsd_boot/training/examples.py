"""A word's occurrences as a matrix, with the labels that the seeds give."""

import difflib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot import progress
from wsd_boot.corpus.documents import Document
from wsd_boot.errors import SeedError
from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Floats, Labels, Matrix
from wsd_boot.seeds.patterns import Compiled, finder_for
from wsd_boot.seeds.targets import unstar
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import contexts
from wsd_boot.text.features import Feature
from wsd_boot.text.language import get_language
from wsd_boot.text.occurrences import Occurrence

Labelled = tuple[Occurrence, int]


@dataclass(frozen=True)
class Examples:
    """Rows are the corpus's occurrences, and then the labelled examples."""

    compiled: Compiled
    occurrences: list[Occurrence]
    from_corpus: int
    X: Matrix
    features: list[Feature]
    hits: Matrix
    """Rows by seeds: how many tokens from the target each seed fires."""
    labels: Labels
    weights: Floats
    """How far to believe each seed's label."""
    trusted: NDArray[np.bool_]
    """Marks the labels that a learner may not overrule."""
    made_up: tuple[int, ...] = ()
    """The senses that nothing labelled, whose examples were made from their descriptions."""

    @property
    def senses(self) -> list[str]:
        return self.compiled.target.sense_names

    @property
    def word(self) -> str:
        return self.compiled.target.word

    def seeded(self) -> Labels:
        counts = np.bincount(self.labels[self.labels >= 0], minlength=len(self.senses))
        counts[list(self.made_up)] = 0
        return counts

    def silent_seeds(self) -> list[str]:
        fired = (self.hits > 0).sum(axis=0)
        return [p.text for p, n in zip(self.compiled.patterns, fired, strict=True) if not n]


def written_examples(compiled: Compiled, settings: Settings) -> Iterator[Labelled]:
    """The seed file's example sentences."""
    word = compiled.target.word
    for number, sense in enumerate(compiled.target.senses):
        for text in sense.examples:
            if parts := unstar(text):
                start = len(parts[0])
                yield Occurrence.at("", "".join(parts), start, start + len(parts[1]), word), number
                continue
            finder = finder_for({word: compiled}, settings.language)
            if len(found := finder.find([Document("", text)])) != 1:
                raise SeedError(
                    f"the example {text!r} has the target {len(found)} times. "
                    "Put asterisks round the one that is meant."
                )
            yield found[0], number


def prepare(
    compiled: Compiled,
    found: Sequence[Occurrence],
    labelled: Sequence[Labelled],
    settings: Settings,
) -> Examples:
    seed_column = {pattern: number for number, pattern in enumerate(compiled.patterns)}
    columns: dict[Feature, int] = {}
    kept: list[Occurrence] = []
    hits: list[tuple[int, int, int]] = []
    everything = [*found, *(occurrence for occurrence, _ in labelled)]

    def rows() -> Iterator[list[Feature]]:
        for number, context in enumerate(contexts(everything, settings)):
            if number >= len(found) or compiled.accepts(context):
                fired = compiled.fired(context, settings.window)
                hits.extend((gap, len(kept), seed_column[pattern]) for pattern, gap in fired)
                kept.append(everything[number])
                yield compiled.features(context, fired)

    with progress.task(f"Reading round {compiled.target.word!r}"):
        X = binary_matrix(rows(), columns, grow=True)
    gaps, hit_rows, seeds = np.array(hits, int).reshape(-1, 3).T
    hit_matrix = sparse.csr_array((gaps, (hit_rows, seeds)), (len(kept), len(seed_column)))
    labels, weights = _seed_labels(compiled, hit_matrix)
    first = len(kept) - len(labelled)
    labels[first:], trusted = [sense for _, sense in labelled], np.arange(len(kept)) >= first
    return Examples(compiled, kept, first, X, list(columns), hit_matrix, labels, weights, trusted)


def _seed_labels(compiled: Compiled, hits: Matrix) -> tuple[Labels, Floats]:
    """A near seed weighs more than a far one, and a sense's seeds have equal weight."""
    owner = np.eye(max(len(compiled.target.senses), 1))[[p.sense for p in compiled.patterns]]
    near = hits.astype(float)
    near.data **= -0.5
    votes = near @ (owner / np.maximum((hits > 0).sum(axis=0), 1)[:, None])
    votes *= (near @ owner).sum(axis=0) / np.maximum(votes.sum(axis=0), 1e-9)
    alone = (votes > 0).sum(axis=1) == 1
    return np.where(alone, votes.argmax(axis=1), -1), np.where(alone, votes.max(axis=1), 1)


def near_misses(examples: Examples, settings: Settings) -> dict[str, list[str]]:
    """For each seed that never fires, what the corpus has instead, in words."""
    if not (silent := examples.silent_seeds()):
        return {}
    split, seen = get_language(settings.language).split, Counter[str]()
    for occurrence in examples.occurrences[:: len(examples.occurrences) // 5000 + 1]:
        seen.update(set(split(f"{occurrence.left} {occurrence.right}")))
    misses: dict[str, list[str]] = {}
    for seed in silent:
        words = [word for word in split(seed) if word not in examples.compiled.forms.forms]
        why = "but further away" if len(split(seed)) == 1 else "but not in that phrase"
        misses[seed] = [f"{word!r} ({seen[word]}, {why})" for word in words if word in seen]
        for word in (word for word in words if word not in seen):
            close = difflib.get_close_matches(word, seen, cutoff=0.75)
            misses[seed] += [f"{other!r} ({seen[other]})" for other in close]
    return misses
