"""Put into words what moved each answer.

An answer's evidence is a short list of reasons, such as "'workers' nearby". The rules name the
seeds that fire and the features that weigh most. The encoder and a glossary name grounds. A ground
is a group of the scorer's measures, and it is named if the answer's chance falls without it.
"""

from collections.abc import Callable, Sequence
from itertools import filterfalse

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Floats, Labels, floored_log
from wsd_boot.model.matching import RuleMatches
from wsd_boot.model.scorer import Measures, Scorer
from wsd_boot.model.wordnet_link import WordNetLink
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.seeds.targets import Target
from wsd_boot.text.contexts import Case, Contexts, FeatureTable
from wsd_boot.text.features import TEMPLATES, Template
from wsd_boot.text.occurrences import Occurrence, cut_into_lists
from wsd_boot.wordnet.inventory import WordNetSense, get_inventory
from wsd_boot.wordnet.predictions import POS_LETTERS, WordNetPrediction

MAX_RULES = 3
"""The most seeds and features that one answer of the rules names."""
MAX_GROUNDS = 4
"""The most grounds that one answer of the encoder or a glossary names."""
MIN_SUPPORT_SHARE = 0.2
"""A feature is named only if it has at least this share of the strongest feature's support."""
MIN_GROUND_EFFECT = 0.05
"""A ground is named only if it raises the answer's log odds by more than this."""
MIN_CASE_EFFECT = 1
"""The rules name the letter case only if its log odds favour the answer by more than this."""
QUOTED_CHARACTERS = 80
"""A quoted definition is cut off after this many characters."""
GROUNDS = {
    "seeds": ("seed fires", "seed nearness", "rare seed"),
    "words": (
        "rules beside the encoder",
        "familiar words beside the encoder",
        "description's words",
    ),
    "dictionary": ("dictionary", "log dictionary", "dictionary's direction"),
    "phrase": ("phrase",),
    "description": ("definition", "description", "description's query", "neighbours"),
    "training": ("encoder", "first chances", "centre", "typicality", "nearest example"),
    "letter case": ("letter case",),
    "part of speech": ("part of speech",),
}
"""The grounds that evidence can name, each with the names of its measures."""
CONTEXT_WORDS = "<the words of the context>"
"""A placeholder in the encoder's evidence, which `with_context_words` replaces."""
NO_RULE = "no rule matched; this is the default sense"
UNLIKE_EVERY_SENSE = "unlike the training contexts of every listed sense"
CASE_WORDINGS = {Case.LOWER: "written in lower case", Case.CAPITAL: "written with a capital"}
_NAMES_A_WORD = np.isin(TEMPLATES, [Template.NEARBY, Template.SEED, Template.SEED_NEXT])
"""For each feature template, whether its features are a single word near the target."""

Wording = Callable[[int], list[str]]
"""A function that takes an occurrence's row, and returns one ground's reasons for it, if any."""


def rule_evidence(
    matches: RuleMatches, senses: Labels, context_words: list[list[str]]
) -> list[list[str]]:
    """Return the evidence for the rules' answers: the seeds, the strongest rules and letter case.

    Args:
        matches: What matched in each context. Words that `guided` did not learn get only
            `context_words`.
        senses: The sense that was chosen for each occurrence.
        context_words: Each occurrence's `strongest_rules`. This list is changed and returned.
    """
    reasons, stack, words = context_words, matches.stack, matches.words
    if not matches.shapes:
        return reasons

    # If training gave no context to `other`, then no feature can speak for it.
    is_unseen_other = stack.is_other[words, senses] & (stack.sizes[words, senses] == 0)
    for row in np.flatnonzero(is_unseen_other).tolist():
        reasons[row] = [UNLIKE_EVERY_SENSE]

    distances = matches.seed_distances * stack.seed_sense_matrix[words, :, senses]
    seeded = np.flatnonzero(distances.any(axis=1))
    seed_reasons = stack.seeds.describe(distances[seeded], words[seeded])
    for row, word, seeds in zip(seeded.tolist(), words[seeded].tolist(), seed_reasons, strict=True):
        # A rule for a seed's own word, in whatever form, is the same reason as the seed.
        seeds += filterfalse(stack.words[word].seed_wordings.__contains__, reasons[row])
        reasons[row] = seeds[:MAX_RULES]

    cases = matches.shapes.case
    lowest_odds = stack.case_odds.min(axis=2)[words, cases]
    telling = np.flatnonzero(stack.case_odds[words, cases, senses] - lowest_odds > MIN_CASE_EFFECT)
    for row, case in zip(telling.tolist(), cases[telling].tolist(), strict=True):
        reasons[row].append(CASE_WORDINGS[case])
    return reasons


