"""Say what decided each answer."""

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.engines import Observed, Verdicts
from wsd_boot.model.words import WordModel
from wsd_boot.text.contexts import Case, Cells, Contexts
from wsd_boot.text.features import TEMPLATES, Template

SHOWN = 3
SHOWN_SUPPORT = 0.2
"""A rule is not worth showing when it has less than this share of the best one's support."""
SHOWN_ODDS = 1.0
"""Nor is a seed or a way of writing that moves the log odds by less than this."""
NO_RULE = "no rule matched; this is the default sense"
CASE_WORDINGS = {Case.LOWER: "written in lower case", Case.CAPITAL: "written with a capital"}
_NAMES_A_WORD = np.isin(TEMPLATES, [Template.NEARBY, Template.SEED, Template.SEED_NEXT])


def strongest_rules(read: Contexts, cells: Cells, support: Floats) -> list[list[str]]:
    """For each context, the few features that most support its answer, in words."""
    count = len(read.forms)
    starts = cells.row.searchsorted(np.arange(count))
    floor = np.maximum(SHOWN_SUPPORT * np.maximum.reduceat(support, starts), 1e-9)
    left = np.flatnonzero(support >= floor[cells.row])
    chosen = np.full((count, SHOWN), -1)
    for rank in range(SHOWN):
        if not len(left):
            break
        firsts = np.diff(cells.row[left], prepend=-1) > 0
        most = np.maximum.reduceat(support[left], np.flatnonzero(firsts))[firsts.cumsum() - 1]
        tops = left[support[left] == most][::-1]
        chosen[cells.row[tops], rank] = tops
        top = chosen[cells.row[left], rank]
        # A seed and its lemma are two rules, but one reason.
        same = _NAMES_A_WORD[cells.template[left]] & _NAMES_A_WORD[cells.template[top]]
        left = left[(left != top) & ~(same & (cells.written[left] == cells.written[top]))]
    reasons = read.describe(cells, chosen[chosen >= 0])
    ends = (chosen >= 0).sum(axis=1).cumsum().tolist()
    said = list(map(reasons.__getitem__, map(slice, [0, *ends], ends)))
    # A seed phrase reads the same as the collocation that it is.
    is_phrase = cells.template[chosen] == TEMPLATES.index(Template.SEED_PHRASE)
    for row in np.flatnonzero((is_phrase & (chosen >= 0)).any(axis=1)).tolist():
        said[row] = list(dict.fromkeys(said[row]))
    return said


def _known_by(word: WordModel, sense: int) -> str:
    """Name a sense's training contexts by its two commonest seeds, or with none by their typical words."""
    seeds = zip(word.training.seeds, word.compiled.patterns, strict=False)
    fired = sorted((-hits, seed.text) for (hits, _), seed in seeds if hits and seed.sense == sense)
    words = [text for _, text in fired] or word.typical_words[sense]
    named = " or ".join(map(repr, words[:2]))
    return f"reads like uses with {named}" if words else "like this sense's training contexts"


def likeness(word: WordModel, encoded: Vectors, senses: Labels) -> list[list[str]]:
    """The training contexts that each use is like: the nearest lines if they are kept, or their words."""
    assert word.head
    lines: list[list[str]] = [[]] * len(senses)
    if word.sample.lines:
        lines = word.sample.most_similar(word.head.project(encoded), senses)
    described = {sense: _known_by(word, sense) for sense in np.unique(senses).tolist()}
    return [
        [f'like "{line}"' for line in dict.fromkeys(some)] or [described[sense]]
        for some, sense in zip(lines, senses.tolist(), strict=True)
    ]


def add_reasons(
    evidence: list[list[str]], word: WordModel, verdicts: Verdicts, seen: Observed
) -> None:
    """Put first what overrode or added to an engine: seeds, a misfit, the target's letter case."""
    if not (word.profiles and seen.shapes):
        return
    senses, nearest, case = verdicts.senses, verdicts.nearest, seen.shapes.case
    other = word.compiled.target.other
    misfit = (verdicts.stray | (senses != nearest)) & (senses == other)
    odds = word.profiles.case_odds[case]
    cased = odds[np.arange(len(case)), senses] - odds.min(axis=1) > SHOWN_ODDS
    seeded = (word.seed_weights(seen.seeds) > SHOWN_ODDS) & (word.seed_senses == senses[:, None])
    for row in np.flatnonzero(misfit | cased | seeded.any(axis=1)).tolist():
        patterns = [
            (word.compiled.patterns[n], seen.seeds[row, n]) for n in np.flatnonzero(seeded[row])
        ]
        reasons = [pattern.feature(distance).describe("") for pattern, distance in patterns]
        if misfit[row]:
            rivals = (
                "every listed sense" if nearest[row] == other else f"'{word.senses[nearest[row]]}'"
            )
            reasons.append(f"unlike the training contexts of {rivals}")
        if not misfit[row] or (nearest[row] == other and verdicts.fit[row] > 0.5):
            reasons += evidence[row]
        evidence[row] = list(dict.fromkeys(reasons))[:SHOWN]
        if cased[row]:
            evidence[row].append(CASE_WORDINGS[case[row]])
