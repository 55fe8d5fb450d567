"""Score an answer file against a gold key, as Senseval's scorer2 and Raganato's Scorer.java do.

A key gives the right senses, called tags, of each instance. Senseval's lines are
`lexelt id tag ...`, where a lexelt names the word, as in "art.n". Raganato's are `id tag ...`.
"""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wsd_boot.errors import InputError, checks_keywords, did_you_mean
from wsd_boot.evaluation.induction import induction_report
from wsd_boot.evaluation.signature import digest, signature
from wsd_boot.evaluation.significance import comparisons
from wsd_boot.gold.keys import (
    Id,
    SenseMap,
    parse_weights,
    read_key,
    read_lines,
    read_sensemap,
    split_id,
    strip_ratings,
)

log = logging.getLogger(__name__)

FEW_TAGS = 5
"""If a key has fewer different tags than this, answers that share none may simply all be wrong."""
RATES = ("precision", "recall", "f1", "coverage")
"""The scores that `rates` returns."""
GRAINS = ("fine", "coarse", "mixed")
"""The ways to compare an answer with the gold tags. `tag_credit` describes them."""
WeightedTags = list[tuple[str, float]]
"""The answer for one instance: (tag, weight) pairs, whose weights sum to at most 1."""


@checks_keywords
def score(
    key: str | Path,
    answers: str | Path,
    sensemap: str | Path | None = None,
    grain: str = "fine",
    encoding: str | None = None,
    *,
    compare: str | Path | Sequence[str | Path] = (),
    induced: bool = False,
) -> dict[str, Any]:
    """Score an answer file by the rules of the official scorer for the key's format.

    Args:
        key: The file of right senses, in Senseval's format (`lexelt id tag ...`) or in
            Raganato's (`id tag ...`).
        answers: The file of a system's answers, in the same format.
        sensemap: The file of the task's sense hierarchy. The coarse and mixed grains need it.
        grain: "fine" accepts only a gold tag. "coarse" accepts any tag with the same top-level
            sense. "mixed" accepts a tag below a gold tag, and gives part credit to one above it.
        encoding: The text encoding of the files.
        compare: Another answer file, or a list of them, to compare with by a paired test.
        induced: The answers name clusters and not gold senses, so score them as a clustering.

    Returns:
        What `wsd-boot score --json` prints: `precision`, `recall`, `f1` and `coverage`; the counts
        behind them, `correct`, `attempted` and `total`; `unmatched`, the number of answers whose
        id is not in the key; and a `signature` that says what was scored. `compare` adds
        `comparisons`, as for `evaluate`. With `induced`, the result has `induced` in place of the
        rates: V-measure, paired F-score, B-cubed and adjusted Rand, for the system and two baselines.

    Raises:
        InputError: If a file is malformed, shares no id with the key, or names its senses differently.

    Example:
        >>> _ = Path("gold.key").write_text("d0.s0.t0 bank%1:17:01::")
        >>> score("gold.key", "gold.key")["f1"]
        1.0
    """
    if grain not in GRAINS:
        raise InputError(f"Unknown grain {grain!r}. {did_you_mean(grain, GRAINS)}")
    if grain != "fine" and not sensemap:
        raise InputError(f"The {grain} grain needs the task's sense map. Give --sensemap FILE.")
    gold = read_key(Path(key), encoding)
    first_lexelt, _ = next(iter(gold))
    is_senseval = first_lexelt is not None
    ancestors = read_sensemap(Path(sensemap), encoding) if sensemap else {}
    rivals = [compare] if isinstance(compare, str | Path) else list(compare or ())
    if induced and (rivals or grain != "fine"):
        raise InputError("Induced senses have no grain, and are compared only by `reproduce`.")

    def read(path: str | Path) -> dict[Id, WeightedTags]:
        """Read an answer file in the key's format."""
        given = read_answers(Path(path), is_senseval, encoding)
        check_shares_ids(given, gold, Path(path))
        return given

    def credits_of(given: dict[Id, WeightedTags], path: str | Path) -> tuple[Any, Any]:
        """Return what each instance earns, which is at most 1, and how much of it was attempted."""
        answered = [given.get(id_, []) for id_ in gold]
        check_same_inventory(gold.values(), answered, ancestors, Path(path))
        earned = [
            sum(weight * tag_credit(tag, senses, ancestors, grain) for tag, weight in tags)
            for senses, tags in zip(gold.values(), answered, strict=True)
        ]
        return np.minimum(earned, 1.0), np.array(
            [sum(w for _, w in tags) for tags in answered], float
        )

    given = read(answers)
    result: dict[str, Any]
    if induced:
        senses = [tags[0] for tags in gold.values()]
        words = [
            lexelt or _lemma_of(sense) for (lexelt, _), sense in zip(gold, senses, strict=True)
        ]
        clusters = [heaviest_tag(given.get(id_, [])) for id_ in gold]
        result = {"induced": induction_report(words, senses, clusters)}
    else:
        credits, attempts = credits_of(given, answers)
        correct, attempted = math.fsum(credits), math.fsum(attempts)
        result = {
            **rates(correct, attempted, len(gold)),
            "correct": correct,
            "attempted": attempted,
        }
        result |= comparisons(
            credits, [(str(path), *credits_of(read(path), path)) for path in rivals]
        )
    return result | {
        "total": len(gold),
        "unmatched": len(given.keys() - gold.keys()),
        "signature": signature(
            scorer="senseval" if is_senseval else "raganato",
            grain=grain,
            key=digest(sorted(gold.items())),
            answers=digest(sorted(given.items(), key=str)),
            sensemap=digest(sorted(ancestors.items())) if grain != "fine" else None,
        ),
    }


