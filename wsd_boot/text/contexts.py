"""The tokens round an occurrence, from spaCy's bare tokenizer or from a trained pipeline."""

import threading
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from wsd_boot.settings import Settings
from wsd_boot.text.features import Context, Feature, Template
from wsd_boot.text.language import Language, fold, get_language, get_pipeline, plain
from wsd_boot.text.occurrences import Occurrence

_PIPELINES = threading.Lock()


def contexts(occurrences: Sequence[Occurrence], settings: Settings) -> Iterator[Context]:
    """Up to `settings.reach` tokens on each side of each occurrence."""
    language, reach = get_language(settings.language), settings.reach
    if settings.pipeline:
        yield from _parsed(occurrences, language, reach, get_pipeline(settings.pipeline))
        return
    tokens, lemma, flat = (
        language.tokens.__getitem__,
        language.lemmas.__getitem__,
        chain.from_iterable,
    )
    for _, _, _, _, before, text, after in occurrences:
        # spaCy splits at "-" and "/" only between two words, and one of them is not here.
        if before[-1:] in "-/":
            before = f"{before[:-1]} {before[-1:]}"
        if after[:1] in "-/":
            after = f"{after[:1]} {after[1:]}"
        left = list(flat(map(tokens, before.rsplit(None, reach)[-reach:])))[-reach:]
        right = list(flat(map(tokens, after.split(None, reach)[:reach])))[:reach]
        yield Context(left, _form(text), right, list(map(lemma, left + right)))


def _form(text: str) -> str:
    return (
        text.lower() if text.isascii() and text.isalpha() else " ".join(fold(plain(text)).split())
    )


def _parsed(
    occurrences: Sequence[Occurrence], language: Language, reach: int, nlp: Any
) -> Iterator[Context]:
    for first in range(0, len(occurrences), 256):
        lines = [occurrence.line(200) for occurrence in occurrences[first : first + 256]]
        with _PIPELINES, nlp.memory_zone():
            docs = nlp.pipe(map("".join, lines))
            done = [
                _read(doc, line, language, reach) for doc, line in zip(docs, lines, strict=True)
            ]
        yield from done


def _read(doc: Any, line: tuple[str, str, str], language: Language, reach: int) -> Context:
    def lemma(token: Any) -> str:
        looked_up = language.lemmas[fold(token.text)]
        return fold(token.lemma_) if looked_up and token.lemma_ and token.is_alpha else looked_up

    span = doc.char_span(len(line[0]), len(line[0] + line[1]), alignment_mode="expand")
    left, right = doc[max(span.start - reach, 0) : span.start], doc[span.end : span.end + reach]
    root = span.root
    tagged = (Template.POS, [root]), (Template.POS_LEFT, left[-1:]), (Template.POS_RIGHT, right[:1])
    syntax = [Feature(kind, token.pos_) for kind, near in tagged for token in near if token.pos_]
    if root.dep_ and root.head.i != root.i:
        syntax.append(Feature(Template.HEAD, root.dep_, fold(root.head.lemma_ or root.head.text)))
    children = (child for child in root.children if lemma(child) and child not in span)
    syntax += [Feature(Template.CHILD, child.dep_, lemma(child)) for child in children]
    return Context(
        [fold(token.text) for token in left],
        _form(line[1]),
        [fold(token.text) for token in right],
        [lemma(token) for token in (*left, *right)],
        root.pos_,
        tuple(syntax),
    )
