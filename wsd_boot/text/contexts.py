"""Read the contexts of a batch of occurrences, and extract their features as arrays.

Training and tagging both use this extractor, so they see the same features. `read_contexts` gives
the tokens round each occurrence, and `Contexts.feature_table` turns those into a `FeatureTable`. A trained
spaCy pipeline, if the settings name one, adds parts of speech and dependency neighbours.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.settings import Settings
from wsd_boot.text.features import (
    NUMBER,
    TEMPLATES,
    Feature,
    Template,
    combined_keys,
    string_hashes,
)
from wsd_boot.text.language import (
    Language,
    fold_case,
    get_language,
    get_pipeline,
    normalise_unicode,
    strip_typography,
)
from wsd_boot.text.occurrences import Ints, Occurrence, OccurrenceBatch, slices_of
from wsd_boot.text.tokens import NearbyText, StringIds, tokens_from_docs, tokens_from_text

Ids = NDArray[np.int32]
"""An array of ids from a `StringIds` vocabulary, in which 0 is the empty string."""

READ_AT_ONCE = 80_000
"""The most occurrences in one `Contexts`. It limits the memory that the arrays take."""
PARSED_AT_ONCE = 1024
"""The same limit when a spaCy pipeline must parse the occurrences, since Docs are much larger."""
PARSED_CHARACTERS = 200
"""How many characters on each side of a target a spaCy pipeline is given to parse."""
CASE_CHARACTERS = 80
"""How many characters on each side of a target are checked to see if the text has both cases."""
SENTENCE_OPENERS = " \t\r\n\"'“‘«¿¡([*-"
"""White space, quotes, brackets and bullets, which may come before a sentence's first word."""
COLLOCATION_TEMPLATES = (
    Template.LEFT,
    Template.RIGHT,
    Template.LEFT_PAIR,
    Template.BOTH,
    Template.RIGHT_PAIR,
)
"""The templates made of the tokens next to the target, in the order in which they are extracted."""
_IS_COLLOCATION = np.isin(TEMPLATES, COLLOCATION_TEMPLATES)
"""Whether each of `TEMPLATES` is a collocation."""
PIPELINE_LOCK = threading.Lock()
"""Lets one thread parse at a time, since all threads share the pipeline and its memory zone."""


class Case(IntEnum):
    """The letter case of an occurrence, as evidence of its sense ("Bush" or "bush").

    It is UNKNOWN where the writer had no choice: for a capital at the start of a sentence, and in
    text that is all in one case.
    """

    UNKNOWN = 0
    LOWER = 1
    CAPITAL = 2


class FeatureTable(NamedTuple):
    """A sparse table with one entry for each feature of each occurrence, sorted by occurrence.

    Each array has shape (entries,). The string ids are those of `Contexts.ids`.

    Attributes:
        row: The index of the occurrence that has the feature.
        template: The index of the feature's template in `TEMPLATES`.
        first: The string id of the feature's first value.
        second: The string id of its second value, or 0 if it has none.
        written: Where `first` is a nearby lemma, the id of the token as the text has it ("workers"
            for "worker"). Otherwise it equals `first`.
    """

    row: Ints
    template: NDArray[np.int8]
    first: Ids
    second: Ids
    written: Ids

    def merged_with(self, other: "FeatureTable") -> "FeatureTable":
        """Return the entries of both tables, sorted by row. Within a row, `other`'s come last."""
        order = np.concatenate([self.row, other.row]).argsort(kind="stable")
        column_pairs: Any = zip(self, other, strict=True)
        return FeatureTable(*(np.concatenate(pair).take(order) for pair in column_pairs))


