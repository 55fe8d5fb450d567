"""What the networks make of some passages: phrases, parts of speech, and senses."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import orjson

from wsd_boot.encoding.encoder import Encoder, get_encoder
from wsd_boot.learners.prediction import Floats, softmax
from wsd_boot.wordnet.inventory import DATA, PARTS, WordNetSense, get_inventory, numbers, read_table
from wsd_boot.wordnet.networks import KINDS, Networks, phrase_facts, spelling_class, word_facts
from wsd_boot.wordnet.segments import CAPITALISED, UPPER, Segment, phrases, split_verbs

NEVER = frozenset(
    "an the be am is are was were been being not he it me us who in at as or and of to by".split()  # noqa: SIM905
)
"""WordNet reads most of these as units, elements or states, and no context should excuse that."""
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "his", "its", "our", "their"})
PRONOUNS = frozenset(
    "me you him her it us them this that these those one some all both something everything "  # noqa: SIM905
    "anything someone everyone myself yourself himself herself itself ourselves themselves".split()
)


class Analysis(NamedTuple):
    """Words `first` to `last` of a segment, and the senses that they might have."""

    part: int
    first: int
    last: int
    candidates: Sequence[WordNetSense]
    certainty: float = 1.0
    """That this is the right span and part of speech."""
    split: bool = False
    """Whether it is a verb and its particle, without the words between them."""

    @property
    def places(self) -> Sequence[int]:
        return (self.first, self.last) if self.split else range(self.first, self.last + 1)


class Bundle(NamedTuple):
    networks: Networks
    vectors: Any
    senses: dict[str, Any]
    """For each sense of the inventory: row, scale, bias, passed and taken."""

    @property
    def encoder(self) -> Encoder:
        """The one that the networks were trained on."""
        return get_encoder(*bundled_encoder())


@cache
def bundled_encoder() -> tuple[str, str]:
    about = orjson.loads((DATA / "about.json").read_bytes())
    return about["encoder"], about["revision"]


@cache
def get_bundle() -> Bundle:
    table = read_table(DATA / "scores.arrow")
    return Bundle(
        Networks(DATA / "networks.safetensors"),
        np.load(DATA / "vectors.npy", mmap_mode="r"),
        {name: numbers(table, name) for name in table.column_names},
    )


class Encoded:
    """Some segments and their words' vectors."""

    def __init__(self, parts: Sequence[Segment]) -> None:
        self.parts, self.bundle, self.inventory = parts, get_bundle(), get_inventory()
        self.vectors = self.bundle.networks.standardise(
            self.bundle.encoder.encode([part.passage for part in parts])
        )
        self.rows = [0, *accumulate(len(part.words) for part in parts)]

    def _classify(self, network: str, rows: list[list[int]], facts: list[Any]) -> Floats:
        if not rows:
            return np.zeros((0, len(KINDS)))
        inputs = np.hstack([self.vectors[rows].reshape(len(rows), -1), facts], dtype=np.float32)
        return softmax(self.bundle.networks.perceptron(network, inputs).astype(float))

    def _meant(self, found: Sequence[Analysis]) -> list[float]:
        """The chance that each phrase is meant as one."""
        senses, rows, facts = self.bundle.senses, [], []
        for part, first, last, (sense, *_), _, split in found:
            seen = senses["passed"][sense.number], senses["taken"][sense.number]
            # The network learned from adjacent words, so a particle is described as if it were.
            start = last - 1 if split else first
            facts.append(phrase_facts(self.parts[part], start, last, sense, seen))
            rows.append([self.rows[part] + first, self.rows[part] + last])
        return self._classify("phrase", rows, facts)[:, 1].tolist()

    def phrases(self) -> list[Analysis]:
        """The entries of several words that the context seems to mean, longest first."""
        found = [
            Analysis(number, first, last, self.inventory.candidates(part.form(first, last), pos))
            for number, part in enumerate(self.parts)
            for first, last, pos in phrases(part, self.inventory)
        ]
        chosen = [
            f._replace(certainty=max(p, 0.5))
            for f, p in zip(found, self._meant(found), strict=True)
            if p > 0.5 or _is_compound(self.parts[f.part], f.first, f.last)
        ]
        return sorted(chosen, key=lambda f: (f.first - f.last, -f.certainty))

    def split_verbs(self, words: Sequence[Analysis]) -> list[Analysis]:
        """The verbs among `words` that mean an entry together with a particle after their object."""
        kinds = {(f.part, f.first): f.candidates[0].pos for f in words}
        found = [
            Analysis(n, a, b, self.inventory.candidates(part.spell((a, b)), "v"), split=True)
            for n, part in enumerate(self.parts)
            for a, b in split_verbs(part, self.inventory)
            if kinds.get((n, a)) == "v"
            and _is_object(part, {word: kinds.get((n, word)) for word in range(a + 1, b)})
        ]
        return [
            f._replace(certainty=p)
            for f, p in zip(found, self._meant(found), strict=True)
            if p > 0.5
        ]

    def words(self, tags: Sequence[dict[int, str]]) -> Iterator[Analysis]:
        """The content words. `tags` has a pipeline's kind for each word of each segment, if any."""
        inventory = self.inventory
        places = [
            (number, word, form)
            for number, part in enumerate(self.parts)
            for word in range(len(part.words))
            if _may_have_sense(part, word, form := part.form(word, word))
            and any(inventory.candidates(form, pos) for pos in PARTS)
        ]
        facts = [word_facts(form, self.parts[n].cases[word], inventory) for n, word, form in places]
        kinds = self._classify("kind", [[self.rows[n] + w] for n, w, _ in places], facts)
        for (number, word, form), chances in zip(places, kinds.tolist(), strict=True):
            given, none, name = tags[number].get(word), chances[-1], chances[-2]
            if given == "none" or (given in (None, "name") and none + name > 0.5):
                continue
            # If the likeliest part of speech has no sense, the word's others are tried.
            options = {
                pos: p + 1e-9
                for pos, p in zip(PARTS, chances, strict=False)
                if inventory.candidates(form, pos)
            }
            pos = given if given in options else max(options, key=options.__getitem__)
            yield Analysis(
                number,
                word,
                word,
                inventory.candidates(form, pos),
                1.0 if pos == given else (1 - none - name) * options[pos] / sum(options.values()),
            )

    def weigh(self, found: Sequence[Analysis]) -> Iterator[Floats]:
        """The probability of each candidate."""
        networks, vectors, senses = self.bundle
        open_ = [f for f in found if len(f.candidates) > 1]
        queries: Iterator[Any] = iter(())
        if open_:
            means = np.array([part.mean(0) for part in np.split(self.vectors, self.rows[1:-1])])
            targets = [
                self.vectors[[self.rows[f.part] + word for word in f.places]].mean(0) for f in open_
            ]
            queries = iter(networks.query(np.array(targets), means[[f.part for f in open_]]))
        spelling = networks.spelling_bias
        for f in found:
            if len(candidates := f.candidates) == 1:
                yield np.ones(1)
                continue
            part = self.parts[f.part]
            form = part.spell(f.places) if f.split else part.form(f.first, f.last)
            case = part.cases[f.first]
            numbers = [sense.number for sense in candidates]
            scores = vectors[senses["row"][numbers]] @ next(queries) * senses["scale"][numbers]
            scores += (
                senses["bias"][numbers]
                + spelling[[spelling_class(form, case, s) for s in candidates]]
            )
            weights = np.exp(scores - scores.max())
            yield weights / weights.sum()


