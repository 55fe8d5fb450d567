"""Find the content words and phrases of raw text, and choose a WordNet sense for each."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import orjson
import torch
from safetensors.torch import load_file

from wsd_boot.corpus.documents import Document
from wsd_boot.encoder import get_encoder
from wsd_boot.gold.instances import UNIVERSAL_POS, Instance
from wsd_boot.language import get_pipeline
from wsd_boot.learners.prediction import Floats, softmax
from wsd_boot.records import Record
from wsd_boot.wordnet.inventory import DATA, PARTS, Sense, form_of, get_inventory, read_table
from wsd_boot.wordnet.networks import KINDS, Networks, phrase_facts, spelling_class, word_facts
from wsd_boot.wordnet.segments import UPPER, Segment, phrases, segments

WORDS_AT_ONCE = 4000
NEVER = frozenset(
    "an the be am is are was were been being not he it me us who in at as or and of to by".split()  # noqa: SIM905
)
"""WordNet reads most of these as units, elements or states, and no context should excuse that."""


class Found(NamedTuple):
    """Words `first` to `last` of a segment, and the senses that they might have."""

    part: int
    first: int
    last: int
    candidates: Sequence[Sense]
    certainty: float = 1.0
    """That this is the right span and part of speech."""


class Bundle(NamedTuple):
    networks: Networks
    vectors: Any
    senses: dict[str, Any]
    """For each sense of the inventory: row, scale, bias, passed and taken."""
    about: dict[str, str]


@cache
def get_bundle() -> Bundle:
    networks, table = Networks(), read_table(DATA / "scores.arrow")
    networks.load_state_dict(load_file(DATA / "networks.safetensors"))
    return Bundle(
        networks.eval().requires_grad_(False),
        np.load(DATA / "vectors.npy", mmap_mode="r"),
        {name: table[name].to_numpy() for name in table.column_names},
        orjson.loads((DATA / "about.json").read_bytes()),
    )


class Encoded:
    """Some segments and their words' vectors."""

    def __init__(self, parts: Sequence[Segment]) -> None:
        self.parts, self.bundle, self.inventory = parts, get_bundle(), get_inventory()
        encoder = get_encoder(self.bundle.about["encoder"], self.bundle.about["revision"])
        self.vectors = self.bundle.networks.standardise(
            encoder.encode([part.passage for part in parts])
        )
        self.rows = [0, *accumulate(len(part.words) for part in parts)]

    def _classify(self, network: Any, rows: list[list[int]], facts: list[Any]) -> Floats:
        if not rows:
            return np.zeros((0, len(KINDS)))
        inputs = torch.cat(
            [self.vectors[torch.tensor(rows)].flatten(1), torch.tensor(facts).float()], 1
        )
        return softmax(network(inputs).double().numpy())

    def phrases(self) -> list[Found]:
        """The entries of several words that the context seems to mean, longest first."""
        senses = self.bundle.senses
        found = [
            Found(number, first, last, self.inventory.candidates(part.form(first, last), pos))
            for number, part in enumerate(self.parts)
            for first, last, pos in phrases(part, self.inventory)
        ]
        rows, facts = [], []
        for part, first, last, (sense, *_), _ in found:
            seen = senses["passed"][sense.number], senses["taken"][sense.number]
            facts.append(phrase_facts(self.parts[part], first, last, sense, seen))
            rows.append([self.rows[part] + first, self.rows[part] + last])
        meant = self._classify(self.bundle.networks.phrase, rows, facts)[:, 1].tolist()
        chosen = [
            f._replace(certainty=max(p, 0.5))
            for f, p in zip(found, meant, strict=True)
            if p > 0.5 or _is_compound(self.parts[f.part], f.first, f.last)
        ]
        return sorted(chosen, key=lambda f: (f.first - f.last, -f.certainty))

    def words(self, tags: Sequence[dict[int, str]]) -> Iterator[Found]:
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
        kinds = self._classify(
            self.bundle.networks.kind, [[self.rows[n] + w] for n, w, _ in places], facts
        )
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
            yield Found(
                number,
                word,
                word,
                inventory.candidates(form, pos),
                1.0 if pos == given else (1 - none - name) * options[pos] / sum(options.values()),
            )

    def weigh(self, found: Sequence[Found]) -> Iterator[Floats]:
        """The probability of each candidate."""
        networks, vectors, senses, _ = self.bundle
        open_ = [f for f in found if len(f.candidates) > 1]
        queries: Iterator[Any] = iter(())
        if open_:
            means = torch.stack(
                [part.mean(0) for part in self.vectors.split(np.diff(self.rows).tolist())]
            )
            targets = [
                self.vectors[self.rows[f.part] + f.first : self.rows[f.part] + f.last + 1].mean(0)
                for f in open_
            ]
            queries = iter(
                networks.query(torch.stack(targets), means[[f.part for f in open_]]).numpy()
            )
        spelling = networks.spelling_bias().numpy()
        for part, first, last, candidates, _ in found:
            if len(candidates) == 1:
                yield np.ones(1)
                continue
            form, case = self.parts[part].form(first, last), self.parts[part].cases[first]
            numbers = [sense.number for sense in candidates]
            scores = vectors[senses["row"][numbers]] @ next(queries) * senses["scale"][numbers]
            scores += (
                senses["bias"][numbers]
                + spelling[[spelling_class(form, case, s) for s in candidates]]
            )
            weights = np.exp(scores - scores.max())
            yield weights / weights.sum()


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


