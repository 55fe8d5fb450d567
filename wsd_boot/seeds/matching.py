"""Find where seeds fire, for the occurrences of many targets at once.

A seed *fires* on an occurrence when one of its forms is within the window of tokens round it.
"""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from wsd_boot.seeds.patterns import CompiledTarget, SeedPattern
from wsd_boot.settings import Settings
from wsd_boot.text.affixes import roots
from wsd_boot.text.contexts import Contexts, FeatureTable, Ids, read_contexts
from wsd_boot.text.features import Feature
from wsd_boot.text.joints import open_joints
from wsd_boot.text.occurrences import Ints, Occurrence, OccurrenceBatch, cut_into_lists

NOT_ANCHORED = -1
"""Stands for the anchor of a seed that does not contain its target."""


class SeedMatcher:
    """The seeds of some targets, numbered through all of them, and ready to be searched for.

    Args:
        targets: The targets. A target's number is its index here.
        window: How many tokens on each side of an occurrence to search.

    Attributes:
        width: The most seeds that any of the targets has.
    """

    def __init__(self, targets: Sequence[CompiledTarget], window: int) -> None:
        self._targets = targets
        self._window = window
        counts = [len(target.patterns) for target in targets]
        self.width = max(counts)
        self._first_seeds = np.cumsum([0, *counts])
        self._seeds = [seed for target in targets for seed in target.patterns]
        self._target_of_seed = np.repeat(np.arange(len(targets)), counts)
        self._lengths = np.array([len(seed.tokens) for seed in self._seeds], np.intp)
        self._anchors = np.array(
            [NOT_ANCHORED if seed.anchor is None else seed.anchor for seed in self._seeds], np.intp
        )
        self._is_phrase = np.array([seed.is_phrase for seed in self._seeds], bool)
        self._features = [seed.feature(distance) for seed in self._seeds for distance in (1, 2)]

    def distances(self, contexts: Contexts, rows: slice, targets: Ints | int = 0) -> Ints:
        """Return how near to each occurrence each of its target's seeds fires.

        Args:
            contexts: The contexts of a batch.
            rows: Which of them to search.
            targets: The number of the target of each of those, or one number for them all.

        Returns:
            The distance in tokens to the nearest match, or 0 if there is none, shape (occurrences,
            `width`). It is 1 for a seed next to the target, and for a phrase that contains it.
        """
        lines = self._lines(contexts, rows)
        row_targets = np.broadcast_to(targets, len(lines))
        distances = self._token_distances(contexts, lines, row_targets)
        # A hyphen hides a phrase from the tokens, so such contexts are read again with spaces.
        suspects, columns = self._hidden_phrases(contexts, lines, row_targets, distances)
        if len(suspects):
            reread, places = np.unique(suspects, return_inverse=True)
            opened = _with_open_joints(contexts, (rows.start or 0) + reread, self._window)
            opened_lines = self._lines(opened, slice(None))
            found = self._token_distances(opened, opened_lines, row_targets[reread])[
                places, columns
            ]
            distances[suspects, columns] = np.where(found, found, distances[suspects, columns])
        return distances

    def features(
        self, contexts: Contexts, rows: slice, distances: Ints, targets: Ints | int = 0
    ) -> FeatureTable:
        """Return a table with one feature for each seed that fired on each occurrence.

        The arguments are those of `distances`, and what that returned for them.
        """
        occurrences, features, chosen = self._fired_features(distances, targets)
        return contexts.table_of(rows.start + occurrences, features, chosen)

    def describe(self, distances: Ints, targets: Ints) -> list[list[str]]:
        """Return, for each occurrence, the seeds that fired in words, such as "'oak' nearby"."""
        occurrences, features, chosen = self._fired_features(distances, targets)
        wordings = np.array([feature.describe("") for feature in features], object)
        counts = np.bincount(occurrences, minlength=len(distances))
        return cut_into_lists(wordings[chosen].tolist(), counts)

    def _fired_features(
        self, distances: Ints, targets: Ints | int
    ) -> tuple[Ints, list[Feature], Ints]:
        """Return each firing's occurrence, the distinct features, and each firing's index in those."""
        occurrences, columns = np.nonzero(distances)
        row_targets = np.broadcast_to(targets, len(distances))
        seeds = self._first_seeds[row_targets[occurrences]] + columns
        is_further_off = distances[occurrences, columns] > 1
        used, chosen = np.unique(2 * seeds + is_further_off, return_inverse=True)
        return occurrences, [self._features[number] for number in used.tolist()], chosen

    def _lines(self, contexts: Contexts, rows: slice) -> Ids:
        """Return each window's token ids in the text's order, without the target's own tokens."""
        left, right = contexts.left[rows, : self._window], contexts.right[rows, : self._window]
        return np.hstack([left[:, ::-1], right])

    def _token_distances(self, contexts: Contexts, lines: Ids, targets: Ints) -> Ints:
        """Return how near each seed fires as a run of whole tokens, as `distances` does."""
        window = self._window
        seeds = self._seeds_of(targets)
        rows, starts, seeds = self._first_tokens(contexts, lines, targets, seeds)
        ends, anchors = starts + self._lengths[seeds], self._anchors[seeds]
        # A seed that contains the target has one place. Any other lies wholly on one side of it.
        is_anchored = anchors != NOT_ANCHORED
        on_one_side = (ends <= window) | (starts >= window)
        fires = np.where(is_anchored, starts + anchors == window, on_one_side) & (
            ends <= 2 * window
        )
        for step in range(1, self._lengths[seeds].max(initial=0)):
            longer = np.flatnonzero(fires & (self._lengths[seeds] > step))
            tokens = lines[rows[longer], starts[longer] + step]
            fires[longer] = self._has_token(contexts, seeds[longer], step, tokens)

        lengths_away = np.where(is_anchored, 1, np.maximum(window - ends, starts - window) + 1)
        columns = seeds - self._first_seeds[targets[rows]]
        nowhere = window + 1
        distances = np.full((len(lines), self.width), nowhere)
        np.minimum.at(distances, (rows[fires], columns[fires]), lengths_away[fires])
        return np.where(distances == nowhere, 0, distances)

    def _hidden_phrases(
        self, contexts: Contexts, lines: Ids, targets: Ints, distances: Ints
    ) -> tuple[Ints, Ints]:
        """Return the rows and the columns of `distances` at which a dash may hide a seed phrase.

        Such a context has a dash where the phrase could be, and each of the phrase's tokens, perhaps
        as a part of a longer one.
        """
        if not self._is_phrase.any():
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        has_dash = contexts.ids.has_dash[lines]
        dashed = np.flatnonzero(has_dash.any(axis=1))
        places_away = np.abs(np.arange(2 * self._window) - self._window + 0.5) + 0.5
        nearest_dash = np.where(has_dash[dashed], places_away, np.inf).min(axis=1)

        seeds = self._first_seeds[targets[dashed], None] + np.arange(self.width)
        places, columns = np.nonzero(seeds < self._first_seeds[targets[dashed] + 1, None])
        rows, seeds = dashed[places], seeds[places, columns]
        reach = np.where(self._anchors[seeds] == NOT_ANCHORED, self._window, self._lengths[seeds])
        is_suspect = self._is_phrase[seeds] & (nearest_dash[places] <= reach)
        is_suspect &= distances[rows, columns] != 1
        for step in range(self._lengths[seeds].max(initial=0)):
            longer = np.flatnonzero(is_suspect & (self._lengths[seeds] > step))
            is_token = self._has_token(
                contexts, seeds[longer, None], step, lines[rows[longer]], in_parts=True
            )
            is_suspect[longer] = is_token.any(axis=1)
        return rows[is_suspect], columns[is_suspect]

    def _seeds_of(self, targets: Ints) -> Ints:
        """Return the numbers of all the seeds of these targets, apart from any that has no token."""
        is_present = np.bincount(targets, minlength=len(self._targets)) > 0
        return np.flatnonzero(is_present[self._target_of_seed] & (self._lengths > 0))

    def _first_tokens(
        self, contexts: Contexts, lines: Ids, targets: Ints, seeds: Ints
    ) -> tuple[Ints, Ints, Ints]:
        """Find the first token of each of some seeds in the lines of that seed's target.

        Returns:
            For each find, its row in `lines`, its column, and the seed's number.
        """
        vocabulary_size = len(contexts.ids)
        pair_seeds, pair_tokens = self._tokens_at(contexts, seeds, 0)
        is_first_token = np.zeros(vocabulary_size, bool)
        is_first_token[pair_tokens] = True
        rows, columns = np.divmod(np.flatnonzero(is_first_token.take(lines)), lines.shape[1])

        # Join those places with the seeds on (target, token). Several seeds may start alike.
        pair_keys = self._target_of_seed[pair_seeds] * vocabulary_size + pair_tokens
        order = pair_keys.argsort()
        keys = targets[rows] * vocabulary_size + lines[rows, columns]
        firsts = pair_keys[order].searchsorted(keys)
        counts = pair_keys[order].searchsorted(keys, "right") - firsts
        pairs = np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts)
        return rows.repeat(counts), columns.repeat(counts), pair_seeds[order[pairs]]

    def _has_token(
        self, contexts: Contexts, seeds: Ints, step: int, tokens: Ids, in_parts: bool = False
    ) -> NDArray[np.bool_]:
        """Return whether each token matches its seed's token at index `step`. The arrays broadcast."""
        pair_seeds, pair_tokens = self._tokens_at(contexts, np.unique(seeds), step, in_parts)
        size = len(contexts.ids)
        return np.isin(seeds * size + tokens, pair_seeds * size + pair_tokens)

    def _tokens_at(
        self, contexts: Contexts, seeds: Ints, step: int, in_parts: bool = False
    ) -> tuple[Ints, Ints]:
        """Pair each seed with the id of every token of the contexts that matches its token at `step`.

        With `in_parts`, a token also matches by a part between its dashes.
        """
        pairs = [
            (seed, token)
            for seed, target in zip(
                seeds.tolist(), self._target_of_seed[seeds].tolist(), strict=True
            )
            for token in _ids_of(
                contexts,
                self._seeds[seed].tokens[step],
                self._targets[target].forms.affixed,
                in_parts,
            )
        ]
        pair_seeds, pair_tokens = np.array(pairs, np.intp).reshape(-1, 2).T
        return pair_seeds, pair_tokens


