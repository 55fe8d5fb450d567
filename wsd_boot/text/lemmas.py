"""simplemma's table of forms and lemmas, cached so that a short job reads only what it looks up."""

import zlib
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import orjson

from wsd_boot.files.cache import cached_bytes

BUCKETS = 1024
SIMPLEMMA_CODES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "no": "nb"}
"""Where its name for a language is not spaCy's."""


def _bucket_of(form: str) -> int:
    return zlib.crc32(form.encode(errors="replace")) % BUCKETS


def _bucketed(code: str) -> bytes:
    """A line of JSON for each bucket. They are empty for a language that simplemma does not have."""
    from simplemma.strategies.dictionaries.dictionary_factory import (
        SUPPORTED_LANGUAGES,
        DefaultDictionaryFactory,
    )

    buckets: list[dict[str, str]] = [{} for _ in range(BUCKETS)]
    if code in SUPPORTED_LANGUAGES:
        for form, lemma in DefaultDictionaryFactory().get_dictionary(code).items():
            buckets[_bucket_of(form)][form] = lemma
    return b"\n".join(map(orjson.dumps, buckets))


class LemmaTable(Mapping[str, str]):
    """Loading simplemma's own takes from a quarter of a second to several, in every process."""

    def __init__(self, code: str) -> None:
        code = SIMPLEMMA_CODES.get(code, code)
        installed = Path(find_spec("simplemma").origin).stat()  # type: ignore[union-attr, arg-type]
        key = f"lemmas {code} {BUCKETS} {installed.st_mtime_ns} {installed.st_size}"
        lines = cached_bytes(key, partial(_bucketed, code)).split(b"\n")
        self._bucket = cache(lambda number: orjson.loads(lines[number]))

    def __getitem__(self, form: str) -> str:
        return self._bucket(_bucket_of(form))[form]

    def __iter__(self) -> Iterator[str]:
        return (form for number in range(BUCKETS) for form in self._bucket(number))

    def __len__(self) -> int:
        return sum(len(self._bucket(number)) for number in range(BUCKETS))

    def __bool__(self) -> bool:
        return any(map(self._bucket, range(BUCKETS)))