def _groups(parts: Sequence[tuple[int, Segment]]) -> Iterator[Sequence[tuple[int, Segment]]]:
    first = held = 0
    for last, (_, part) in enumerate(parts, 1):
        held += len(part.words)
        if held >= WORDS_AT_ONCE or last == len(parts):
            yield parts[first:last]
            first, held = last, 0


def _pipeline_kinds(part: Segment, doc: Any, offset: int) -> dict[int, str]:
    """`doc` is a tagged spaCy Doc in which the segment starts at `offset`."""
    spans = (doc.char_span(offset + a, offset + b, alignment_mode="expand") for a, b in part.words)
    tags = (span[0].pos_ if span else "" for span in spans)
    kinds = {**UNIVERSAL_POS, "PROPN": "name", "NUM": "name"}
    return {word: kinds.get(tag, "none") for word, tag in enumerate(tags) if tag}


@dataclass(frozen=True, kw_only=True)
class WordNetTagger:
    words: Sequence[str] = ()
    alternatives: int = 0
    pipeline: str | None = None

    def knows(self, word: str) -> bool:
        return any(get_inventory().candidates(form_of(word), pos) for pos in PARTS)

    @cached_property
    def _wanted(self) -> frozenset[str]:
        inventory = get_inventory()
        forms = [form_of(word) for word in self.words]
        # "cranes" asks for "crane", but "rose" does not ask for "rise".
        bases = (
            s.form
            for f in forms
            if not inventory.entries(f)
            for p in PARTS
            for s in inventory.candidates(f, p)
        )
        return frozenset([*forms, *bases])

    def _worth_encoding(self, part: Segment) -> bool:
        if not self._wanted:
            return True
        inventory = get_inventory()
        spans = [
            *((w, w, pos) for w in range(len(part.words)) for pos in PARTS),
            *phrases(part, inventory),
        ]
        senses = (s for a, b, pos in spans for s in inventory.candidates(part.form(a, b), pos))
        return any(sense.form in self._wanted for sense in senses)

    def _kinds(self, part: Segment, document: Document, parsed: Sequence[Any]) -> dict[int, str]:
        if self.pipeline:
            nlp = get_pipeline(self.pipeline)
            with nlp.memory_zone():
                return _pipeline_kinds(part, nlp(part.text), 0)
        if parsed:
            return _pipeline_kinds(part, parsed[int(document.id)], document.offset + part.offset)
        return {}

    def tag(
        self,
        documents: Sequence[Document],
        taken: Sequence[Sequence[tuple[int, int]]],
        parsed: Sequence[Any] = (),
    ) -> list[list[Record]]:
        """Each document's records, apart from the spans that a user's model has `taken`."""
        records: list[list[Record]] = [[] for _ in documents]
        parts = [
            (number, part._replace(offset=part.offset + document.own[0]))
            for number, document in enumerate(documents)
            for part in segments(document.text[slice(*document.own)])
            if self._worth_encoding(part)
        ]
        for group in _groups(parts):
            encoded = Encoded([part for _, part in group])
            tags = [self._kinds(part, documents[number], parsed) for number, part in group]
            used = set()
            for index, (number, part) in enumerate(group):
                for start, end in taken[number]:
                    if words := part.covering(
                        start - documents[number].offset, end - documents[number].offset
                    ):
                        used |= {(index, word) for word in range(words[0], words[1] + 1)}
            chosen = []
            for found in (*encoded.phrases(), *encoded.words(tags)):
                if used.isdisjoint(
                    words_used := [(found.part, w) for w in range(found.first, found.last + 1)]
                ):
                    wanted = not self._wanted or any(
                        s.form in self._wanted for s in found.candidates
                    )
                    if wanted:
                        used.update(words_used)
                        chosen.append(found)
            chosen.sort(key=lambda found: found[:2])
            for found, chances in zip(chosen, encoded.weigh(chosen), strict=True):
                number, part = group[found.part]
                records[number].append(self._record(documents[number], part, found, chances))
        return records

    def _record(self, document: Document, part: Segment, found: Found, chances: Floats) -> Record:
        inventory = get_inventory()
        order = np.argsort(-chances, kind="stable")[: 1 + self.alternatives].tolist()
        ranked = [
            (found.candidates[i], round(float(chances[i]) * found.certainty, 4)) for i in order
        ]
        (sense, confidence), others = ranked[0], ranked[1:]
        synset, lemma = inventory.synset(sense.synset), sense.key.partition("%")[0]
        start, end = part.words[found.first][0], part.words[found.last][1]
        end += lemma.endswith(".") and part.text[end : end + 1] == "."
        size = len(found.candidates)
        reason = (
            f"fits the context best of {size} senses"
            if size > 1
            else "its only sense as this part of speech"
        )
        record = Record(
            doc=document.id,
            start=document.offset + part.offset + start,
            end=document.offset + part.offset + end,
            text=part.text[start:end],
            word=lemma.replace("_", " "),
            sense=sense.key,
            confidence=confidence,
            evidence=[reason],
            engine="wordnet",
            synset=synset.name,
            offset=synset.offset,
            pos=sense.pos,
            supersense=synset.supersense,
            definition=synset.definition,
        )
        if self.alternatives:
            described = (
                (other, inventory.synset(other.synset), chance) for other, chance in others
            )
            record["alternatives"] = [
                {
                    "sense": other.key,
                    "synset": its.name,
                    "definition": its.definition,
                    "confidence": chance,
                }
                for other, its, chance in described
            ]
        return record


