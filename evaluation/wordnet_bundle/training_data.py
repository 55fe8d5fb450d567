"""Collect and encode the annotated text that the networks learn from.

It has three sources: SemCor, WordNet's example sentences, and WordNet's definitions. Wherever a
function takes `synsets`, they are NLTK's, in the order of the inventory's rows.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot.encoding.encoder import LAST_FOUR, Encoder, Passage
from wsd_boot.files.locations import cache_folder
from wsd_boot.gold.all_words import DetokenisedText, key_pos, semcor_keys
from wsd_boot.wordnet.analysis import STOP_WORDS
from wsd_boot.wordnet.inventory import POS_TAGS, Inventory, WordNetSense, form_of
from wsd_boot.wordnet.segments import SEGMENT_WORDS, Segment, find_phrases, segments

PASSAGES_PER_FILE = 2048
"""The vectors of this many passages are cached in one file."""
HELD_OUT_EVERY = 9
"""One SemCor document in this many is held out, to calibrate confidence."""
HYPERNYM_DEPTH = 3
"""A synset's hypernyms up to this many levels above it count as its close relatives."""
MOST_RELATIVES = 40
"""A synset with more relatives than this is too general for them to have much in common."""
RELATIONS = (
    "hypernyms", "hyponyms", "instance_hypernyms", "similar_tos", "verb_groups", "also_sees",
    "attributes", "entailments", "causes", "topic_domains", "part_holonyms", "part_meronyms",
    "member_holonyms",
)  # fmt: skip
"""The methods of an NLTK synset that give its relatives."""


class Annotation(NamedTuple):
    """The gold label of a segment's words from index `first` to `last`, both included."""

    first: int
    last: int
    kind: str
    """A part of speech, "name", or "none" for a word that has no sense."""
    sense: WordNetSense | None
    """The sense, if one was given and the inventory has it."""


@dataclass
class AnnotatedSegment:
    """A segment of training text, with the gold labels of some of its words."""

    segment: Segment
    annotations: list[Annotation]
    document: int
    """The number of its SemCor document. Each segment from WordNet has a number of its own."""
    is_complete: bool = False
    """Whether every word was annotated. In half of SemCor only the verbs were."""
    is_from_wordnet: bool = False
    """Whether it is one of WordNet's example sentences or definitions, and not from SemCor."""
    first_row: int = 0
    """The row of its first word in the matrix of all words' vectors. It is set on encoding."""

    @property
    def rows(self) -> slice:
        """Return the rows of its words in the matrix of all words' vectors."""
        return slice(self.first_row, self.first_row + len(self.segment.words))

    @property
    def is_held_out(self) -> bool:
        """Return whether it is from one of the SemCor documents that are kept for calibration."""
        return not self.is_from_wordnet and self.document % HELD_OUT_EVERY == 1

    def has_phrase(self, first: int, last: int, pos: str) -> bool | None:
        """Return whether SemCor's annotators took these words as one entry of this part of speech.

        A name counts as a noun. The result is None if such words were not annotated in this text.
        """
        if self.is_from_wordnet or not (self.is_complete or pos == "v"):
            return None
        kinds = ("n", "name") if pos == "n" else (pos,)
        return any(
            annotation.first == first and annotation.last == last and annotation.kind in kinds
            for annotation in self.annotations
        )


def set_first_rows(items: Iterable[AnnotatedSegment]) -> None:
    """Set each segment's `first_row`, for a matrix that has all their words' vectors in order."""
    row = 0
    for item in items:
        item.first_row = row
        row += len(item.segment.words)


def semcor_segments(
    documents: Iterable[DetokenisedText], inventory: Inventory
) -> Iterator[AnnotatedSegment]:
    """Cut SemCor's documents into segments, each with its annotations."""
    for number, document in enumerate(documents):
        # Users give single sentences as well as running text, so every fourth document is cut into
        # single sentences.
        size = 0 if number % 4 == 0 else SEGMENT_WORDS
        document_segments = list(segments(document.text, size))
        # SemCor writes cmd="tag" on a word that is still to be tagged.
        untagged = sum(token.element.get("cmd") == "tag" for token in document.tokens)
        is_complete = untagged < len(document.tokens) / 10
        by_segment = _semcor_annotations(document, document_segments, inventory)
        for segment, annotations in zip(document_segments, by_segment, strict=True):
            yield AnnotatedSegment(segment, annotations, number, is_complete=is_complete)


