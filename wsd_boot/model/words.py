"""What a model holds for one learned word: `WordModel`, and the parts that it is made of."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.vectors import unit_length
from wsd_boot.learners.prediction import Floats, Labels, softmax
from wsd_boot.model.descriptions import Descriptions, measures_of_target
from wsd_boot.model.dictionary import Dictionary
from wsd_boot.model.parameters import ReadOnlyArrays, Rules, SenseProfiles
from wsd_boot.model.scorer import Measures, Scorer, log_chance
from wsd_boot.model.wordnet_link import WordNetLink
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.seeds.targets import Target
from wsd_boot.settings import Settings
from wsd_boot.text.features import Feature, Template

NEVER_SURE = 2.0
"""A threshold that no confidence reaches, for a word that always goes to the encoder."""
SIMILAR_LINES = 1
"""The number of similar training lines that an answer's evidence quotes."""
EXCERPT_WORDS = 6
"""A quoted line is cut to about this many words on each side of the target."""
EXAMPLE_POWER = 4
"""The cosine with a labelled example is raised to this power, so that only a close match counts."""
TYPICAL_WORDS = 3
"""The number of typical lemmas that are listed for each sense."""
SEARCHED_RULES = 1000
"""The typical lemmas are looked for among this many of the best rules."""

Line = tuple[str, str, str]
"""The left context, the target and the right context of an occurrence."""


@dataclass(frozen=True)
class EncoderHead(ReadOnlyArrays):
    """The linear maps that one word applies to an occurrence's contextual vector."""

    weights: NDArray[np.float32]
    """The weights of a softmax classifier of the senses, of shape (dimensions, senses)."""
    bias: NDArray[np.float32]
    """That classifier's bias for each sense."""
    centre: NDArray[np.float32]
    """The mean of the training vectors."""
    axes: NDArray[np.floating]
    """The training vectors' first principal axes, of shape (dimensions, axes)."""
    first_weights: NDArray[np.float32] | None = None
    """The weights of a regression that imitates the chances the scorer gave before the bootstrap."""
    first_bias: NDArray[np.float32] | None = None
    """That regression's bias for each sense."""

    def predict(self, vectors: NDArray[np.float32]) -> Floats:
        """Return the classifier's probability of each sense, of shape (vectors, senses)."""
        return softmax(vectors.astype(np.float64) @ self.weights + self.bias)

    def project(self, vectors: NDArray[np.float32]) -> Floats:
        """Project contextual vectors onto the principal axes, where `TrainingSample.points` lie."""
        return (vectors - self.centre).astype(np.float64) @ self.axes


@dataclass(frozen=True)
class TrainingSample(ReadOnlyArrays):
    """Some of a word's training occurrences, as they were labelled at the end. Each has a row."""

    lines: tuple[Line, ...]
    """The text of each occurrence. It is empty when the model keeps no text."""
    senses: NDArray[np.int32]
    confidences: NDArray[np.float32]
    rounds: NDArray[np.int32]
    """The round of the bootstrap in which each occurrence got its label. The seeds' round is 0."""
    points: NDArray[np.float16]
    """Each occurrence's coordinates on a few principal axes."""
    is_labelled: NDArray[np.bool_] | None = None
    """Marks the user's labelled examples."""

    def nearest_example(self, points: Floats, sense_count: int) -> Floats:
        """Return how near each point is to the nearest labelled example of each sense, from 0 to 1.

        Args:
            points: What `EncoderHead.project` returned for some occurrences.
            sense_count: The number of senses, and so of columns in the result.
        """
        examples, labels = self.points[self.is_labelled], self.senses[self.is_labelled]
        cosines = unit_length(points) @ unit_length(examples.astype(float)).T
        nearest = [
            cosines[:, labels == sense].max(axis=1, initial=0) for sense in range(sense_count)
        ]
        return np.column_stack(nearest) ** EXAMPLE_POWER

    def most_similar(self, points: Floats, senses: Labels) -> list[list[str]]:
        """Return, for each of some occurrences, excerpts of the nearest lines that have its sense.

        Args:
            points: What `EncoderHead.project` returned for the occurrences.
            senses: The sense of each. An occurrence gets an empty list if no line has its sense.
        """
        sample_points = self.points.astype(np.float64)
        # A point's own length does not change the ranking, so this is the cosine but for that.
        similarity = points @ sample_points.T / (np.linalg.norm(sample_points, axis=1) + 1e-9)
        similarity[senses[:, None] != self.senses] = -np.inf
        nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :SIMILAR_LINES]
        return [
            [_excerpt(*self.lines[line]) for line in lines if np.isfinite(similarity[row, line])]
            for row, lines in enumerate(nearest)
        ]


