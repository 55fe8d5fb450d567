"""What is wrong with a target's seeds, now that they have met the corpus."""

import difflib
from collections import Counter
from typing import NamedTuple

import numpy as np

from wsd_boot.seeds.patterns import Pattern
from wsd_boot.settings import Settings
from wsd_boot.text.language import get_language
from wsd_boot.training.examples import Examples
from wsd_boot.training.privacy import FEWEST_CONTEXTS, is_identifying

SEARCHED = 5000
"""Near misses are sought in at most this many contexts."""
COMMON = 0.2
"""Only a seed that fires on more than this share of the occurrences can be too common."""
ENOUGH = 20
"""Fewer occurrences than this cannot show that it is."""
INDIFFERENT = 0.8
"""It says nothing if it fires with the other senses' seeds this much as often as it does at large."""


class NearMiss(NamedTuple):
    said: str
    is_shareable: bool = True
    """Whether a model may hold the word."""


def near_misses(examples: Examples, settings: Settings) -> dict[str, list[NearMiss]]:
    """For each seed that never fires, what the corpus has instead, in words."""
    fires = (examples.hits > 0).sum(axis=0)
    silent = [p.text for p, hits in zip(examples.compiled.patterns, fires, strict=True) if not hits]
    if not silent:
        return {}
    split, seen = get_language(settings.language).split, Counter[str]()
    for occurrence in examples.occurrences[:: len(examples.occurrences) // SEARCHED + 1]:
        seen.update(set(split(f"{occurrence.left} {occurrence.right}")))
    misses: dict[str, list[NearMiss]] = {}
    for seed in silent:
        words = [word for word in split(seed) if word not in examples.compiled.forms.forms]
        why = "but further away" if len(split(seed)) == 1 else "but not in that phrase"
        misses[seed] = [
            NearMiss(f"{word!r} ({seen[word]}, {why})") for word in words if word in seen
        ]
        for word in (word for word in words if word not in seen):
            close = difflib.get_close_matches(word, seen, cutoff=0.75)
            misses[seed] += [
                NearMiss(
                    f"{other!r} ({seen[other]})",
                    seen[other] >= FEWEST_CONTEXTS and not is_identifying(other),
                )
                for other in close
            ]
    return misses


def common_seeds(examples: Examples, settings: Settings) -> dict[Pattern, float]:
    """The seeds that fire all over the corpus, whatever the sense, each with its share of it.

    A good seed of the main sense is common too. But it is no stop word, and it keeps away from the
    other senses' seeds.
    """
    fires, patterns = examples.hits[: examples.from_corpus] > 0, examples.compiled.patterns
    if examples.from_corpus < ENOUGH or not patterns:
        return {}
    lemmas, senses = get_language(settings.language).lemmas, np.array([p.sense for p in patterns])
    shares, common = fires.sum(axis=0) / examples.from_corpus, {}
    for column in np.flatnonzero(shares > COMMON):
        pattern, share = patterns[column], float(shares[column])
        rivals = fires[fires @ (senses != pattern.sense) > 0]
        indifferent = rivals.shape[0] >= ENOUGH and rivals[:, [column]].mean() > INDIFFERENT * share
        is_stop_word = len(pattern.tokens) == 1 and not lemmas[pattern.text.lower()]
        if pattern.anchor is None and (is_stop_word or indifferent):
            common[pattern] = share
    return common