def _semcor_annotations(
    document: DetokenisedText, document_segments: list[Segment], inventory: Inventory
) -> list[list[Annotation]]:
    """Turn the labels on a SemCor document's tokens into a list of annotations for each segment."""
    annotations: list[list[Annotation]] = [[] for _ in document_segments]
    offsets = [segment.offset for segment in document_segments]
    for token in document.tokens:
        index = max(bisect_right(offsets, token.start) - 1, 0)
        segment = document_segments[index]
        words = segment.words_overlapping(token.start, token.end)
        if not words:
            continue
        keys = semcor_keys(token.element)
        if name_class := token.element.get("pn"):
            is_listed = _is_listed_name(segment.form(*words), name_class, inventory)
            annotations[index].append(Annotation(*words, "n" if is_listed else "name", None))
        elif keys:
            pos = key_pos(keys[0]) or "n"
            annotations[index].append(Annotation(*words, pos, inventory.of_key(keys[0])))
        elif _has_no_sense(token.element):
            annotations[index].append(Annotation(*words, "none", None))
    return annotations


def _is_listed_name(form: str, name_class: str, inventory: Inventory) -> bool:
    """Return whether WordNet lists a proper name in SemCor's class for it, such as "location".

    A person never counts, because a Mr Brown is seldom one of WordNet's Browns.
    """
    return name_class != "person" and any(
        sense.capitalised and inventory.synset(sense.synset).supersense == f"noun.{name_class}"
        for sense in inventory.entries(form)
    )


def _has_no_sense(element: Any) -> bool:
    """Return whether a SemCor token's XML element marks it as a word that should get no sense.

    The mark "notag" is not trusted on nouns and adjectives, where it also means that WordNet
    lacked the sense.
    """
    if element.get("cmd") == "ignore":
        return True
    return element.get("ot") == "notag" and element.get("pos", "")[:2] not in ("NN", "JJ")


def example_segments(synsets: list[Any], inventory: Inventory) -> Iterator[AnnotatedSegment]:
    """Yield WordNet's example sentences, each annotated at one word or phrase of its own synset."""
    number = 0
    for row, synset in enumerate(synsets):
        pos = synset.pos().replace("s", "a")  # A satellite counts as an adjective.
        for example in synset.examples():
            for segment in segments(example):
                matches = (
                    Annotation(first, last, pos, sense)
                    for first, last in _phrases_then_words(segment, inventory)
                    for sense in inventory.candidates(segment.form(first, last), pos)
                    if sense.synset == row
                )
                if annotation := next(matches, None):
                    number += 1
                    yield AnnotatedSegment(segment, [annotation], number, is_from_wordnet=True)


def definition_segments(
    synsets: list[Any], relatives: Any, inventory: Inventory
) -> Iterator[AnnotatedSegment]:
    """Yield WordNet's definitions, annotated wherever the synset's relatives reveal a word's sense.

    In the definition of "grand piano", "piano" must mean its hypernym. This gives occurrences of
    many senses that SemCor lacks. `relatives` is the result of `relatives_matrix`.
    """
    row_of = {synset: row for row, synset in enumerate(synsets)}
    neighbours = [
        set(rows.tolist()) for rows in np.split(relatives.indices, relatives.indptr[1:-1])
    ]
    number = 0
    for row, synset in enumerate(synsets):
        ancestors = synset.closure(
            lambda below: below.hypernyms() + below.instance_hypernyms(), HYPERNYM_DEPTH
        )
        close = neighbours[row] | {row_of[above] for above in ancestors if above in row_of}
        distant = {
            second
            for neighbour in neighbours[row]
            if len(neighbours[neighbour]) <= MOST_RELATIVES
            for second in neighbours[neighbour]
            if second != row
        }
        name = synset.lemma_names()[0].replace("_", " ")
        for segment in segments(f"{name}: {synset.definition()}"):
            annotations = list(_annotate_relatives(segment, len(name), close, distant, inventory))
            if any(
                sense and len(inventory.candidates(sense.form, kind)) > 1
                for _, _, kind, sense in annotations
            ):
                number += 1
                yield AnnotatedSegment(segment, annotations, number, is_from_wordnet=True)