def rank_senses(instances: Sequence[Instance]) -> list[list[tuple[Sense, float]]]:
    """For targets whose span, lemma and perhaps part of speech are given: senses, the best first."""
    inventory = get_inventory()
    cut: dict[str, list[Segment]] = {}
    asked: dict[tuple[str, int], list[tuple[int, Found]]] = {}
    for number, instance in enumerate(instances):
        parts = cut[instance.text] = cut.get(instance.text) or list(segments(instance.text))
        index = max(bisect_right(parts, instance.start, key=lambda part: part.offset) - 1, 0)
        words = parts and parts[index].covering(instance.start, instance.end)
        if words and (candidates := inventory.of_lemma(instance.word, instance.pos)):
            asked.setdefault((instance.text, index), []).append(
                (number, Found(0, *words, candidates))
            )
    ranked: list[list[tuple[Sense, float]]] = [[] for _ in instances]
    questions = list(asked.values())
    for group in _groups([(n, cut[text][index]) for n, (text, index) in enumerate(asked)]):
        some = [
            (number, f._replace(part=at))
            for at, (n, _) in enumerate(group)
            for number, f in questions[n]
        ]
        weighed = Encoded([part for _, part in group]).weigh([found for _, found in some])
        for (number, found), chances in zip(some, weighed, strict=True):
            ranked[number] = sorted(
                zip(found.candidates, chances.tolist(), strict=True), key=lambda pair: -pair[1]
            )
    return ranked
