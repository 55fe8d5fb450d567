"""What each kind of measure is worth to the scorer, on words that it never saw."""

from collections import defaultdict

import numpy as np
from fitting import Fold
from networks import fit_scorer, judge

STAGES = ("first", "encoder", "rules", "glossary")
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
    "the description's query": ("description's query", "description's query, nearby"),
    "the description's words": ("description's words", "description's words, nearby"),
    "the seeded uses' centres": (
        "seeded centre",
        "seeded centre, nearby",
        "seeded points, nearby",
        "typical of the seeded",
        "typical of the seeded, nearby",
    ),
    "the seeds' vote": ("seeds' vote",),
    "the bootstrap's result": ("encoder", "rules", "rules beside the encoder", "static vote"),
    "the first chances": ("first chances",),
    "the senses' profiles": ("centre", "typicality", "familiar words"),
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
ABOUT = """# What each kind of measure is worth

The scorer is fitted again, more briefly, without one kind of measure. Each cell has the accuracy and the
log loss on the episodes of words that the fit never saw, as a mean over the episodes. These hide senses
and spoil seeds, so they are harder than the benchmarks. The measures themselves come from a full model,
so a kind that shaped the first labels still helps the engines through those.
"""

Losses = dict[tuple[str, str], list[tuple[float, float]]]


def losses_without_each_kind(fold: Fold) -> Losses:
    """Return each held-out lesson's accuracy and log loss, by the kind left out and the stage."""
    losses: Losses = defaultdict(list)
    for kind, names in KINDS.items():
        scorer = fit_scorer(fold.taught, hidden=32, steps=600, left_out=names)
        for lesson in (lesson for lesson in fold.held_out if len(lesson.right)):
            losses[kind, lesson.stage].append(judge(scorer, lesson))
    return losses


def ablation_table(folds: list[Losses]) -> str:
    rows = [["Without", "First chances", "Encoder", "Rules", "Glossary"], ["---", *["---:"] * 4]]
    for kind in KINDS:
        means = (
            np.mean([one for fold in folds for one in fold[kind, stage]], axis=0)
            for stage in STAGES
        )
        rows.append([kind, *(f"{100 * accuracy:.1f}, {loss:.3f}" for accuracy, loss in means)])
    return ABOUT + "\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
