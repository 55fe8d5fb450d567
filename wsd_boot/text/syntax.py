"""What a trained spaCy pipeline adds to a context: parts of speech and dependency neighbours."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wsd_boot.text.features import Feature, Template
from wsd_boot.text.language import Language, fold, get_pipeline
from wsd_boot.text.occurrences import Occurrence, Spans

PARSED_CHARACTERS = 200
"""On each side of a target."""
_PARSING = threading.Lock()


@contextmanager
def parsed(spans: Spans, pipeline: str) -> Iterator[tuple[Spans, list[Any]]]:
    """The line round each span as a text of its own, and its Doc, which lasts only in this block."""
    nlp, lines = get_pipeline(pipeline), (o.line(PARSED_CHARACTERS) for o in spans.occurrences())
    short = Spans.of(
        [Occurrence("", 0, 0, w, *line) for w, line in zip(spans.words, lines, strict=True)]
    )
    with _PARSING, nlp.memory_zone():
        yield short, list(nlp.pipe(short.texts, batch_size=256))


def syntax(doc: Any, start: int, end: int, language: Language) -> tuple[str, list[Feature]]:
    """The universal tag of the target at these characters, and its features."""

    def lemma(token: Any) -> str:
        looked_up = language.lemmas[fold(token.text)]
        return fold(token.lemma_) if looked_up and token.lemma_ and token.is_alpha else looked_up

    span = doc.char_span(start, end, alignment_mode="expand")
    root, left, right = span.root, doc[max(span.start - 1, 0) : span.start], doc[span.end :][:1]
    tagged = (Template.POS, [root]), (Template.POS_LEFT, left), (Template.POS_RIGHT, right)
    features = [Feature(kind, token.pos_) for kind, near in tagged for token in near if token.pos_]
    if root.dep_ and root.head.i != root.i:
        features.append(Feature(Template.HEAD, root.dep_, fold(root.head.lemma_ or root.head.text)))
    children = (child for child in root.children if lemma(child) and child not in span)
    features += [Feature(Template.CHILD, child.dep_, lemma(child)) for child in children]
    return root.pos_, list(dict.fromkeys(features))