def _is_object(part: Segment, kinds: dict[int, str | None]) -> bool:
    """Whether some words, with their parts of speech, make a whole noun phrase."""
    return all(
        kind in ("n", "a")
        or part.cases[word] == CAPITALISED
        or part.form(word, word) in PRONOUNS
        or (part.form(word, word) in DETERMINERS and word + 1 in kinds)
        for word, kind in kinds.items()
    )


def _is_compound(part: Segment, first: int, last: int) -> bool:
    """Whether a writer has joined just these words with hyphens: "far-reaching"."""
    start, end = part.words[first][0], part.words[last][1]
    whole = "-" not in (part.text[start - 1 : start], part.text[end : end + 1])
    return whole and bool(re.fullmatch(r"[^\W\d]+(-[^\W\d]+)+", part.text[start:end]))


def _may_have_sense(part: Segment, word: int, form: str) -> bool:
    """Not a number, a letter, one of NEVER, or either half of "don't"."""
    start, end = part.words[word]
    clitic = word and part.words[word - 1][1] == start - 1 and part.text[start - 1] in "'’"
    if (
        clitic
        or len(form) < 2
        or form[0].isdigit()
        or re.match(r"['’][tT]\b", part.text[end : end + 3])
    ):
        return False
    return form not in NEVER or part.cases[word] == UPPER
