"""The all-words tasks of Senseval-2 and Senseval-3, as they were distributed.

A text is its tokens, one on each line. A target is a `<head>` with no lemma or part of speech, and a
phrase's other words are its `<sat>`s. These files are no better XML than the lexical samples.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from wsd_boot.errors import InputError
from wsd_boot.gold.all_words import set_out
from wsd_boot.gold.instances import Instance
from wsd_boot.gold.lexical_sample import attributes_of, without_markup
from wsd_boot.gold.sources import decoded, read_bytes

TEXT = re.compile(r"<text\b([^<>]*)>", re.IGNORECASE)
TOKEN = re.compile(r"<(head|sat)\b([^<>]*)>([^<>]*)</\1\s*>|<[^<>]*>|([^\s<>]+)", re.IGNORECASE)
TRACE = re.compile(r"\*[A-Z?]*\*?(-\d+)?|0")
"""The Penn Treebank's empty elements, which are not words of the text."""


def read_senseval_texts(path: Path, encoding: str | None) -> Iterator[Instance]:
    _, *parts = TEXT.split(decoded(str(path), read_bytes(path), encoding))
    for opening, body in zip(parts[::2], parts[1::2], strict=True):
        yield from _instances(attributes_of(opening).get("id", path.name), body, path)


def _instances(name: str, body: str, path: Path) -> Iterator[Instance]:
    tokens = [
        (kind.lower(), attributes_of(attributes), without_markup(marked or bare))
        for kind, attributes, marked, bare in TOKEN.findall(body)
        if kind or (bare and not TRACE.fullmatch(bare))
    ]
    prose = set_out(name, [[word for *_, word in tokens]], as_tokens=True)
    places = {attributes.get("id"): at for at, (_, attributes, _) in enumerate(tokens)}
    heads = [at for at, (kind, *_) in enumerate(tokens) if kind == "head"]
    if len(heads) < len(re.findall(r"(?i)<head\b", body)) or not all(
        tokens[at][1].get("id") and tokens[at][2] for at in heads
    ):
        raise InputError(
            f"{path}, text {name}: each <head> needs an id, a word and </head>. Mend it."
        )
    for at in heads:
        attributes, token = tokens[at][1], prose.tokens[at]
        satellites = (places[sat] for sat in attributes.get("sats", "").split() if sat in places)
        yield Instance(
            id=attributes["id"],
            word=" ".join(tokens[place][2] for place in sorted([at, *satellites])).lower(),
            text=prose.text,
            start=token.start,
            end=token.end,
            doc=name,
            lexelt=name,
        )