def strongest_rules(contexts: Contexts, features: FeatureTable, support: Floats) -> list[list[str]]:
    """Describe, for each context, the few features that most support its answer, strongest first.

    Args:
        contexts: The contexts of some occurrences.
        features: All their features.
        support: How much each of those features supports its context's answer.
    """
    chosen = _strongest_features(features, support, len(contexts.forms))
    is_chosen = chosen >= 0
    all_reasons = contexts.describe(features, chosen[is_chosen])
    reasons = cut_into_lists(all_reasons, is_chosen.sum(axis=1))
    # A seed phrase has the same wording as the collocation of the same words, so drop the repeat.
    is_phrase = features.template[chosen] == TEMPLATES.index(Template.SEED_PHRASE)
    for row in np.flatnonzero((is_phrase & is_chosen).any(axis=1)).tolist():
        reasons[row] = list(dict.fromkeys(reasons[row]))
    return reasons


def _strongest_features(features: FeatureTable, support: Floats, context_count: int) -> Labels:
    """Pick up to MAX_RULES features of each context, from the one with the most support down.

    Each pass picks the next feature of all contexts at once, which is faster than sorting.

    Returns:
        Indices into `features`, of shape (contexts, MAX_RULES), with -1 in the unused places.
    """
    context_starts = features.row.searchsorted(np.arange(context_count))
    best_support = np.maximum.reduceat(support, context_starts)
    min_support = np.maximum(MIN_SUPPORT_SHARE * best_support, 1e-9)
    candidates = np.flatnonzero(support >= min_support[features.row])
    chosen = np.full((context_count, MAX_RULES), -1)
    for rank in range(MAX_RULES):
        if not len(candidates):
            break
        rows, strengths = features.row[candidates], support[candidates]
        starts_row = np.diff(rows, prepend=-1) > 0
        row_maxima = np.maximum.reduceat(strengths, np.flatnonzero(starts_row))
        is_strongest = strengths == row_maxima[starts_row.cumsum() - 1]
        # The last assignment to a row stays, so in reverse order the first feature wins a tie.
        winners = candidates[is_strongest][::-1]
        chosen[features.row[winners], rank] = winners

        # Drop each winner, and any feature for the same word: a seed and its lemma are one reason.
        row_winner = chosen[rows, rank]
        is_same_word = (
            _NAMES_A_WORD[features.template[candidates]]
            & _NAMES_A_WORD[features.template[row_winner]]
            & (features.written[candidates] == features.written[row_winner])
        )
        candidates = candidates[(candidates != row_winner) & ~is_same_word]
    return chosen


def encoder_evidence(
    word: WordModel,
    measures: Measures,
    senses: Labels,
    occurrences: Sequence[Occurrence],
    matches: RuleMatches,
    vectors: Vectors,
    prediction: WordNetPrediction | None,
) -> list[list[str]]:
    """Return the evidence for the encoder's answers. It may hold the placeholder CONTEXT_WORDS.

    Args:
        word: The word's model.
        measures: The measures that the scorer read.
        senses: The sense that was chosen for each occurrence.
        occurrences: The occurrences that were answered.
        matches: What matched in their contexts.
        vectors: Their contextual vectors.
        prediction: The WordNet tagger's prediction for them, if there is one.
    """
    assert word.head and word.scorer
    similar_lines = None
    if word.sample.lines:
        similar_lines = word.sample.most_similar(word.head.project(vectors), senses)

    def training(row: int) -> list[str]:
        """Quote the nearest training lines if the model keeps any, and else name the sense."""
        if similar_lines and similar_lines[row]:
            return [f'like "{line}"' for line in similar_lines[row]]
        return [_training_reason(word, int(senses[row]))]

    def letter_case(row: int) -> list[str]:
        """Say how the target is written, if that is known."""
        case = matches.shapes.case[row] if matches.shapes else Case.UNKNOWN
        return [CASE_WORDINGS[case]] if case in CASE_WORDINGS else []

    wordings = common_wordings(
        word.compiled, occurrences, matches.seed_distances, senses, word.link, prediction
    )
    wordings["words"] = lambda row: [CONTEXT_WORDS]
    wordings["training"] = training
    wordings["letter case"] = letter_case
    return _strongest_grounds(word.scorer, measures, senses, wordings, fallback="training")


