"""The collocations that best tell groups of occurrences apart, spelt as seeds."""

from collections import Counter, defaultdict

import numpy as np

from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Labels
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import contexts
from wsd_boot.text.language import get_language
from wsd_boot.training.examples import Examples

PRECISE = 0.8


def distinctive_collocations(
    examples: Examples, labels: Labels, settings: Settings, most: int
) -> list[list[str]]:
    """For each label, up to `most` seeds that are precise and that cover different occurrences."""
    language, rows = get_language(settings.language), np.flatnonzero(labels >= 0)
    own = {token for form in examples.compiled.forms.forms for token in language.split(form)}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    found = []
    within_window = settings.replace(width=settings.window, pipeline=None)
    for context in contexts([examples.occurrences[row] for row in rows], within_window):
        usable = {
            token: lemma
            for token, lemma in zip(context.left + context.right, context.lemmas, strict=True)
            if lemma
            and token.isalpha()
            and token not in own
            and (len(token) > 1 or not token.isascii())
        }
        seeds = {lemma: token for token, lemma in usable.items()}
        seeds |= {f"{usable[t]} _": f"{t} {context.form}" for t in context.left[-1:] if t in usable}
        seeds |= {f"_ {usable[t]}": f"{context.form} {t}" for t in context.right[:1] if t in usable}
        for name, spelling in seeds.items():
            spellings[name][spelling] += 1
        found.append(list(seeds))
    names, groups = list(spellings), np.eye(labels.max() + 1)[labels[rows]]
    X = binary_matrix(found, {name: column for column, name in enumerate(names)}, grow=False)
    counts, shares = X.T @ groups, groups.mean(axis=0)
    # The share of the way from chance to certainty, with a half-count of doubt for rare words.
    precision = ((counts + shares / 2) / (counts.sum(axis=1, keepdims=True) + 0.5) - shares) / (
        1 - shares + 1e-9
    )
    chosen: list[list[str]] = []
    for group, members in enumerate(groups.T):
        worth = (
            np.where(precision.argmax(axis=1) == group, precision[:, group].clip(0) ** 4, 0)
            if names
            else np.zeros(0)
        )
        chosen.append([])
        while len(chosen[-1]) < most and (gains := worth * (X.T @ members)).any():
            column = int(gains.argmax())
            if len(chosen[-1]) < 2 or (
                precision[column, group] >= PRECISE and counts[column, group] > 1
            ):
                chosen[-1].append(spellings[names[column]].most_common(1)[0][0])
                members = members * (1 - 0.9 * X[:, [column]].toarray()[:, 0])
            worth[column] = 0
    return chosen