@dataclass(frozen=True)
class Contexts:
    """The tokens round each occurrence of a batch, as arrays with a row for each occurrence.

    Attributes:
        batch: The occurrences.
        near: The raw text round them.
        ids: The vocabulary that the arrays' string ids refer to. Tokens and lemmas are in lower case.
        language: The language of the text.
        left: The ids of the tokens before each occurrence, nearest first, shape
            (occurrences, reach). It is 0 past the edge of the context.
        right: The same for the tokens after each occurrence.
        lemmas: The ids of the lemmas of both sides, in the order of the text, shape
            (occurrences, 2 * reach). It is 0 for punctuation and for stop words.
        forms: How each occurrence is written, in lower case.
        pos: Each occurrence's universal part-of-speech tag, or "" without a spaCy pipeline.
        syntax: Each occurrence's features from the pipeline. Without one, the list is empty.
    """

    batch: OccurrenceBatch
    near: NearbyText
    ids: StringIds
    language: Language
    left: Ids
    right: Ids
    lemmas: Ids
    forms: list[str]
    pos: list[str]
    syntax: list[list[Feature]]

    def take(self, rows: Ints) -> "Contexts":
        """Return the contexts of the occurrences at these indices, with the same vocabulary."""
        indices = rows.tolist()
        return Contexts(
            batch=self.batch.take(rows),
            near=self.near.take(rows),
            ids=self.ids,
            language=self.language,
            left=self.left.take(rows, axis=0),
            right=self.right.take(rows, axis=0),
            lemmas=self.lemmas.take(rows, axis=0),
            forms=[self.forms[row] for row in indices],
            pos=[self.pos[row] for row in indices],
            syntax=[self.syntax[row] for row in indices] if self.syntax else [],
        )

    @cached_property
    def ids_by_base(self) -> dict[str, list[int]]:
        """Map each base (a word without its affixes) to the ids of the tokens that may have it.

        This lets a seed match a token with clitics or case endings, as in Arabic or Basque.
        """
        ids_by_base: dict[str, list[int]] = {}
        for token, token_id in self.ids.items():
            for base in self.language.bases[token]:
                ids_by_base.setdefault(base, []).append(token_id)
        return ids_by_base

    @cached_property
    def token_counts(self) -> Ints:
        """Return the number of tokens in each context, shape (occurrences,)."""
        return np.count_nonzero(self.left, axis=1) + np.count_nonzero(self.right, axis=1)

    @cached_property
    def cases(self) -> Ints:
        """Return the `Case` of each occurrence, shape (occurrences,)."""
        near, text = self.near, self.near.text
        line_starts = np.maximum(near.low + 1, near.start - CASE_CHARACTERS)
        line_ends = np.minimum(near.high - 1, near.end + CASE_CHARACTERS)
        lines = slices_of(text, line_starts, line_ends)
        cases = np.where(np.fromiter(map(str.islower, lines), bool), Case.UNKNOWN, Case.LOWER)
        is_lower = np.fromiter(map(str.islower, slices_of(text, near.start, near.end)), bool)
        for row in np.flatnonzero(~is_lower).tolist():
            line_start, start = line_starts[row], near.start[row]
            before = text[line_start:start].rstrip(SENTENCE_OPENERS)
            starts_sentence = not before or before[-1] in ".!?:"
            is_capital = text[start].isupper() and not starts_sentence
            is_capital = is_capital and not text[line_start : line_ends[row]].isupper()
            cases[row] = Case.CAPITAL if is_capital else Case.UNKNOWN
        return cases

    def feature_table(self, seed_tables: Sequence[FeatureTable]) -> FeatureTable:
        """Return the table of all the features of these contexts.

        Each occurrence has, in this order: its nearby lemmas, its collocations, its form, the
        features from a spaCy pipeline, and those of the seeds that fired on it.

        Args:
            seed_tables: The features of the seeds that fired, from `SeedMatcher.features`. The
                tables are in the order of the rows.
        """
        table = self._token_features()
        if any(self.syntax):  # A pipeline with no tagger or parser gives no features.
            table = table.merged_with(self._syntax_features())
        seed_features = FeatureTable(*map(np.concatenate, zip(*seed_tables, strict=True)))
        return table.merged_with(seed_features)

    def _token_features(self) -> FeatureTable:
        """Return the table of each occurrence's nearby lemmas, collocations and form.

        These are first laid out as dense arrays, with a row for each occurrence and a column for
        each possible feature. The table then takes the entries that are present.

        A lemma counts once in a context, however often it comes. The target's uninflected form is
        not a feature: nearly every occurrence has it, so as a rule it would give them all one sense.
        """
        # In the text, the order is: left_2 left_1 TARGET right_1 right_2.
        left_1, left_2 = self.left[:, :2].T
        right_1, right_2 = self.right[:, :2].T
        form_ids = self.ids.ids(self.forms)
        is_inflected = form_ids != self.ids.ids(map(str.lower, self.batch.words))

        # The columns are the lemmas, then LEFT, RIGHT, LEFT_PAIR, BOTH, RIGHT_PAIR and FORM.
        lemma_count = self.lemmas.shape[1]
        templates = [Template.NEARBY] * lemma_count + [*COLLOCATION_TEMPLATES, Template.FORM]
        first = np.column_stack([self.lemmas, left_1, right_1, left_2, left_1, right_1, form_ids])
        second = np.zeros_like(first)
        pair_columns = slice(templates.index(Template.LEFT_PAIR), templates.index(Template.FORM))
        second[:, pair_columns] = np.column_stack([left_1, right_1, right_2])
        written = np.column_stack([self.left[:, ::-1], self.right, first[:, lemma_count:]])
        has_collocation = np.ones((len(form_ids), len(COLLOCATION_TEMPLATES)), bool)
        is_present = np.column_stack([_is_first_in_row(self.lemmas), has_collocation, is_inflected])

        entries = np.flatnonzero(is_present)
        template_of_column = np.array(list(map(TEMPLATES.index, templates)), np.int8)
        return FeatureTable(
            row=np.arange(len(first)).repeat(np.count_nonzero(is_present, axis=1)),
            template=np.tile(template_of_column, len(first)).take(entries),
            first=first.take(entries),
            second=second.take(entries),
            written=written.take(entries),
        )

    def _syntax_features(self) -> FeatureTable:
        """Return the spaCy pipeline's features, which `syntax` holds as lists, as a table."""
        entries = (
            (row, feature) for row, features in enumerate(self.syntax) for feature in features
        )
        rows, features = zip(*entries, strict=True)
        return self.table_of(np.array(rows), features, np.arange(len(rows)))

    def table_of(self, rows: Ints, features: Sequence[Feature], chosen: Ints) -> FeatureTable:
        """Build a table whose entry n gives the occurrence `rows[n]` the feature `features[chosen[n]]`."""
        templates = np.array([TEMPLATES.index(feature.template) for feature in features], np.int8)
        first = self.ids.ids(feature.first for feature in features)[chosen]
        second = self.ids.ids(feature.second for feature in features)[chosen]
        return FeatureTable(rows, templates[chosen], first, second, written=first)

    def keys(self, table: FeatureTable) -> NDArray[np.int64]:
        """Return an integer key for each entry of the table, with which to look up its feature.

        The keys equal those of `feature_keys`, but no `Feature` objects need to be built.
        """
        hash_of_id = string_hashes(self.ids)
        return combined_keys(
            table.template, hash_of_id.take(table.first), hash_of_id.take(table.second)
        )

    def features(self, table: FeatureTable, entries: Ints) -> list[Feature]:
        """Return the table's entries at these indices as `Feature` objects."""
        strings = list(self.ids)
        templates = map(TEMPLATES.__getitem__, table.template[entries].tolist())
        firsts = map(strings.__getitem__, table.first[entries].tolist())
        seconds = map(strings.__getitem__, table.second[entries].tolist())
        return list(map(Feature, templates, firsts, seconds))

    def describe(self, table: FeatureTable, entries: Ints) -> list[str]:
        """Return the table's entries at these indices as evidence, such as "'workers' nearby".

        A nearby word is quoted as the text has it, and not as its lemma. Many entries have the same
        description, so each distinct one is formatted only once.
        """
        number_id = self.ids[NUMBER]
        strings = list(self.ids)
        templates = table.template[entries].astype(np.intp)
        firsts = np.where(table.first[entries] == number_id, number_id, table.written[entries])
        seconds = table.second[entries]
        # Only a collocation quotes the target. The other entries get the form 0, so more are equal.
        forms = self.ids.ids(self.forms)[table.row[entries]] * _IS_COLLOCATION[templates]

        keys = combined_keys(
            templates * len(strings) + forms, firsts.astype(np.int64), seconds.astype(np.int64)
        )
        _, distinct, inverse = np.unique(keys, return_index=True, return_inverse=True)
        columns = (column[distinct].tolist() for column in (templates, firsts, seconds, forms))
        descriptions = [
            Feature(TEMPLATES[template], strings[first], strings[second]).describe(strings[form])
            for template, first, second, form in zip(*columns, strict=True)
        ]
        return list(map(descriptions.__getitem__, inverse.tolist()))