def with_context_words(reasons: list[str], context_words: list[str]) -> list[str]:
    """Replace the placeholder in one answer's evidence with the strongest words of its context.

    A reason that would then come twice is kept once.

    Example:
        >>> with_context_words(["'oak' nearby", CONTEXT_WORDS], ["'soil' nearby", "'oak' nearby"])
        ["'oak' nearby", "'soil' nearby"]
    """
    replaced = []
    for reason in reasons:
        if reason == CONTEXT_WORDS:
            replaced += context_words[: MAX_RULES - 1]
        else:
            replaced.append(reason)
    return list(dict.fromkeys(replaced))


def glossary_evidence(
    scorer: Scorer, measures: Measures, senses: Labels, wordings: dict[str, Wording]
) -> list[list[str]]:
    """Return the evidence for a glossary's answers, which falls back on the senses' definitions.

    Args:
        scorer: The scorer that gave the answers.
        measures: The measures that it read.
        senses: The sense that was chosen for each occurrence.
        wordings: What `common_wordings` returned for those occurrences.
    """
    return _strongest_grounds(scorer, measures, senses, wordings, fallback="description")


def _strongest_grounds(
    scorer: Scorer, measures: Measures, senses: Labels, wordings: dict[str, Wording], fallback: str
) -> list[list[str]]:
    """Return, for each answer, the reasons of the grounds that raise its chance most.

    Args:
        scorer: The scorer that gave the answers.
        measures: The measures that it read.
        senses: The sense that was chosen for each occurrence.
        wordings: The function that puts each ground into words, by the ground's name.
        fallback: The ground to name for an answer that has no reason, or only the placeholder.
    """
    effects = _ground_effects(scorer, measures, senses)
    evidence = []
    for row, row_effects in enumerate(np.column_stack(list(effects.values())).tolist()):
        ranked = sorted(zip(row_effects, effects, strict=True), reverse=True)
        worded = [wordings[ground](row) for effect, ground in ranked if effect > MIN_GROUND_EFFECT]
        shown = [ground_reasons for ground_reasons in worded if ground_reasons][:MAX_GROUNDS]
        reasons = [reason for ground_reasons in shown for reason in ground_reasons]
        if all(reason == CONTEXT_WORDS for reason in reasons):
            reasons += wordings[fallback](row)
        evidence.append(reasons)
    return evidence


def _ground_effects(scorer: Scorer, measures: Measures, senses: Labels) -> dict[str, Floats]:
    """Return, for each ground, how far it raises the log odds of each occurrence's chosen sense.

    A ground is taken away by giving every sense the mean of its measures, and scoring again.
    """

    def log_odds(inputs: Measures) -> Floats:
        """Return the log odds that the scorer gives to the chosen senses for these measures."""
        chances = scorer.chances(inputs)
        is_chosen = senses[:, None] == np.arange(chances.shape[1])
        return floored_log(chances[is_chosen]) - floored_log((chances * ~is_chosen).sum(axis=1))

    with_all_grounds = log_odds(measures)
    effects = {}
    for ground, names in GROUNDS.items():
        means = {name: _mean_over_senses(measures[name]) for name in names if name in measures}
        if means:
            effects[ground] = with_all_grounds - log_odds(measures | means)
    return effects


def _mean_over_senses(values: Floats) -> Floats:
    """Replace each value in an array of shape (occurrences, senses) with the mean of its row."""
    return np.broadcast_to(values.mean(axis=1, keepdims=True), values.shape)


