"""The one feature extractor, and each feature in words that a person can read.

A lemma in the window is its own name. Every other name is a template, a space and its values.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat

import numpy as np
from scipy import sparse

from wsd_boot.contexts import Context
from wsd_boot.language import NUMBER
from wsd_boot.learners.prediction import Matrix
from wsd_boot.seeds.patterns import Pattern

EDGE = ["", ""]


def features(word: str, context: Context, fired: Iterable[tuple[Pattern, int]]) -> list[str]:
    """Distinct names: the window's lemmas, the neighbours and their pairs, the form, the seeds.

    The word's plain form is no feature: nearly every occurrence has it, so as a rule it would hand
    them all to one sense.
    """
    (a, b), (c, d) = (EDGE + context.left[-2:])[-2:], (context.right[:2] + EDGE)[:2]
    names = dict.fromkeys(context.lemmas)
    names.pop("", None)
    return [
        *names,
        f"left {b}",
        f"right {c}",
        f"left-pair {a} {b}",
        f"both {b} {c}",
        f"right-pair {c} {d}",
        *[f"form {context.form}"] * (context.form != word.lower()),
        *dict.fromkeys(context.syntax),
        *[seed_feature(pattern, distance) for pattern, distance in fired],
    ]


def seed_feature(pattern: Pattern, distance: int) -> str:
    template = "seed" if distance > 1 else "seed-next" if pattern.anchor is None else "seed-phrase"
    return f"{template} {pattern.text}"


def is_adjacent(name: str) -> bool:
    """Whether the feature belongs to co-training's first view, and not to the window."""
    return " " in name and not name.startswith("seed ")


def matrix(rows: Sequence[list[str]], columns: Mapping[str, int]) -> Matrix:
    """A binary matrix of the rows' features. Those that have no column are left out."""
    ends = np.cumsum([0, *map(len, rows)])
    found = np.fromiter(map(columns.get, chain.from_iterable(rows), repeat(-1)), np.int32, ends[-1])
    known = found >= 0
    starts = np.concatenate([[0], known.cumsum()])[ends].astype(np.int32)
    X = sparse.csr_array((np.ones(starts[-1]), found[known], starts), (len(rows), len(columns)))
    X.sort_indices()
    return X


def describe(name: str, form: str, context: Context | None = None) -> str:
    """ "'workers' nearby", "'power plant'". With a context, words appear as it has them."""
    template, space, values = name.partition(" ")
    if not space:
        if name == NUMBER:
            return "a number nearby"
        return f"'{(context.left + context.right)[context.lemmas.index(name)] if context else name}' nearby"
    first, _, second = values.partition(" ")
    match template:
        case "left" | "left-pair":
            words = [*values.split(" "), form]
        case "right" | "right-pair":
            words = [form, *values.split(" ")]
        case "both":
            words = [first, form, second]
        case "seed":
            return f"'{values}' nearby"
        case "seed-next":
            return f"'{values}' next to it"
        case "seed-phrase":
            return f"'{values}'"
        case "form":
            return f"written '{values}'"
        case "head":
            return f"{first} of '{second}'"
        case "child":
            return f"'{second}' as its {first}"
        case _:
            return {"pos": "tagged", "pos-left": "after", "pos-right": "before"}[
                template
            ] + f" {values}"
    edge = " at the start" if not words[0] else "" if words[-1] else " at the end"
    return f"'{' '.join(filter(None, words))}'{edge}"
