"""The tokens round an occurrence, from spaCy's bare tokenizer or from a trained pipeline."""

import threading
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from wsd_boot.language import Language, fold, get_pipeline, plain
from wsd_boot.occurrences import Occurrence

_PIPELINES = threading.Lock()


class Context(NamedTuple):
    """Tokens are in lower case. `lemmas` has one for each of `left + right`."""

    left: list[str]
    form: str
    right: list[str]
    lemmas: list[str]
    pos: str = ""
    """The target's universal tag, if a pipeline gave one."""
    syntax: tuple[str, ...] = ()
    """Features that only a pipeline can give."""


def contexts(
    occurrences: Sequence[Occurrence], language: Language, width: int, pipeline: str | None = None
) -> Iterator[Context]:
    """Up to `width` tokens on each side of each occurrence."""
    if pipeline:
        yield from _parsed(occurrences, language, width, get_pipeline(pipeline))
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
        left = list(flat(map(tokens, before.rsplit(None, width)[-width:])))[-width:]
        right = list(flat(map(tokens, after.split(None, width)[:width])))[:width]
        yield Context(left, _form(text), right, list(map(lemma, left + right)))


def _form(text: str) -> str:
    return (
        text.lower() if text.isascii() and text.isalpha() else " ".join(fold(plain(text)).split())
    )


def _parsed(
    occurrences: Sequence[Occurrence], language: Language, width: int, nlp: Any
) -> Iterator[Context]:
    for first in range(0, len(occurrences), 256):
        lines = [found.line(200) for found in occurrences[first : first + 256]]
        with _PIPELINES, nlp.memory_zone():
            docs = nlp.pipe(map("".join, lines))
            done = [
                _read(doc, line, language, width) for doc, line in zip(docs, lines, strict=True)
            ]
        yield from done


def _read(doc: Any, line: tuple[str, str, str], language: Language, width: int) -> Context:
    def lemma(token: Any) -> str:
        looked_up = language.lemmas[fold(token.text)]
        return fold(token.lemma_) if looked_up and token.lemma_ and token.is_alpha else looked_up

    span = doc.char_span(len(line[0]), len(line[0] + line[1]), alignment_mode="expand")
    left, right = doc[max(span.start - width, 0) : span.start], doc[span.end : span.end + width]
    root = span.root
    syntax = [f"pos {root.pos_}"] if root.pos_ else []
    for side, near in (("pos-left", left[-1:]), ("pos-right", right[:1])):
        syntax += [f"{side} {token.pos_}" for token in near if token.pos_]
    if root.dep_:
        syntax += [f"head {root.dep_} {fold(root.head.lemma_ or root.head.text)}"] * (
            root.head.i != root.i
        )
        syntax += [
            f"child {c.dep_} {lemma(c)}" for c in root.children if lemma(c) and c not in span
        ]
    return Context(
        [fold(token.text) for token in left],
        _form(line[1]),
        [fold(token.text) for token in right],
        [lemma(token) for token in (*left, *right)],
        root.pos_,
        tuple(syntax),
    )