def read_contexts(
    batch: OccurrenceBatch, settings: Settings, docs: Sequence[Any] = ()
) -> Iterator[Contexts]:
    """Yield the contexts of a batch's occurrences, in slices of a limited size.

    Args:
        batch: The occurrences, sorted by text and then by offset.
        settings: Gives the language, the number of tokens to keep, and any spaCy pipeline.
        docs: A spaCy Doc for each of `batch.texts`, if the caller has them. Their tokens are used,
            unless the settings name a pipeline and the Docs have no part-of-speech tags.
    """
    must_parse = bool(settings.pipeline) and not (docs and docs[0].has_annotation("POS"))
    size = PARSED_AT_ONCE if must_parse else READ_AT_ONCE
    for first in range(0, len(batch.words), size):
        part = batch.take(np.arange(first, min(first + size, len(batch.words))))
        if settings.pipeline and must_parse:
            with _parse_lines(part, settings.pipeline) as (lines, line_docs):
                contexts = _build_contexts(lines, settings, line_docs)
            # The caller needs the offsets in its own texts, and not those in the parsed lines.
            yield replace(contexts, batch=part)
        else:
            yield _build_contexts(part, settings, docs)


def _build_contexts(batch: OccurrenceBatch, settings: Settings, docs: Sequence[Any]) -> Contexts:
    """Return the contexts of a whole batch, from its spaCy Docs or, with none, from its raw text."""
    language = get_language(settings.language)
    strings = StringIds()
    near = NearbyText.of(batch)
    reach = max(settings.reach, 2)  # The collocations take two tokens from each side.
    if docs:
        tokens, lemmas, left, right = tokens_from_docs(
            docs, batch, near, reach, language, strings, use_doc_lemmas=bool(settings.pipeline)
        )
    else:
        tokens, lemmas, left, right = tokens_from_text(near, reach, language, strings)

    tags = [""] * len(batch.words)
    syntax = []
    if settings.pipeline:
        for row, (number, start, end, _) in enumerate(batch.places()):
            tags[row], features = _tag_and_syntax(docs[number], start, end, language)
            syntax.append(features)

    written = batch.written()
    form_of = {text: _normalised_form(text) for text in set(written)}
    return Contexts(
        batch=batch,
        near=near,
        ids=strings,
        language=language,
        left=tokens.take(left),
        right=tokens.take(right),
        lemmas=lemmas.take(np.hstack([left[:, ::-1], right])),
        forms=list(map(form_of.__getitem__, written)),
        pos=tags,
        syntax=syntax,
    )