def common_wordings(
    compiled: CompiledTarget,
    occurrences: Sequence[Occurrence],
    seed_distances: Labels,
    senses: Labels,
    link: WordNetLink | None,
    prediction: WordNetPrediction | None,
) -> dict[str, Wording]:
    """Return a function that words each ground which both the encoder and a glossary can name.

    Args:
        compiled: The target.
        occurrences: Some of its occurrences.
        seed_distances: How many tokens from the target each seed fires in each of them, or 0.
        senses: The sense that was chosen for each of them.
        link: The link from the target's senses to WordNet, if there is one.
        prediction: The WordNet tagger's prediction for the occurrences, if there is one.
    """
    target = compiled.target
    wordings: dict[str, Wording] = {
        "seeds": lambda row: _seed_reasons(compiled, seed_distances[row], senses[row]),
        "description": lambda row: _definition_reasons(target, senses[row]),
    }
    if prediction:
        wordings["part of speech"] = lambda row: _part_of_speech_reasons(
            target, senses[row], prediction.kinds[row]
        )
    if prediction and link:
        candidates = prediction.candidates
        likeliest_synsets = (prediction.synsets * link.chances.T[senses]).argmax(axis=1)
        wordings["phrase"] = lambda row: _phrase_reasons(link, occurrences[row])
        wordings["dictionary"] = lambda row: [_synset_reason(candidates, likeliest_synsets[row])]
    return wordings


def _seed_reasons(compiled: CompiledTarget, distances: Labels, sense: int) -> list[str]:
    """Name each seed of this sense that fires in one occurrence.

    `distances` says how many tokens from the target each seed fires, with 0 for one that does not.
    It may be padded with zeros.
    """
    return [
        seed.feature(distance).describe("")
        for seed, distance in zip(compiled.patterns, distances.tolist(), strict=False)
        if distance and seed.sense == sense
    ]


def _definition_reasons(target: Target, sense: int) -> list[str]:
    """Quote the chosen sense's definition, or for `other` say that no listed definition fits."""
    if definition := target.senses[sense].definition:
        return [f"like the definition {_quoted(definition)}"]
    if sense == target.other and any(listed.definition for listed in target.senses):
        return ["unlike every listed definition"]
    return []


def _training_reason(word: WordModel, sense: int) -> str:
    """Say that an occurrence is like a sense's training contexts, or for `other` like none."""
    if sense == word.target.other:
        return UNLIKE_EVERY_SENSE
    return f"like the training contexts of '{word.senses[sense]}'"


def _part_of_speech_reasons(target: Target, sense: int, pos_chances: Floats) -> list[str]:
    """Name the likeliest part of speech other than the target's, if the answer is `other`.

    `pos_chances` is one row of `WordNetPrediction.kinds`, which starts with the chances of the
    parts of speech in POS_LETTERS.
    """
    if sense != target.other:
        return []
    pairs = zip(pos_chances.tolist(), POS_LETTERS, strict=False)
    _, likeliest = max((chance, pos) for chance, pos in pairs if pos != target.pos)
    article = "an" if likeliest.startswith("a") else "a"
    return [f"used as {article} {likeliest}"]


def _phrase_reasons(link: WordNetLink, occurrence: Occurrence) -> list[str]:
    """Name the WordNet phrase, such as "arms race", that the occurrence is part of, if any."""
    phrase = link.phrase_of(occurrence)
    return [f"WordNet's entry for '{phrase.replace('_', ' ')}'"] if phrase else []


def _synset_reason(candidates: Sequence[WordNetSense], index: int) -> str:
    """Quote WordNet's definition of a candidate. The index after the last one stands for a name."""
    if index == len(candidates):
        return "used as a name"
    return f"WordNet: {_quoted(get_inventory().synset(candidates[index].synset).definition)}"


def _quoted(text: str) -> str:
    """Put the text in double quotes, and cut it off with "..." if it is long."""
    if len(text) > QUOTED_CHARACTERS:
        text = text[:QUOTED_CHARACTERS] + "..."
    return f'"{text}"'
