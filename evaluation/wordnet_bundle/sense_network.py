"""Train a vector for each ambiguous sense, together with the query network that is scored against it.

The sense network is needed only here. The bundle keeps its outputs, and not its weights.
"""

import random
from collections import defaultdict
from typing import Any, NamedTuple

import torch
from sense_profiles import Centroids, LabelledOccurrences, SenseProfiles
from torch import nn
from torch.nn.functional import cross_entropy, dropout, normalize
from torch_networks import (
    ENCODER_WIDTH,
    SENSE_WIDTH,
    Networks,
    fast_arithmetic,
    minimise,
    perceptron,
)

from wsd_boot.wordnet.bundle import spelling_class
from wsd_boot.wordnet.inventory import Inventory

EPOCHS = 2
BATCH_SIZE = 256
LEARNING_RATE = 7e-4
WEIGHT_DECAY = 1.0
INPUT_DROPOUT = 0.35
"""The dropout rate for an occurrence's target and context vectors."""
WORDNET_TEXT_WEIGHT = 0.5
"""The weight in the loss of an occurrence from WordNet's examples or definitions."""
GLOSS_LOSS_WEIGHT = 0.2
"""The weight of a second loss, for picking an occurrence's gloss among all those of its batch."""
GLOSS_SHARPNESS = 20
"""Multiplies the cosines with the glosses before the softmax of that second loss."""
PCA_STEP = 8
"""The projection starts as the principal axes of one occurrence in this many."""
SUBSAMPLE_ABOVE = 12
"""If a fold has n occurrences of a sense, more than this, an epoch takes sqrt(n × this) of them."""
SUPERSENSES = 45
"""How many broad classes of synsets WordNet has."""
COUNT_COLUMNS = 5
"""The width of `Centroids.log_counts`."""
VIEWS = 6
"""How many gated vectors are summed for a sense: four centroids, its headword and its gloss."""


class SenseChoice(NamedTuple):
    """The candidate senses among which the networks must choose for one training occurrence."""

    rows: list[int]
    """Each candidate's row in `SenseProfiles`."""
    spellings: list[int]
    """Each candidate's `spelling_class`."""
    gold: int
    """The index of the right candidate."""


class Batch(NamedTuple):
    """The occurrences of one training step, which all come from one fold."""

    fold: int
    occurrences: list[int]
    """Their indices in `LabelledOccurrences`."""
    weights: list[float]
    """The weight of each in the loss."""


class SenseNetwork(nn.Module):
    """A network that makes a sense's vector as a weighted sum of several views of the sense.

    The weights (gates) depend on how many occurrences the sense has, so that a rare sense can rely
    on its gloss and its relatives.
    """

    def __init__(self, profiles: SenseProfiles, project: nn.Module) -> None:
        """Make an untrained network that shares the query network's layer `project`."""
        super().__init__()
        self.profiles = profiles
        # The method is kept and not the module, or torch would count its weights as this one's too.
        self._project = project.forward
        self.gloss = nn.Linear(profiles.glosses.shape[1], SENSE_WIDTH, bias=False)
        self.context = nn.Linear(ENCODER_WIDTH, SENSE_WIDTH, bias=False)
        self.supersense = nn.Embedding(
            SUPERSENSES, SENSE_WIDTH, _weight=torch.zeros(SUPERSENSES, SENSE_WIDTH)
        )
        self.gates = perceptron(COUNT_COLUMNS, 32, VIEWS, dropout=0)
        self.prior = perceptron(COUNT_COLUMNS, 32, 2, dropout=0)

    def forward(self, rows: Any, centroids: Centroids) -> tuple[Any, Any, Any]:
        """Compute the vectors and biases of the senses in some rows of the profiles.

        Returns:
            The senses' vectors, shape (rows, `SENSE_WIDTH`); their biases in running text and in
            WordNet's own text, shape (rows, 2); and their glosses' unit vectors, shaped as the first.
        """
        profiles = self.profiles
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        glosses = self.gloss(profiles.glosses[profiles.synsets[rows.numpy()]].to(dtype))
        word_tables = (centroids.sense, centroids.synset, centroids.relatives, profiles.headwords)
        views = [
            *(self._project(table[rows].to(dtype)) for table in word_tables),
            glosses,
            self.context(centroids.context[rows].to(dtype)),
        ]
        with torch.autocast("cpu", enabled=False):
            log_counts = centroids.log_counts[rows]
            # A query has unit length, so the factors 4 and 8 set the scale of the scores.
            gates = 4 * (1 + self.gates(log_counts))
            vectors = 8 * self.supersense(profiles.supersenses[rows])
            for number, view in enumerate(views):
                vectors = vectors + gates[:, number, None] * normalize(
                    view.float(), dim=1, eps=1e-3
                )
            # In running text alone, the bias starts from half the sense's log count in SemCor.
            biases = self.prior(log_counts) + 0.5 * log_counts[:, :1] * torch.tensor([1, 0])
            return vectors, biases, normalize(glosses.float(), dim=1)