def _ids_of(contexts: Contexts, forms: Iterable[str], affixed: bool, in_parts: bool) -> list[int]:
    """Return the ids of the contexts' tokens that are one of these forms.

    With `affixed` they may carry clitics or endings, and with `in_parts` other words after a dash.
    """
    ids = [contexts.ids[form] for form in forms if form in contexts.ids]
    if affixed:
        bases = (root for form in forms for root in roots(form, contexts.language.code))
        ids += (token for base in bases for token in contexts.ids_by_base.get(base, ()))
    if in_parts:
        ids += (token for form in forms for token in contexts.ids.ids_by_dashed_part.get(form, ()))
    return ids


def _with_open_joints(contexts: Contexts, rows: Ints, window: int) -> Contexts:
    """Read some contexts again, with a space in place of each hyphen or dash that joins two words."""
    batch = OccurrenceBatch.of(contexts.batch.take(rows).occurrences())
    opened = batch._replace(texts=list(map(open_joints, batch.texts)))
    settings = Settings(language=contexts.language.code, window=window, width=window)
    return next(read_contexts(opened, settings))


def seed_distances(
    compiled: CompiledTarget, occurrences: Sequence[Occurrence], settings: Settings
) -> Ints:
    """Read the contexts of a target's occurrences, and return how near to each its seeds fire.

    Returns:
        The distance in tokens, or 0 where the seed does not fire, shape (occurrences, seeds).
    """
    if not (compiled.patterns and occurrences):
        return np.zeros((len(occurrences), len(compiled.patterns)), np.intp)
    matcher = SeedMatcher([compiled], settings.window)
    slices = read_contexts(OccurrenceBatch.of(occurrences), settings)
    return np.vstack([matcher.distances(contexts, slice(None)) for contexts in slices])


def seeds_fired(
    compiled: CompiledTarget, occurrences: Sequence[Occurrence], settings: Settings
) -> list[list[SeedPattern]]:
    """Return, for each occurrence of a target, the seeds that fire on it."""
    distances = seed_distances(compiled, occurrences, settings)
    return [list(compress(compiled.patterns, row)) for row in distances.tolist()]
