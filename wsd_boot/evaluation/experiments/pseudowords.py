"""Gold data for nothing: merge real words into one, and let the real word be its sense."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wsd_boot.corpus.documents import Document
from wsd_boot.errors import InputError
from wsd_boot.gold.instances import Gold, Instance
from wsd_boot.text.finder import Finder, Forms
from wsd_boot.text.language import get_language


def pseudowords(
    corpus: Iterable[Document], groups: Mapping[str, Sequence[str]], language: str
) -> Gold:
    """`groups` gives each pseudoword's real words. No real word is left, even in the context."""
    merged = {word: name for name, words in groups.items() for word in words}
    finder = Finder({word: Forms((word,)) for word in merged}, get_language(language))
    instances: list[Instance] = []
    for document in corpus:
        (at, high), text = document.own, ""
        marks: list[tuple[Any, ...]] = []
        for found in finder.find([document]):
            if (start := found.start - document.offset) >= at:
                text += document.text[at:start] + (name := merged[found.word])
                marks.append((name, len(text) - len(name), len(text), found.word))
                at = found.end - document.offset
        text += document.text[at:high]
        doc = f"{document.id}+{document.offset}"
        instances += [
            Instance(f"{doc}.{a}", name, text, a, b, (word,), doc=doc) for name, a, b, word in marks
        ]
    if missing := sorted(merged.keys() - {instance.senses[0] for instance in instances}):
        raise InputError(
            f"The corpus never has {', '.join(missing)}. Name two of its words with --words."
        )
    return Gold("pseudowords", instances)
