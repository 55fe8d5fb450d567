"""Encode what the networks learn from: SemCor, and WordNet's glosses and example sentences."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.encoder import LAST_FOUR, Encoder
from wsd_boot.encoding.passages import Passage
from wsd_boot.files.locations import cache_folder
from wsd_boot.gold.all_words import Prose, key_pos, semcor_keys, semcor_prose
from wsd_boot.wordnet.inventory import PARTS, Inventory, WordNetSense, form_of
from wsd_boot.wordnet.segments import PASSAGE_WORDS, Segment, phrases, segments

CHUNK = 2048


class Annotation(NamedTuple):
    """Words `first` to `last` of a segment, and what the annotators made of them."""

    first: int
    last: int
    kind: str
    """A part of speech, "name" or "none"."""
    sense: WordNetSense | None


@dataclass
class Annotated:
    segment: Segment
    marks: list[Annotation]
    document: int
    complete: bool = False
    """Whether every word was annotated. In half of SemCor only the verbs were."""
    example: bool = False
    row: int = 0
    """Where the segment's first word is among all the words' vectors."""


def encode_once(
    encoder: Encoder, passages: Sequence[Passage], layers: Sequence[int] = LAST_FOUR
) -> NDArray[np.float16]:
    """Vectors are kept on disk a chunk at a time, so a build that is stopped can go on."""
    folder = cache_folder("wordnet-build")
    folder.mkdir(parents=True, exist_ok=True)
    chunks = []
    for first in range(0, len(passages), CHUNK):
        some = passages[first : first + CHUNK]
        name = hashlib.sha256(repr((encoder.fingerprint, tuple(layers), some)).encode()).hexdigest()
        path = folder / f"{name}.npy"
        if not path.exists():
            np.save(path.with_suffix(".new.npy"), encoder.encode(some, layers).astype(np.float16))
            path.with_suffix(".new.npy").replace(path)
        chunks.append(np.load(path))
    return np.concatenate(chunks)


def ambiguous_senses(inventory: Inventory) -> list[WordNetSense]:
    """The senses that compete with another for some written form, and so need a vector."""
    senses = [inventory.sense(row) for row in range(len(inventory.keys))]
    forms = [(sense.form, sense.pos) for sense in senses]
    forms += [(s.form.removesuffix("e") + "ed", "v") for s in senses if s.pos == "v"]
    forms += [(form, pos) for pos in PARTS for form in inventory.irregular[pos]]
    rivals = (inventory.candidates(form, pos) for form, pos in dict.fromkeys(forms))
    return sorted({sense for group in rivals if len(group) > 1 for sense in group})


def _sense_of(key: str, inventory: Inventory) -> WordNetSense | None:
    """SemCor writes some satellites as %3, and some keys with a head's marker such as "(a)"."""

    def plain(key: str) -> str:
        return key.replace("%5", "%3").replace("(a)", "").replace("(p)", "").replace("(ip)", "")

    return next((s for s in inventory.entries(form_of(key)) if plain(s.key) == plain(key)), None)


def _marks(prose: Prose, parts: list[Segment], inventory: Inventory) -> list[list[Annotation]]:
    marks: list[list[Annotation]] = [[] for _ in parts]
    offsets = [part.offset for part in parts]
    for token in prose.tokens:
        index = max(bisect_right(offsets, token.start) - 1, 0)
        if not (words := parts[index].covering(token.start, token.end)):
            continue
        keys = semcor_keys(token.element)
        if kind := token.element.get("pn"):
            # A place or a body that WordNet lists is tagged, but a Mr Brown is seldom its Brown.
            listed = inventory.entries(parts[index].form(*words)) if kind != "person" else ()
            known = any(
                s.capitalised and inventory.synset(s.synset).supersense == f"noun.{kind}"
                for s in listed
            )
            marks[index].append(Annotation(*words, "n" if known else "name", None))
        elif keys:
            marks[index].append(
                Annotation(*words, key_pos(keys[0]) or "n", _sense_of(keys[0], inventory))
            )
        elif token.element.get("cmd") == "ignore" or (
            # The annotators also gave no sense to nouns and adjectives that WordNet lacked.
            token.element.get("ot") == "notag"
            and token.element.get("pos", "")[:2] not in ("NN", "JJ")
        ):
            marks[index].append(Annotation(*words, "none", None))
    return marks


def semcor_material(path: Path, inventory: Inventory) -> Iterator[Annotated]:
    for number, prose in enumerate(semcor_prose(path)):
        # Users give single sentences as well as running text, so the networks see both.
        parts = list(segments(prose.text, PASSAGE_WORDS if number % 4 else 0))
        untagged = sum(token.element.get("cmd") == "tag" for token in prose.tokens)
        for part, marks in zip(parts, _marks(prose, parts, inventory), strict=True):
            yield Annotated(part, marks, number, complete=untagged < len(prose.tokens) / 10)


def example_material(synsets: list[Any], inventory: Inventory) -> Iterator[Annotated]:
    """WordNet's example sentences, each marked where it uses a word of its synset."""
    number = 0
    for row, synset in enumerate(synsets):
        pos = synset.pos().replace("s", "a")
        for part in (part for example in synset.examples() for part in segments(example)):
            spans = [(first, last) for first, last, _ in phrases(part, inventory)]
            spans += [(word, word) for word in range(len(part.words))]
            found = (
                Annotation(first, last, pos, sense)
                for first, last in spans
                for sense in inventory.candidates(part.form(first, last), pos)
                if sense.synset == row
            )
            if mark := next(found, None):
                yield Annotated(part, [mark], number := number + 1, example=True)


def gloss(synset: Any, lemmas: Sequence[str] = ()) -> Passage:
    """ "word, synonym: definition", with a span for each of the lemmas and one for the whole."""
    names = [name.replace("_", " ") for name in synset.lemma_names()]
    text = f"{', '.join(names)}: {synset.definition()}"
    starts = np.cumsum([0, *(len(name) + 2 for name in names)]).tolist()
    spans = {form_of(name): (at, at + len(name)) for name, at in zip(names, starts, strict=False)}
    return Passage(text, [*(spans[lemma] for lemma in lemmas), (0, len(text))])