def _excerpt(left: str, target: str, right: str) -> str:
    """Join a line's three parts, with only the few words on each side that are nearest the target.

    Example:
        >>> _excerpt("a b c d e f g ", "plant", " grows")
        'c d e f g plant grows'
    """
    before = " ".join(left.split(" ")[-EXCERPT_WORDS:])
    after = " ".join(right.split(" ")[:EXCERPT_WORDS])
    return f"{before}{target}{after}".strip()


class SenseSummary(NamedTuple):
    """A row of `Model.summary`, which says what training made of one sense.

    The fields from `wordnet` on are known only for a word that `guided` learned.

    Attributes:
        word: The target.
        sense: The sense's name.
        occurrences: How many of the corpus's occurrences have this sense.
        seeded: How many were given it by a seed or a labelled example.
        labelled: How many the learner labelled with it.
        top_rules: Its most distinctive rules.
        wordnet: The WordNet synsets that it was taken to mean, as "name: definition".
        contradictions: A sentence for each of its seeds, or its definition, that contradicts the rest.
        expected_accuracy: The share of the whole word's answers that should be right.
        advice: The one thing to do next for the whole word.
    """

    word: str
    sense: str
    occurrences: int
    seeded: int
    labelled: int
    top_rules: list[str]
    wordnet: tuple[str, ...] = ()
    contradictions: tuple[str, ...] = ()
    expected_accuracy: float | None = None
    advice: str | None = None


@dataclass(frozen=True)
class Verdict:
    """Training's judgement of how well one word was learned, and what the user should do next."""

    expected_accuracy: float
    """The share of the word's answers that should be right, on text like the training text."""
    advice: str
    """The one thing to do next."""
    is_doubtful: bool
    """Whether the model should not be relied on before the advice is taken."""
    wordnet: tuple[tuple[str, ...], ...]
    """For each sense, the WordNet synsets that it was taken to mean, as "name: definition"."""
    contradictions: tuple[tuple[str, ...], ...]
    """For each sense, a sentence about each seed or definition that contradicts the rest."""

    @property
    def doubts(self) -> str:
        """A message that says why the word is doubtful, and what to do about it."""
        reasons = [sentence for sentences in self.contradictions for sentence in sentences]
        if not reasons:
            reasons = [
                f"Expect only about {self.expected_accuracy:.0%} of its answers to be right."
            ]
        return " ".join([*reasons, self.advice])


@dataclass(frozen=True)
class TrainingLog:
    """A record of how one word's training went, for the summary, the report and the scorer."""

    occurrences: int
    """How many times the corpus has the word."""
    seeded: tuple[int, ...]
    """For each sense, how many occurrences a seed or a labelled example gave it."""
    labelled: tuple[int, ...]
    """For each sense, how many occurrences the learner labelled with it."""
    history: tuple[tuple[int, float | None, float | None, int, int], ...]
    """A row for each round that is kept.

    A row has the round's number, Abney's objectives H and K (None if not finite), the number of
    examples that had a label, and the number whose label changed.
    """
    stopped: str
    """Why the learner stopped."""
    seeds: tuple[tuple[int, int], ...] = ()
    """For each seed, its hits and how many of them ended with another sense. Format 1 lacks these."""
    answered: tuple[int, ...] = ()
    """For each sense, how many occurrences have it in the end. Formats 1 and 2 lack these."""
    measures: dict[str, list[float]] = field(default_factory=dict)
    """What the scorer is told of how training went: a value for each sense, by the measure's name."""
    verdict: Verdict | None = None
    """Training's judgement of the result. Only `guided` gives one."""
    fingerprints: tuple[int, ...] = field(default=(), repr=False)
    """The `Occurrence.fingerprint` of each labelled example, so that no audit counts it as a test."""


