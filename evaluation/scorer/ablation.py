"""Find what each kind of measure is worth, by fitting the scorer without it."""

from collections import defaultdict

import numpy as np
from fitting import Fold
from networks import accuracy_and_loss, fit_scorer

STAGES = ("first", "encoder", "rules", "glossary", "multilingual")
"""The lessons' stages, in the order of the table's columns."""
KINDS = {
    "nothing": (),
    "the dictionary's chances": (
        "dictionary",
        "log dictionary",
        "dictionary, nearby",
        "dictionary's centre",
    ),
    "the rest of the link": (
        "dictionary's direction",
        "dictionary's share",
        "strongest link",
        "gloss likeness",
    ),
    "phrases": ("phrase", "in a phrase"),
    "part of speech": ("part of speech",),
    "seeds that fire": ("seed fires", "seed nearness", "rare seed"),
    "the sentence encoder": (
        "description",
        "definition",
        "description, nearby",
        "definition, nearby",
    ),
    "the word and its neighbours apart": ("bare word", "neighbours"),
    "the description's query": ("description's query", "description's query, nearby"),
    "the description's words": ("description's words", "description's words, nearby"),
    "the seeded uses' centres": (
        "seeded centre",
        "seeded centre, nearby",
        "seeded points, nearby",
        "typical of the seeded",
        "typical of the seeded, nearby",
    ),
    "the bootstrap's result": ("encoder", "rules", "rules beside the encoder", "static vote"),
    "the first chances": ("first chances",),
    "the senses' profiles": (
        "centre",
        "typicality",
        "familiar words",
        "familiar words beside the encoder",
    ),
    "the nearest example": ("nearest example",),
    "letter case and inflection": (
        "letter case",
        "inflection",
        "capital",
        "seeded uses' letter case",
    ),
    "counts": (
        "sample size",
        "seeded uses",
        "labelled uses",
        "uses",
        "share",
        "tokens",
        "window length",
        "one sense",
        "senses",
    ),
    "agreement between the sources": (
        "first chance of its uses",
        "first confidence",
        "rules' errors",
        "dictionary, of its uses",
        "gloss likeness, of its uses",
        "gloss likeness, of the seeded uses",
        "dictionary, of the seeded uses",
        "description, nearby, of the seeded uses",
        "definition, nearby, of the seeded uses",
    ),
}
"""The rows of the table: each kind of measure, with the names of the measures that it leaves out."""
INTRODUCTION = """# What each kind of measure is worth

The scorer is fitted again, more briefly, without one kind of measure. Each cell has the accuracy and the
log loss on the episodes of words that the fit never saw, as a mean over the episodes. These hide senses,
spoil seeds and crop contexts, so they are harder than the benchmarks. The measures themselves come from
a full model, so a kind that shaped the first labels still helps the engines through those. The last
column is for the multilingual encoder, on the Spanish words and on the English ones.
"""

Results = dict[tuple[str, str], list[tuple[float, float]]]
"""The accuracy and the log loss of each lesson, by the kind that was left out and by the stage."""


def results_without_each_kind(fold: Fold) -> Results:
    """Fit a scorer without each kind of measure in turn, and test it on the fold's held-out words."""
    results: Results = defaultdict(list)
    lessons = [lesson for lesson in fold.held_out if len(lesson.right)]
    for kind, names in KINDS.items():
        scorer = fit_scorer(fold.taught, hidden=32, steps=600, left_out=names)
        for lesson in lessons:
            results[kind, lesson.stage].append(accuracy_and_loss(scorer, lesson))
    return results


def ablation_page(folds: list[Results]) -> str:
    """Return a Markdown page with the mean results of all folds, for each kind and stage."""
    rows = [
        ["Without", "First chances", "Encoder", "Rules", "Glossary", "Multilingual glossary"],
        ["---", *["---:"] * len(STAGES)],
    ]
    for kind in KINDS:
        row = [kind]
        for stage in STAGES:
            results = [result for fold in folds for result in fold[kind, stage]]
            accuracy, loss = np.mean(results, axis=0)
            row.append(f"{100 * accuracy:.1f}, {loss:.3f}")
        rows.append(row)
    return INTRODUCTION + "\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
