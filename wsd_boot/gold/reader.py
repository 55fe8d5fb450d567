"""Recognise a gold data set's format, read it, and join it to its key."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.files.rows import json_rows, table_rows
from wsd_boot.files.text import suffix_of
from wsd_boot.gold import all_words, sentences
from wsd_boot.gold.formats import coarsewsd_files, gold_format
from wsd_boot.gold.instances import Gold, Instance
from wsd_boot.gold.keys import read_key
from wsd_boot.gold.lexical_sample import read_lexical_sample

log = logging.getLogger(__name__)


def locate(source: str | Path) -> Path:
    """`nltk:semcor` and `nltk:senseval` are wherever NLTK keeps them."""
    if isinstance(source, str) and source.startswith("nltk:"):
        return nltk_corpus(source.removeprefix("nltk:"))
    return Path(source)


def _instances(path: Path, split: str, encoding: str, labels: bool) -> Iterator[Instance]:
    match gold_format(path) or suffix_of(path):
        case "coarsewsd":
            for file in coarsewsd_files(path, split):
                yield from sentences.read_coarsewsd(file, encoding, labels)
        case "semcor":
            yield from all_words.read_semcor(path)
        case "raganato":
            yield from all_words.read_raganato(path)
        case "senseval":
            yield from read_lexical_sample(path, encoding)
        case "sciad":
            yield from sentences.read_sciad(path)
        case ".jsonl" | ".ndjson" | ".json":
            yield from sentences.read_rows(str(path), json_rows(path, encoding))
        case ".csv" | ".tsv":
            rows = table_rows(path, ["text", "start", "end"], encoding)
            yield from sentences.read_rows(str(path), rows)
        case _:
            problem = "not a gold format that we know" if path.exists() else "no such file"
            raise InputError(
                f"{path}: {problem}. Give Senseval or Raganato XML, SemCor, a CoarseWSD-20 "
                "folder, or JSON Lines or CSV with text, start, end and sense."
            )


def key_beside(path: Path) -> Path | None:
    names = [
        path.name.replace(".data.xml", ".gold.key.txt"),
        f"{path.name}.key",
        f"{path.stem}.key",
        "key",
    ]
    found = (path.parent / name for name in names if name != path.name)
    return next((key for key in found if key.is_file()), None)


def _keyed(instances: list[Instance], path: Path, encoding: str) -> list[Instance]:
    key = read_key(path, encoding)
    by_id = {name: (lexelt, name) for lexelt, name in key}
    joined, used = [], set()
    for instance in instances:
        exact = [(item, instance.id) for item in (instance.lexelt, instance.word)]
        entry = next((name for name in exact if name in key), by_id.get(instance.id))
        used.add(entry)
        senses, lexelt = (key[entry], entry[0]) if entry else ((), instance.lexelt)
        joined.append(replace(instance, senses=senses, lexelt=lexelt))
    if used <= {None}:
        raise InputError(f"{path}: none of its ids is in the data. Name the right key with --key.")
    if spare := len(key.keys() - used):
        log.warning("%s: %d of its ids are not in the data, and are not scored.", path, spare)
    return joined


def _distinct(instances: Iterable[Instance], path: Path) -> list[Instance]:
    seen: Counter[tuple[str | None, str]] = Counter()
    kept = []
    for instance in instances:
        seen[instance.lexelt, instance.id] += 1
        times = seen[instance.lexelt, instance.id]
        kept.append(instance if times == 1 else replace(instance, id=f"{instance.id}#{times}"))
    if repeats := len(kept) - len(seen):
        log.warning("%s: %d instances repeat an id, and are kept as ID#2 and so on.", path, repeats)
    return kept


def as_gold(
    source: Gold | str | Path, key: str | Path | None = None, *, split: str, encoding: str
) -> Gold:
    return (
        source
        if isinstance(source, Gold)
        else read_gold(source, key, split=split, encoding=encoding)
    )


@checks_keywords
def read_gold(
    source: str | Path,
    key: str | Path | None = None,
    *,
    split: str = "test",
    encoding: str = "utf-8",
    labels: bool = True,
) -> Gold:
    """Read annotated text in any format that we know.

    Args:
        source: A file, a folder or "nltk:NAME".
        key: Where a file without senses takes them from. None is the key that lies beside it.
        split: Which part of a CoarseWSD-20 folder.
        encoding: Of the files.
        labels: With False, no instance has a sense.

    Returns:
        An iterable of instances, with `to_dataset()`.

    Example:
        >>> next(iter(read_gold("coarsewsd20/crane"))).senses  # doctest: +SKIP
    """
    path = locate(source)
    instances = list(_instances(path, split, encoding, labels))
    if not instances:
        raise InputError(f"{path}: holds no instances. Check the path and the split.")
    if not labels:
        instances = [replace(instance, senses=()) for instance in instances]
    elif key or not any(instance.senses for instance in instances):
        key = key or key_beside(path)
        if not key:
            raise InputError(f"{path}: has no senses. Add a `sense` column, or give --key FILE.")
        instances = _keyed(instances, Path(key), encoding)
    return Gold(path.resolve().name, _distinct(instances, path))