def _normalised_form(text: str) -> str:
    """Return the text of an occurrence in lower case, with plain characters and single spaces."""
    return " ".join(fold_case(strip_typography(normalise_unicode(text))).split())


def _is_first_in_row(lemmas: Ids) -> NDArray[np.bool_]:
    """Mark the first appearance of each id in each row. The id 0, for no lemma, is never marked.

    Example:
        >>> _is_first_in_row(np.array([[7, 0, 3, 7]], np.int32)).tolist()
        [[True, False, True, False]]
    """
    width = lemmas.shape[1]
    bits = width.bit_length()
    # Pack each id with its column into one integer, so that one sort orders by id, then by column.
    packed = np.sort(lemmas << bits | np.arange(width, dtype=np.int32))
    sorted_ids = packed >> bits
    is_repeat = (sorted_ids[:, 1:] == sorted_ids[:, :-1]) & (sorted_ids[:, 1:] > 0)
    rows, places = np.divmod(np.flatnonzero(is_repeat), width - 1)
    is_first = lemmas > 0
    is_first[rows, packed[rows, places + 1] % 2**bits] = False
    return is_first


@contextmanager
def _parse_lines(
    batch: OccurrenceBatch, pipeline: str
) -> Iterator[tuple[OccurrenceBatch, list[Any]]]:
    """Parse a short line of text round each occurrence with a spaCy pipeline.

    Yields:
        A batch of the same occurrences in which each has its line as its text, and the Doc of each
        line. The Docs are valid only inside the `with` block, after which spaCy frees their strings.
    """
    nlp = get_pipeline(pipeline)
    shortened = [
        Occurrence("", 0, 0, occurrence.word, *occurrence.line(PARSED_CHARACTERS))
        for occurrence in batch.occurrences()
    ]
    lines = OccurrenceBatch.of(shortened)
    with PIPELINE_LOCK, nlp.memory_zone():
        yield lines, list(nlp.pipe(lines.texts, batch_size=256))


