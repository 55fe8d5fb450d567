"""A word's occurrences as a matrix, with the labels that the seeds give."""

import difflib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from wsd_boot import progress
from wsd_boot.contexts import contexts
from wsd_boot.corpus.documents import Document
from wsd_boot.errors import SeedError
from wsd_boot.features import features
from wsd_boot.language import get_language
from wsd_boot.learners.prediction import Floats, Labels, Matrix
from wsd_boot.occurrences import Occurrence, occurrence
from wsd_boot.seeds.patterns import Compiled, finder_for
from wsd_boot.seeds.targets import unstar
from wsd_boot.settings import Settings

Labelled = tuple[Occurrence, int]


@dataclass(frozen=True)
class Examples:
    """Rows are the corpus's occurrences, and then the labelled examples."""

    compiled: Compiled
    occurrences: list[Occurrence]
    from_corpus: int
    X: Matrix
    names: list[str]
    hits: Matrix
    """Rows by seeds: how many tokens from the target each seed fires."""
    labels: Labels
    weights: Floats
    """How far to believe each label. A labelled example's is infinite."""
    made_up: tuple[int, ...] = ()
    """The senses that nothing labelled, whose examples were made from their descriptions."""

    @property
    def senses(self) -> list[str]:
        return [sense.name for sense in self.compiled.target.senses]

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
                yield occurrence("", "".join(parts), start, start + len(parts[1]), word), number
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
    columns: dict[str, int] = defaultdict(count().__next__)
    seed_column = {(p.text, p.sense): number for number, p in enumerate(compiled.patterns)}
    indices, ends, hits = array("i"), array("q", [0]), []
    kept: list[Occurrence] = []
    everything = [*found, *(item for item, _ in labelled)]
    read = contexts(everything, get_language(settings.language), settings.width, settings.pipeline)
    with progress.task(f"Reading round {compiled.target.word!r}", len(everything)) as advance:
        for number, (item, context) in enumerate(zip(everything, read, strict=True)):
            if number % 1000 == 999:
                advance(1000)
            if number >= len(found) or compiled.accepts(context):
                fired = compiled.fired(context, settings.window)
                hits += [(gap, len(kept), seed_column[p.text, p.sense]) for p, gap in fired]
                indices.extend(map(columns.__getitem__, features(item.word, context, fired)))
                ends.append(len(indices))
                kept.append(item)
    starts = np.array(ends, np.int32 if len(indices) < 2**31 else np.int64)
    X = sparse.csr_array(
        (np.ones(len(indices)), np.array(indices), starts), (len(kept), len(columns))
    )
    X.sort_indices()
    gaps, rows, seeds = np.array(hits, int).reshape(-1, 3).T
    hit_matrix = sparse.csr_array((gaps, (rows, seeds)), (len(kept), len(seed_column)))
    labels, weights = _seed_labels(compiled, hit_matrix)
    first = len(kept) - len(labelled)
    labels[first:], weights[first:] = [sense for _, sense in labelled], np.inf
    return Examples(compiled, kept, first, X, list(columns), hit_matrix, labels, weights)


def _seed_labels(compiled: Compiled, hits: Matrix) -> tuple[Labels, Floats]:
    """A near seed weighs more than a far one, and a sense's seeds have an equal say."""
    owner = np.eye(max(len(compiled.target.senses), 1))[[p.sense for p in compiled.patterns]]
    near = hits.astype(float)
    near.data **= -0.5
    voices = near @ (owner / np.maximum((hits > 0).sum(axis=0), 1)[:, None])
    voices *= (near @ owner).sum(axis=0) / np.maximum(voices.sum(axis=0), 1e-9)
    alone = (voices > 0).sum(axis=1) == 1
    return np.where(alone, voices.argmax(axis=1), -1), np.where(alone, voices.max(axis=1), 1)


def near_misses(examples: Examples, settings: Settings) -> dict[str, list[str]]:
    """For each seed that never fires, what the corpus has instead, in words."""
    if not (silent := examples.silent_seeds()):
        return {}
    split, seen = get_language(settings.language).split, Counter[str]()
    for found in examples.occurrences[:: len(examples.occurrences) // 5000 + 1]:
        seen.update(set(split(f"{found.left} {found.right}")))
    misses: dict[str, list[str]] = {}
    for seed in silent:
        words = [word for word in split(seed) if word not in examples.compiled.forms.forms]
        why = "but further away" if len(split(seed)) == 1 else "but not in that phrase"
        misses[seed] = [f"{word!r} ({seen[word]}, {why})" for word in words if word in seen]
        for word in (word for word in words if word not in seen):
            close = difflib.get_close_matches(word, seen, cutoff=0.75)
            misses[seed] += [f"{other!r} ({seen[other]})" for other in close]
    return misses