class SenseTrainingSet:
    """The labelled occurrences that have several candidate senses, with their batches and losses.

    Attributes:
        choices: The candidates of each such occurrence, by its index.
        groups: The indices of the occurrences of each (fold, sense number).
    """

    def __init__(
        self, occurrences: LabelledOccurrences, profiles: SenseProfiles, inventory: Inventory
    ) -> None:
        """Look up each occurrence's candidates, and keep the occurrences that have a choice."""
        self.occurrences = occurrences
        self.choices: dict[int, SenseChoice] = {}
        self.groups: dict[tuple[int, int], list[int]] = defaultdict(list)
        for index, sense in enumerate(occurrences.senses):
            form, case = occurrences.forms[index], occurrences.cases[index]
            candidates = inventory.candidates(form, sense.pos)
            if sense not in candidates:  # The written form does not lead to the annotated lemma.
                candidates = inventory.candidates(sense.form, sense.pos)
            rivals = [rival for rival in candidates if rival.number in profiles.row_of]
            if len(rivals) > 1 and sense in rivals:
                self.choices[index] = SenseChoice(
                    rows=[profiles.row_of[rival.number] for rival in rivals],
                    spellings=[spelling_class(form, case, rival) for rival in rivals],
                    gold=rivals.index(sense),
                )
                self.groups[occurrences.folds[index], sense.number].append(index)

    def epoch(self, rng: random.Random) -> list[Batch]:
        """Return one epoch's batches, in random order.

        The occurrences of a common sense are subsampled, and weighted up to make up for part of that.
        """
        by_fold: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for (fold, _), group in self.groups.items():
            size = min(len(group), round((SUBSAMPLE_ABOVE * len(group)) ** 0.5))
            weight = (len(group) / size) ** 0.5
            by_fold[fold] += [
                (index, WORDNET_TEXT_WEIGHT if self.occurrences.is_from_wordnet[index] else weight)
                for index in rng.sample(group, size)
            ]
        batches = []
        for fold, weighted in by_fold.items():
            rng.shuffle(weighted)
            for first in range(0, len(weighted), BATCH_SIZE):
                indices, weights = zip(*weighted[first : first + BATCH_SIZE], strict=True)
                batches.append(Batch(fold, list(indices), list(weights)))
        rng.shuffle(batches)
        return batches

    def loss(
        self, batch: Batch, networks: Networks, sense_network: SenseNetwork, centroids: Centroids
    ) -> Any:
        """Return a batch's loss, which is a weighted sum of two cross-entropies.

        The first is for picking each occurrence's sense among its own candidates. The second is for
        picking its gloss among those of all the batch's candidates.
        """
        indices = batch.occurrences
        choices = [self.choices[index] for index in indices]
        sizes = torch.tensor([len(choice.rows) for choice in choices])
        # There is a pair for each candidate of each occurrence. Each distinct sense is computed once.
        candidate_rows = torch.tensor([row for choice in choices for row in choice.rows])
        rows, sense_of_pair = candidate_rows.unique(return_inverse=True)
        occurrence_of_pair = torch.repeat_interleave(sizes)
        with fast_arithmetic():
            vectors, biases, glosses = sense_network(rows, centroids)
            targets = self.occurrences.targets[indices].float()
            contexts = self.occurrences.contexts[indices].float()
            queries = networks.query(
                dropout(targets, INPUT_DROPOUT, networks.training),
                dropout(contexts, INPUT_DROPOUT, networks.training),
            )

        is_from_wordnet = torch.from_numpy(self.occurrences.is_from_wordnet[indices])
        bias_column = is_from_wordnet.long()[occurrence_of_pair]
        spellings = [spelling for choice in choices for spelling in choice.spellings]
        spelling_biases = networks.spelling_bias()[spellings]
        products = (queries[occurrence_of_pair] * vectors[sense_of_pair]).sum(dim=1)
        pair_scores = products + biases[sense_of_pair, bias_column] + spelling_biases
        # Lay the scores out with a row for each occurrence, padded so that the softmax skips gaps.
        scores = torch.full((len(indices), int(sizes.max())), -torch.inf)
        scores[torch.arange(scores.shape[1]) < sizes[:, None]] = pair_scores

        gold = torch.tensor([choice.gold for choice in choices])
        gold_pairs = sizes.cumsum(0) - sizes + gold
        gloss_loss = cross_entropy(GLOSS_SHARPNESS * queries @ glosses.T, sense_of_pair[gold_pairs])
        sense_losses = cross_entropy(scores, gold, reduction="none")
        weights = torch.tensor(batch.weights).float()
        return sense_losses @ weights / BATCH_SIZE + GLOSS_LOSS_WEIGHT * gloss_loss


def train_senses(
    networks: Networks,
    profiles: SenseProfiles,
    training_set: SenseTrainingSet,
    without_fold: list[Centroids],
) -> SenseNetwork:
    """Train the query network in place, together with a new sense network, which is returned.

    `without_fold` has, for each fold, the centroids of all the other folds. An occurrence is scored
    against those, because a user's text will not be part of the centroids either.
    """
    _initialise_query(networks, training_set.occurrences)
    sense_network = SenseNetwork(profiles, networks.project)
    rng = random.Random(0)
    batches = [batch for _ in range(EPOCHS) for batch in training_set.epoch(rng)]
    parameters = [
        *sense_network.parameters(),
        networks.spelling,
        *networks.project.parameters(),
        *networks.topic.parameters(),
        *networks.refine.parameters(),
    ]
    losses = (
        training_set.loss(batch, networks, sense_network, without_fold[batch.fold])
        for batch in batches
    )
    minimise(parameters, losses, len(batches), LEARNING_RATE, WEIGHT_DECAY)
    return sense_network


def _initialise_query(networks: Networks, occurrences: LabelledOccurrences) -> None:
    """Start the query network as a partly whitened PCA of the occurrences' vectors.

    The weights of its other two terms start at zero.
    """
    step = PCA_STEP if len(occurrences.senses) > PCA_STEP * SENSE_WIDTH else 1
    targets = occurrences.targets[::step].float()
    _, singular_values, axes = torch.pca_lowrank(targets, SENSE_WIDTH, niter=4)
    whitening = (singular_values / singular_values.mean()) ** -0.5
    networks.project.weight.data = (axes * whitening).T.contiguous()
    for layer in (networks.topic, networks.refine[-1]):
        nn.init.zeros_(layer.weight)