def _lemma_of(sense: str) -> str:
    """Return the lemma and part of speech of a WordNet sense key, or "" for any other tag.

    Example:
        >>> _lemma_of("bank%1:17:01::"), _lemma_of("river")
        ('bank%1', '')
    """
    return sense[: sense.index("%") + 2].replace("%5", "%3") if "%" in sense else ""


def heaviest_tag(tags: WeightedTags) -> str | None:
    """Return the first of an answer's tags that has the greatest weight, or None if it has none."""
    return max(tags, key=lambda pair: pair[1])[0] if tags else None


def check_shares_ids(answered: Collection[Any], gold: Collection[Any], path: Path) -> None:
    """Raise an `InputError` if none of the ids that a file answers is among the gold ones."""
    if not answered:
        raise InputError(f"{path}: it has no answers. Give a file of `id tag` lines.")
    if not any(id_ in gold for id_ in answered):
        ours, theirs = (next(iter(ids)) for ids in (answered, gold))
        ours, theirs = (
            id_ if isinstance(id_, str) else " ".join(filter(None, id_)) for id_ in (ours, theirs)
        )
        raise InputError(
            f"{path}: the answers share no id with the gold. They have ids like {ours!r}, and it "
            f"has ids like {theirs!r}. Give answers to the same data."
        )


def read_answers(path: Path, is_senseval: bool, encoding: str | None) -> dict[Id, WeightedTags]:
    """Read an answer file, and return the weighted tags of each instance that has any.

    The official scorers differ when an instance has several lines. Senseval's takes the first.
    Raganato's merges them, and gives every tag the same weight.
    """
    lines = [
        (line.number, *split_id(line, is_senseval, path)) for line in read_lines(path, encoding)
    ]
    if is_senseval:
        # In reverse, so that an instance's first line overwrites its later ones.
        return {
            id_: parse_weights(tags, f"{path}, line {number}")
            for number, id_, tags in reversed(lines)
            if tags
        }
    merged: dict[Id, dict[str, None]] = defaultdict(dict)  # The inner dicts are ordered sets.
    for _, id_, tags in lines:
        merged[id_] |= dict.fromkeys(strip_ratings(tags))
    return {id_: [(tag, 1 / len(tags)) for tag in tags] for id_, tags in merged.items() if tags}


def check_same_inventory(
    gold: Iterable[Sequence[str]], given: Iterable[WeightedTags], ancestors: SenseMap, path: Path
) -> None:
    """Raise an error if no answered tag is in the key or in the sense map.

    The two files then probably name their senses differently, which a score of 0 would hide. If
    the key has very few tags and the answers look like them, this only logs a warning.
    """
    gold_tags = {tag for tags in gold for tag in tags}
    answered = {tag for tags in given for tag, _ in tags}
    mapped = set(ancestors) | {name for chain in ancestors.values() for _, name in chain}
    if not answered or answered & (gold_tags | mapped):
        return
    message = (
        f"{path}: the answers and the key share no sense. One has tags like {min(answered)!r}, and "
        f"the other like {min(gold_tags)!r}. Map them to the same inventory, or score them "
        "as induced senses."
    )
    look_different = set(map(_tag_shape, gold_tags)).isdisjoint(map(_tag_shape, answered))
    if len(gold_tags) >= FEW_TAGS or look_different:
        raise InputError(message)
    log.warning("%s", message)


def _tag_shape(tag: str) -> str:
    """Return the form of a tag, with "0" for each number and "a" for each run of small letters.

    Example:
        >>> _tag_shape("bank%1:17:01::")
        'a%0:0:0::'
    """
    return re.sub(r"[a-z]+", "a", re.sub(r"\d+", "0", tag))


def tag_credit(tag: str, gold: Sequence[str], ancestors: SenseMap, grain: str) -> float:
    """Return the credit, from 0 to 1, that one answered tag earns by the rules of scorer2.

    Args:
        tag: The answer.
        gold: The instance's right tags.
        ancestors: For each tag, the senses above it from the nearest up, each with the number of
            senses that it divides into (its branching factor).
        grain: "fine" gives 1 to a gold tag. "coarse" gives 1 to a tag with the same top-level
            sense as a gold tag. "mixed" gives 1 to a gold tag or one below it, and to a tag above
            it the probability of reaching a gold tag by choosing at random at each branch.

    Example:
        >>> ancestors = {"1a": [(2, "1")], "1b": [(2, "1")]}
        >>> tag_credit("1b", ["1a"], ancestors, "coarse"), tag_credit("1", ["1a"], ancestors, "mixed")
        (True, 0.5)
    """
    if grain == "fine":
        return tag in gold
    # Each tag's path to the top of the hierarchy, as (branching factor, sense), from itself up.
    paths = {name: [(1, name), *ancestors.get(name, [])] for name in (tag, *gold)}
    if grain == "coarse":
        top_sense = {name: path[-1][1] for name, path in paths.items()}
        return any(top_sense[tag] == top_sense[gold_tag] for gold_tag in gold)
    if any(name in gold for _, name in paths[tag]):
        return 1
    probabilities = (
        1 / math.prod(factor for factor, _ in paths[gold_tag][: height + 1])
        for gold_tag in gold
        for height, (_, name) in enumerate(paths[gold_tag])
        if name == tag
    )
    return min(sum(probabilities), 1)


def rates(correct: float, attempted: float, total: int) -> dict[str, float]:
    """Return precision, recall, F1 and coverage from counts of right, answered and all instances.

    Example:
        >>> rates(correct=3, attempted=4, total=6)
        {'precision': 0.75, 'recall': 0.5, 'f1': 0.6, 'coverage': 0.6666666666666666}
    """
    return {
        "precision": correct / attempted if attempted else 0.0,
        "recall": correct / total,
        "f1": 2 * correct / (attempted + total),
        "coverage": attempted / total,
    }