@dataclass(frozen=True)
class WordModel:
    """Everything that a model learned about one word.

    The fields that may be None are None for a word that one of Abney's variants learned. A word
    from a model of an earlier format lacks some of them too.
    """

    compiled: CompiledTarget
    """The target, with its forms and seeds spelt out."""
    rules: Rules
    head: EncoderHead | None
    sample: TrainingSample
    training: TrainingLog
    threshold: float
    """The cascade asks the encoder when the rules' confidence is below this."""
    profiles: SenseProfiles | None = None
    descriptions: Descriptions | None = None
    link: WordNetLink | None = None
    """The link from the senses to WordNet's synsets. It is also None where WordNet cannot help."""
    scorer: Scorer | None = None
    """The network that turns an occurrence's measures into the probability of each sense."""

    @property
    def target(self) -> Target:
        """The word and its senses, as they were declared."""
        return self.compiled.target

    @cached_property
    def senses(self) -> tuple[str, ...]:
        """The names of the senses, in the order in which every array has them."""
        return tuple(self.target.sense_names)

    @property
    def parts(self) -> dict[str, ReadOnlyArrays]:
        """The parts that hold this word's arrays, by the names under which they are saved."""
        parts = {
            "rules": self.rules,
            "head": self.head,
            "sample": self.sample,
            "profiles": self.profiles,
            "descriptions": self.descriptions,
            "link": self.link,
        }
        return {name: part for name, part in parts.items() if part}

    def dictionary(self, settings: Settings) -> Dictionary | None:
        """Return what the WordNet tagger has for this word, if it helped in training."""
        return self.descriptions.dictionary(self.target, settings) if self.descriptions else None

    @cached_property
    def has_no_rival(self) -> bool:
        """Whether all the training text had one sense, so that no rule can tell senses apart."""
        return np.count_nonzero(self.rules.prior) == 1

    @cached_property
    def seed_wordings(self) -> frozenset[str]:
        """Every wording in which evidence can name one of the seeds, such as "'trees' nearby".

        The evidence uses this to avoid naming a seed a second time as a rule.
        """
        features = []
        for seed in self.compiled.patterns:
            # A seed is worded in one way next to the target, and in another further off.
            features += [seed.feature(1), seed.feature(2)]
            if len(seed.tokens) == 1 and seed.anchor is None:
                features += [Feature(Template.NEARBY, form) for form in seed.tokens[0]]
        return frozenset(feature.describe("") for feature in features)

    @cached_property
    def measures(self) -> Measures:
        """The scorer's measures that are the same for every occurrence, such as how training went."""
        measures = measures_of_target(self.target)
        if self.profiles:
            sizes = self.profiles.sizes
            measures |= {"uses": np.log1p(sizes), "share": log_chance(sizes / sizes.sum())}
        return measures | {name: np.array(row) for name, row in self.training.measures.items()}

    @cached_property
    def typical_words(self) -> list[list[str]]:
        """For each sense, a few lemmas that are common in its contexts and rare in the others'.

        If training saw only one sense, they are that sense's commonest lemmas.
        """
        order, senses = self.rules.ranked()
        if self.has_no_rival:
            order = np.argsort(-self.rules.counts, kind="stable")
            senses = np.full(len(order), self.rules.prior.argmax())
        lemmas_by_sense: list[list[str]] = [[] for _ in self.senses]
        for rule in order[:SEARCHED_RULES].tolist():
            template, lemma, _ = self.rules.features[rule]
            if (
                template is Template.NEARBY
                and lemma.isalpha()
                and lemma not in self.compiled.forms.forms
            ):
                lemmas_by_sense[senses[rule]].append(lemma)
        return [lemmas[:TYPICAL_WORDS] for lemmas in lemmas_by_sense]

    def summary(self, top: int = 4) -> list[SenseSummary]:
        """Return a row for each sense, with its counts, its `top` best rules and training's verdict."""
        log = self.training
        ranked_rules, rule_senses = self.rules.ranked()
        rows = []
        for sense, name in enumerate(self.senses):
            sense_rules = ranked_rules[rule_senses[ranked_rules] == sense]
            row = SenseSummary(
                word=self.target.word,
                sense=name,
                occurrences=(log.answered or log.labelled)[sense],
                seeded=log.seeded[sense],
                labelled=log.labelled[sense],
                top_rules=self._describe_rules(sense_rules, top),
            )
            if verdict := log.verdict:
                row = row._replace(
                    wordnet=verdict.wordnet[sense],
                    contradictions=verdict.contradictions[sense],
                    expected_accuracy=verdict.expected_accuracy,
                    advice=verdict.advice,
                )
            rows.append(row)
        return rows

    def _describe_rules(self, rules: Labels, count: int) -> list[str]:
        """Describe the first of these rules, and return up to `count` different descriptions."""
        # Several rules can have the same wording, so describe more than are needed.
        features = (self.rules.features[rule] for rule in rules[: 3 * count])
        wordings = dict.fromkeys(feature.describe(self.target.word) for feature in features)
        return list(wordings)[:count]
