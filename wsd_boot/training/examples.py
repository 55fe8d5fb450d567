"""Turn a word's occurrences into a matrix of features, with the labels that its seeds give."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot import progress
from wsd_boot.corpus.documents import Document
from wsd_boot.encoding.vectors import passage_key, passage_of, unit_length
from wsd_boot.errors import SeedError
from wsd_boot.learners.prediction import Floats, Labels, Matrix, binary_matrix
from wsd_boot.model.parameters import StaticVectors, TargetShapes, shapes_of
from wsd_boot.seeds.matching import SeedMatcher
from wsd_boot.seeds.patterns import CompiledTarget, finder_for
from wsd_boot.seeds.targets import split_marked_target
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import Contexts, FeatureTable, read_contexts
from wsd_boot.text.features import Feature, Template
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch

LabelledOccurrence = tuple[Occurrence, int]
"""An occurrence and the number of its sense."""


@dataclass(frozen=True)
class Examples:
    """One word's occurrences as a matrix of features, with the labels that its seeds give.

    Every array has a row for each of `occurrences`: first the corpus's, and then the examples that
    the user labelled.
    """

    compiled: CompiledTarget
    occurrences: list[Occurrence]
    from_corpus: int
    """How many of the rows are the corpus's."""
    copies: Labels
    """How many times the corpus has each row's context. It is 0 for a labelled example."""
    X: Matrix
    """A binary matrix of shape (rows, features)."""
    features: list[Feature]
    """The feature of each column of `X`."""
    shapes: TargetShapes
    """The letter case, form and part of speech of the target in each row."""
    hits: Matrix
    """Of shape (rows, seeds): how many tokens from the target a seed fires, or 0 if it does not."""
    labels: Labels
    """The sense that the seeds or the user give. It is -1 where no seed fires, or seeds conflict."""
    weights: Floats
    """How far to believe each label."""
    trusted: NDArray[np.bool_]
    """Marks the user's labels, which a learner may not overrule."""

    @property
    def word(self) -> str:
        """The target's name."""
        return self.compiled.target.word

    @property
    def senses(self) -> list[str]:
        """The names of the senses, in the order of their numbers."""
        return self.compiled.target.sense_names

    @cached_property
    def is_lemma(self) -> NDArray[np.bool_]:
        """A mask of the features that are a lemma near the target."""
        return np.array([feature.template is Template.NEARBY for feature in self.features], bool)

    def seeded(self) -> Labels:
        """Count the occurrences that a seed or the user gives to each sense, repeats included."""
        has_label = self.labels >= 0
        copies = np.maximum(self.copies, 1)
        return np.bincount(self.labels[has_label], copies[has_label], len(self.senses)).astype(int)

    def static_directions(self, rows: Labels, static_vectors: StaticVectors) -> Floats:
        """Sum the static vectors of each row's lemmas, and scale each sum to unit length.

        Returns:
            An array of shape (rows, dimensions). Lemmas that the table lacks add nothing.
        """
        lemmas = (f.first if f.template is Template.NEARBY else "" for f in self.features)
        entries = self.X[rows].tocoo()
        table_rows = static_vectors.rows(lemmas)[entries.col]
        is_known = table_rows >= 0
        bags, vectors = static_vectors.bags(entries.row[is_known], table_rows[is_known], len(rows))
        return unit_length(bags @ vectors)


def extract_examples(
    compiled: CompiledTarget,
    unlabelled: Sequence[Occurrence],
    labelled: Sequence[LabelledOccurrence],
    settings: Settings,
    copies: Sequence[int] | None = None,
) -> Examples:
    """Extract the features of a word's occurrences, and label those on which its seeds fire.

    Args:
        compiled: The target.
        unlabelled: Its occurrences in the corpus. One is dropped if a pipeline tags it with another
            part of speech than the target's `pos`.
        labelled: The user's labelled examples, which are never dropped.
        settings: The settings that say how to read a context.
        copies: How many times the corpus has each of `unlabelled`. None means once.
    """
    occurrences = [*unlabelled, *(occurrence for occurrence, _ in labelled)]
    extracted = _extract_features(compiled, occurrences, settings)
    is_kept = extracted.has_wanted_pos.copy()
    is_kept[len(unlabelled) :] = True
    X = extracted.X[is_kept]
    X.sort_indices()
    hits = extracted.hits[is_kept]
    labels, weights = _seed_labels(compiled, hits)
    from_corpus = len(labels) - len(labelled)
    labels[from_corpus:] = [sense for _, sense in labelled]
    all_copies = np.r_[copies or [1] * len(unlabelled), [0] * len(labelled)].astype(np.intp)
    return Examples(
        compiled=compiled,
        occurrences=list(compress(occurrences, is_kept)),
        from_corpus=from_corpus,
        copies=all_copies[is_kept],
        X=X,
        features=extracted.features,
        shapes=TargetShapes(*extracted.shapes[:, is_kept]),
        hits=hits,
        labels=labels,
        weights=weights,
        trusted=np.arange(len(labels)) >= from_corpus,
    )


class _Extracted(NamedTuple):
    """The features of all of a word's occurrences, before any is dropped. See `Examples`."""

    X: Matrix
    features: list[Feature]
    hits: Matrix
    shapes: Labels
    """The three fields of `TargetShapes`, stacked to shape (3, occurrences)."""
    has_wanted_pos: NDArray[np.bool_]
    """False where a pipeline gives another part of speech than the target's `pos`."""