def _annotate_relatives(
    segment: Segment, start: int, close: set[int], distant: set[int], inventory: Inventory
) -> Iterator[Annotation]:
    """Annotate each word or phrase of a definition that has exactly one sense in a related synset.

    Args:
        segment: A segment of the text "lemma: definition".
        start: The offset in that text at which the lemma ends. Earlier words are skipped.
        close: The rows of the defined synset's close relatives.
        distant: The rows of its relatives' relatives, used for a word with no sense in `close`.
        inventory: The inventory that the rows refer to.
    """
    annotated: set[int] = set()
    for first, last in _phrases_then_words(segment, inventory):
        form = segment.form(first, last)
        word_start, _ = segment.words[first]
        indices = range(first, last + 1)
        if segment.offset + word_start < start or not annotated.isdisjoint(indices):
            continue
        if form in STOP_WORDS or len(form) < 3:
            continue
        senses = [sense for pos in POS_TAGS for sense in inventory.candidates(form, pos)]
        related = [sense for sense in senses if sense.synset in close]
        if not related:
            related = [sense for sense in senses if sense.synset in distant]
        if len(related) == 1:
            annotated.update(indices)
            yield Annotation(first, last, related[0].pos, related[0])


def _phrases_then_words(segment: Segment, inventory: Inventory) -> list[tuple[int, int]]:
    """Return the first and last word index of each possible phrase, and then of each single word."""
    phrases = dict.fromkeys((first, last) for first, last, _ in find_phrases(segment, inventory))
    return [*phrases, *((word, word) for word in range(len(segment.words)))]


def relatives_matrix(synsets: list[Any]) -> Any:
    """Return a symmetric sparse matrix, (synsets, synsets), with 1 where two synsets are related.

    They are related by one of `RELATIONS`, or by a lemma that derives from or pertains to another.
    """
    row_of = {synset: row for row, synset in enumerate(synsets)}
    pairs = set()
    for row, synset in enumerate(synsets):
        related = [other for name in RELATIONS for other in getattr(synset, name)()]
        for lemma in synset.lemmas():
            related_lemmas = lemma.derivationally_related_forms() + lemma.pertainyms()
            related += [other.synset() for other in related_lemmas]
        for other in related:
            if other in row_of:
                pairs.update([(row, row_of[other]), (row_of[other], row)])
    rows, columns = np.array(sorted(pairs)).T
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, columns)), shape=(len(synsets), len(synsets)))


def ambiguous_senses(inventory: Inventory) -> list[WordNetSense]:
    """Return the senses that compete with another for some written form, and so need a vector.

    Inflected forms count too, because the look-up of "hoped" finds both "hope" and "hop".
    """
    senses = [inventory.sense(row) for row in range(len(inventory.keys))]
    forms = [(sense.form, sense.pos) for sense in senses]
    forms += [(sense.form.removesuffix("e") + "ed", "v") for sense in senses if sense.pos == "v"]
    forms += [(form, pos) for pos in POS_TAGS for form in inventory.irregular[pos]]
    groups = (inventory.candidates(form, pos) for form, pos in dict.fromkeys(forms))
    return sorted({sense for group in groups if len(group) > 1 for sense in group})


def gloss_passage(synset: Any, forms: Sequence[str] = ()) -> Passage:
    """Return an NLTK synset's gloss, "word, synonym: definition", as the encoder's input.

    The passage has a span for each lemma in `forms`, and a last span for the whole text.
    """
    names = [name.replace("_", " ") for name in synset.lemma_names()]
    text = f"{', '.join(names)}: {synset.definition()}"
    span_of = {}
    start = 0
    for name in names:
        span_of[form_of(name)] = (start, start + len(name))
        start += len(name) + len(", ")
    return Passage(text, [*(span_of[form] for form in forms), (0, len(text))])


def encode_cached(
    encoder: Encoder, passages: Sequence[Passage], layers: Sequence[int] = LAST_FOUR
) -> NDArray[np.float16]:
    """Return a vector for each span of the passages, reading it from the disk cache if it is there.

    Vectors are saved a chunk at a time, so a build that is stopped can carry on.
    """
    folder = cache_folder("wordnet-build")
    folder.mkdir(parents=True, exist_ok=True)
    vectors = []
    for first in range(0, len(passages), PASSAGES_PER_FILE):
        chunk = passages[first : first + PASSAGES_PER_FILE]
        key = repr((encoder.fingerprint, tuple(layers), chunk))
        path = folder / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"
        if not path.exists():
            # The file gets its name only when it is complete.
            unfinished = path.with_suffix(".new.npy")
            np.save(unfinished, encoder.encode(chunk, layers).astype(np.float16))
            unfinished.replace(path)
        vectors.append(np.load(path))
    return np.concatenate(vectors)
