"""Make first tries out of labelled words: small corpora, hidden senses and spoilt seeds."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np
from labelled_words import LabelledWord, Use

from wsd_boot.seeds.targets import OTHER, Sense, Target
from wsd_boot.text.occurrences import Occurrence

EPISODES = {
    "grouped": 10,
    "fine": 1,
    "coarsewsd": 40,
    "line-hard-serve-interest": 20,
    "acronyms": 1,
    "names": 9,
}
"""How many episodes each word of a source gives."""
TEST_USES = 50


@dataclass
class Episode:
    """What a user gives to training, and the uses on which the answers are then judged."""

    target: Target
    language: str
    corpus: list[Use]
    labelled: list[Use]
    test: list[Use]

    def right(self, uses: list[Use]) -> np.ndarray:
        """Mark each use's right senses. A sense that the target does not list counts as `other`."""
        names = self.target.sense_names
        listed = [[sense if sense in names else OTHER for sense in senses] for _, senses in uses]
        return np.array([[name in own for name in names] for own in listed]).reshape(-1, len(names))


def occurrences(uses: list[Use]) -> list[Occurrence]:
    return [occurrence for occurrence, _ in uses]


def episodes_of(word: LabelledWord) -> list[Episode]:
    rng = random.Random(f"{word.word} {word.source} {word.uses[0]}")
    return [_episode(word, rng) for _ in range(EPISODES[word.source])]


def _episode(word: LabelledWord, rng: random.Random) -> Episode:
    target, uses = rng.choice(word.targets), rng.sample(word.uses, len(word.uses))
    size = round(math.exp(rng.uniform(math.log(20 + len(uses) / 25), math.log(2 * len(uses) + 20))))
    size = min(size, len(uses) * 4 // 5)
    corpus, test = uses[:size], uses[size:][:TEST_USES]
    wrong_pos = rng.sample(word.wrong_pos, len(word.wrong_pos))
    corpus += wrong_pos[4:][: int(0.15 * size * max(rng.uniform(-1, 1), 0))]
    test += wrong_pos[:4]

    senses, corpus = _with_a_mishap(word, list(target.senses), corpus, rng)
    has_labels = word.source == "fine" or rng.random() < 0.1
    if word.source != "fine":
        senses = _as_written(senses, has_labels, rng)
    labelled = _labelled(corpus, senses, rng) if has_labels else []
    if word.source == "fine":
        senses = [s for s in senses if any(s.name == right[0] for _, right in labelled)]
    elif not labelled and rng.random() < 0.1:
        # A user who corrects a model adds an example or two, of one sense or of `other`.
        mended = rng.choice(rng.choice(corpus)[1])
        labelled = [use for use in corpus if use[1] == (mended,)][: rng.choice([1, 2])]
    corpus = [use for use in corpus if use not in labelled]

    is_closed = len(senses) == len(target.senses) > 1 and rng.random() < 0.2
    is_closed &= all(any(sense.name in right for sense in senses) for _, right in labelled)
    is_closed |= word.source == "fine" and len(senses) > 1 and rng.random() < 0.6
    pos = target.pos if rng.random() < 0.6 else None
    target = replace(target, senses=tuple(senses), pos=pos, closed=is_closed)
    episode = Episode(
        target if is_closed else target.opened(), word.language, corpus, labelled, test
    )
    if word.source != "acronyms" and rng.random() < 0.2:
        return _without_names(episode, rng.choice(["#{}", "sense {}"]))
    return episode


def _with_a_mishap(
    word: LabelledWord, senses: list[Sense], corpus: list[Use], rng: random.Random
) -> tuple[list[Sense], list[Use]]:
    """About half of the time, hide a sense from the seeds or from the corpus, or spoil a seed."""
    chosen, *rest = rng.sample(senses, len(senses))
    without_it = [use for use in corpus if chosen.name not in use[1]]
    share, luck = 1 - len(without_it) / len(corpus), rng.random()
    if not rest or word.source == "fine":
        return senses, corpus
    if luck < 0.1 and share > 0.08:
        return [chosen], corpus
    if luck < 0.18:
        return rest, corpus
    if luck < 0.21:
        return [*rest, replace(chosen, name=OTHER)], corpus
    if luck < 0.37 and share < 0.75:
        return (rest if luck < 0.32 else senses), without_it
    if luck < 0.5 and chosen.seeds:
        own = {seed for sense in senses for seed in sense.seeds}
        spare = [
            seed
            for t in word.targets
            for s in t.senses
            if s.name == chosen.name
            for seed in s.seeds
        ]
        wrong = rng.choice([seed for seed in spare if seed not in own] or chosen.seeds)
        rest[0] = replace(rest[0], seeds=(*rest[0].seeds, wrong))
        return [replace(chosen, seeds=tuple(s for s in chosen.seeds if s != wrong)), *rest], corpus
    return senses, corpus


def _as_written(senses: list[Sense], has_labels: bool, rng: random.Random) -> list[Sense]:
    """Keep the seeds, the definitions or both. With labelled examples, perhaps keep neither."""
    if has_labels and rng.random() < 0.4:
        return [Sense(sense.name) for sense in senses]
    if not (senses[0].seeds and senses[0].definition):
        return senses
    kept = rng.choices(["seeds", "one seed", "definitions", "both", "mixed"], [52, 6, 22, 15, 5])[0]

    def written(sense: Sense) -> Sense:
        own = rng.choice(["seeds", "definitions"]) if kept == "mixed" else kept
        seeds = {"one seed": sense.seeds[-1:], "definitions": ()}.get(own, sense.seeds)
        return Sense(
            sense.name, seeds, sense.definition if own in ("definitions", "both") else None
        )

    return list(map(written, senses))


def _labelled(corpus: list[Use], senses: list[Sense], rng: random.Random) -> list[Use]:
    most = rng.choice([1, 2, 5, len(corpus), len(corpus)])
    return [use for s in senses for use in [u for u in corpus if u[1][0] == s.name][:most]]


def _without_names(episode: Episode, pattern: str) -> Episode:
    """Rename the senses, by putting their numbers in the pattern."""
    names = {
        s.name: pattern.format(n) for n, s in enumerate(episode.target.senses) if s.name != OTHER
    }

    def renamed(uses: list[Use]) -> list[Use]:
        return [(o, tuple(names.get(sense, sense) for sense in right)) for o, right in uses]

    senses = tuple(replace(s, name=names.get(s.name, OTHER)) for s in episode.target.senses)
    parts = map(renamed, (episode.corpus, episode.labelled, episode.test))
    return Episode(replace(episode.target, senses=senses), episode.language, *parts)