def _extract_features(
    compiled: CompiledTarget, occurrences: Sequence[Occurrence], settings: Settings
) -> _Extracted:
    """Read the occurrences' contexts a slice at a time, and join the slices' features and hits."""
    seeds = SeedMatcher([compiled], settings.window)
    columns: dict[Feature, int] = {}
    has_wanted_pos: list[bool] = []
    # Each list starts with an empty block, so that it can be joined even with no occurrences.
    entry_blocks: list[Labels] = [np.zeros((2, 0), np.intp)]
    hit_blocks = [sparse.csr_array((0, len(compiled.patterns)), dtype=np.intp)]
    shape_blocks = [np.zeros((3, 0), np.intp)]
    with progress.task(f"Reading round {compiled.target.word!r}", len(occurrences)) as advance:
        for contexts in read_contexts(OccurrenceBatch.of(occurrences), settings):
            first_row = len(has_wanted_pos)
            all_rows = slice(0, len(contexts.forms))
            hits = seeds.distances(contexts, all_rows)
            table = contexts.feature_table([seeds.features(contexts, all_rows, hits)])
            entry_columns = _assign_columns(contexts, table, columns)
            entry_blocks.append(np.array([first_row + table.row, entry_columns]))
            hit_blocks.append(sparse.csr_array(hits))
            shape_blocks.append(np.array(shapes_of(contexts, all_rows, repeat(compiled))))
            has_wanted_pos += map(compiled.accepts, contexts.pos)
            advance(len(contexts.forms))
    entry_rows, entry_columns = np.hstack(entry_blocks)
    return _Extracted(
        X=binary_matrix(entry_rows, entry_columns, (len(occurrences), len(columns))),
        features=list(columns),
        hits=sparse.vstack(hit_blocks, format="csr"),
        shapes=np.hstack(shape_blocks),
        has_wanted_pos=np.array(has_wanted_pos, bool),
    )


def _assign_columns(contexts: Contexts, table: FeatureTable, columns: dict[Feature, int]) -> Labels:
    """Return the matrix column of each entry of a feature table, and add new features to `columns`.

    Columns are numbered in the order in which their features are met, so no hash affects them.
    """
    # Work on the distinct features only, since making a `Feature` for every entry would be slow.
    _, first_entries, feature_of_entry = np.unique(
        contexts.keys(table), return_index=True, return_inverse=True
    )
    in_order_met = contexts.features(table, np.sort(first_entries))
    numbers = np.array([columns.setdefault(feature, len(columns)) for feature in in_order_met])
    rank_of_feature = first_entries.argsort().argsort()
    return numbers[rank_of_feature][feature_of_entry]


def _seed_labels(compiled: CompiledTarget, hits: Matrix) -> tuple[Labels, Floats]:
    """Label each row on which the seeds of exactly one sense fire, and weigh that label.

    A hit weighs 1 / √distance. It is divided by its seed's number of hits, so that one common seed
    cannot outweigh the sense's others. Each sense's total is then scaled back to what it was.

    Returns:
        Each row's label and weight. A row with no label has -1 and 1.
    """
    sense_count = max(len(compiled.target.senses), 1)
    seed_sense_matrix = np.eye(sense_count)[[pattern.sense for pattern in compiled.patterns]]
    nearness = hits.astype(float)
    nearness.data **= -0.5
    hit_counts = np.maximum((hits > 0).sum(axis=0), 1)
    votes = nearness @ (seed_sense_matrix / hit_counts[:, None])
    votes *= (nearness @ seed_sense_matrix).sum(axis=0) / np.maximum(votes.sum(axis=0), 1e-9)
    has_one_sense = (votes > 0).sum(axis=1) == 1
    labels = np.where(has_one_sense, votes.argmax(axis=1), -1)
    return labels, np.where(has_one_sense, votes.max(axis=1), 1)


def written_examples(compiled: CompiledTarget, settings: Settings) -> Iterator[LabelledOccurrence]:
    """Yield each example sentence of the seed file as an occurrence, with its sense's number.

    Raises:
        SeedError: If an example has no asterisks round the target, and has it twice or not at all.
    """
    word = compiled.target.word
    for number, sense in enumerate(compiled.target.senses):
        for text in sense.examples:
            if parts := split_marked_target(text):
                left, marked, _ = parts
                start, end = len(left), len(left) + len(marked)
                yield Occurrence.at("", "".join(parts), start, end, word), number
                continue
            finder = finder_for({word: compiled}, settings.language)
            occurrences = finder.find([Document("", text)])
            if len(occurrences) != 1:
                raise SeedError(
                    f"the example {text!r} has the target {len(occurrences)} times. "
                    "Put asterisks round the one that is meant."
                )
            yield occurrences[0], number


def without_repeats(occurrences: Sequence[Occurrence]) -> dict[Occurrence, int]:
    """Map the first occurrence of each distinct context to the number that have that context.

    A repeated line, such as boilerplate, is no new evidence, so training sees it only once.
    """
    first_with_key: dict[str, Occurrence] = {}
    counts: Counter[Occurrence] = Counter()
    for occurrence in occurrences:
        first = first_with_key.setdefault(passage_key(passage_of(occurrence)), occurrence)
        counts[first] += 1
    return counts