def pipeline_lemmas(words: Iterable[str], pipeline: str) -> set[str]:
    """Return, in lower case, the lemmas that a spaCy pipeline gives to each word on its own."""
    nlp = get_pipeline(pipeline)
    with PIPELINE_LOCK, nlp.memory_zone():
        return {_normalised_form(token.lemma_) for doc in nlp.pipe(words) for token in doc}


def _tag_and_syntax(
    doc: Any, start: int, end: int, language: Language
) -> tuple[str, list[Feature]]:
    """Return the universal tag and the syntactic features of the occurrence at these offsets of a Doc.

    The features are the tags of the occurrence and of its two neighbours, and its head and its
    children in the dependency tree. A phrase is represented by its root token.
    """
    span = doc.char_span(start, end, alignment_mode="expand")
    root = span.root
    # Each slice has one token, or none at an end of the Doc.
    tagged = {
        Template.POS: [root],
        Template.POS_LEFT: doc[max(span.start - 1, 0) : span.start],
        Template.POS_RIGHT: doc[span.end :][:1],
    }
    features = [
        Feature(template, token.pos_)
        for template, tokens in tagged.items()
        for token in tokens
        if token.pos_
    ]
    if root.dep_ and root.head.i != root.i:
        head_lemma = fold_case(root.head.lemma_ or root.head.text)
        features.append(Feature(Template.HEAD, root.dep_, head_lemma))
    for child in root.children:
        lemma = _token_lemma(child, language)
        if lemma and child not in span:
            features.append(Feature(Template.CHILD, child.dep_, lemma))
    return root.pos_, list(dict.fromkeys(features))


def _token_lemma(token: Any, language: Language) -> str:
    """Return the lemma of a spaCy token in lower case, or "" for punctuation and stop words.

    For a word of letters, the pipeline's lemma is preferred to the one in the lemma table.
    """
    table_lemma = language.lemmas[fold_case(token.text)]
    if table_lemma and token.lemma_ and token.is_alpha:
        return fold_case(token.lemma_)
    return table_lemma
