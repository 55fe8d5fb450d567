"""Train the small encoder and its networks (the student) to give the teacher's outputs."""

import random
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from teacher import PhraseTargets, Taught, WordTargets
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss
from torch_networks import ENCODER_WIDTH, Networks, fast_arithmetic
from transformers import AutoModel

from wsd_boot.encoding.encoder import LONGEST_ROW, SPECIAL_TOKENS, Encoder, batches, tokenise
from wsd_boot.wordnet.bundle import Bundle

BATCH_TOKENS = 768
"""About this many tokens go through the network at once."""
BATCHES_PER_STEP = 8
"""A batch's segments all have one length, and mostly one source. So a step sums several batches."""
MATRIX_RATE = 1e-3
"""The peak learning rate of the transformer's matrices, which Muon updates."""
OTHER_RATE = 2e-3
"""The peak learning rate of all other weights, which AdamW updates."""
WEIGHT_DECAY = 0.05
WARM_UP = 0.02
"""The learning rates rise for this share of the steps, and then fall to 0."""
LOSS_WEIGHTS = {"vector": 1.0, "query": 2.0, "sense": 1.0, "kind": 0.5, "phrase": 1.0}
"""The weight of each term of the loss. `Imitator.loss` describes the terms."""
UNAMBIGUOUS_WEIGHT = 0.3
"""The weight of a word's query if it has no choice of senses, as a function word has none."""


class Batch(NamedTuple):
    """Some segments that have the same number of tokens."""

    ids: Any
    """The token ids, shape (segments, tokens)."""
    spans: Any
    """Where each word starts and ends among the tokens of all the segments, shape (words, 2)."""
    taught: list[Taught]


class Imitator(nn.Module):
    """New networks for an encoder's word vectors, and the loss that makes them imitate the teacher's.

    Args:
        width: The size of a word's vector.
        bundle: The teacher's bundle, whose senses' vectors the networks share.
    """

    def __init__(self, width: int, bundle: Bundle) -> None:
        super().__init__()
        self.networks = Networks(width)
        self.networks.spelling.data = torch.from_numpy(bundle.networks.weights["spelling"])
        self.to_teacher = nn.Linear(width, ENCODER_WIDTH)
        self._bundle = bundle

    def loss(self, vectors: Any, taught: list[Taught]) -> Any:
        """Return the loss of some segments, summed over their words, given those words' vectors.

        Its terms compare the networks with the teacher in a word's vector (through a linear map),
        its query, its chances of each sense, its kind, and whether a phrase is meant.
        """
        networks = self.networks
        words = _joined(WordTargets, [item.words for item in taught])
        phrases = _joined(PhraseTargets, [item.phrases for item in taught])
        sizes = torch.tensor([len(item.segment.words) for item in taught])
        starts = sizes.cumsum(0) - sizes
        phrase_counts = torch.tensor([len(item.phrases.words) for item in taught])
        phrase_rows = phrases.words + starts.repeat_interleave(phrase_counts)[:, None]

        contexts = _span_means(vectors, torch.stack([starts, starts + sizes], dim=1))
        queries = networks.query(vectors, contexts.repeat_interleave(sizes, dim=0))
        kinds = networks.kind(torch.cat([vectors, words.facts], dim=1))
        taken = networks.phrase(torch.cat([vectors[phrase_rows].flatten(1), phrases.facts], dim=1))

        has_choice = words.chances.any(dim=1)
        cosines = (queries * words.queries).sum(dim=1)
        # A score is linear in the query, so the student's is the teacher's plus a difference.
        differences = (queries - words.queries)[has_choice, None]
        sense_vectors = self._sense_vectors(words.senses[has_choice])
        scores = words.scores[has_choice] + (sense_vectors * differences).sum(dim=2)
        imitation = self.to_teacher(vectors).float()
        terms = {
            "vector": mse_loss(imitation, words.vectors.float()) * len(vectors),
            "query": ((1 - cosines) * torch.where(has_choice, 1, UNAMBIGUOUS_WEIGHT)).sum(),
            "sense": cross_entropy(scores, words.chances[has_choice], reduction="sum"),
            "kind": cross_entropy(kinds.float(), words.kinds.float(), reduction="sum"),
            "phrase": cross_entropy(taken.float(), phrases.chances.float(), reduction="sum"),
        }
        return sum(LOSS_WEIGHTS[name] * term for name, term in terms.items())

    def _sense_vectors(self, senses: Any) -> Any:
        """Return the vectors whose products with a query are the senses' scores, less their priors."""
        bundle, numbers = self._bundle, senses.numpy()
        scales = bundle.calibration.sharpness * bundle.senses["scale"][numbers].astype(np.float32)
        return torch.from_numpy(bundle.vectors[bundle.senses["row"][numbers]] * scales[..., None])


class Student(Imitator):
    """A pretrained transformer that is trained together with its networks. Its embeddings are not."""

    def __init__(self, base: Encoder, bundle: Bundle) -> None:
        super().__init__(base.runtime.width, bundle)
        self.networks.eval()  # There is too much text to need dropout.
        self.transformer = AutoModel.from_pretrained(
            base.checkpoint.folder,
            add_pooling_layer=False,
            attn_implementation="eager",  # On a CPU, the default's backward pass is far slower.
        )
        self.transformer.embeddings.requires_grad_(False)

    def word_vectors(self, batch: Batch) -> Any:
        """Return each word's vector, which is the mean of its tokens' states in the last layer."""
        states = self.transformer(batch.ids).last_hidden_state.flatten(0, 1)
        return _span_means(states, batch.spans)


def _span_means(rows: Any, spans: Any) -> Any:
    """Return the mean of the rows in each (start, end) span."""
    starts, ends = spans.T
    sizes = ends - starts
    offsets = sizes.cumsum(0) - sizes
    members = torch.arange(sizes.sum()) + (starts - offsets).repeat_interleave(sizes)
    return nn.functional.embedding_bag(members, rows, offsets, mode="mean")


def _joined(kind: type, targets: list[Any]) -> Any:
    """Join several segments' targets into one tuple of this kind, whose fields are tensors."""
    return kind(*(torch.from_numpy(np.concatenate(field)) for field in zip(*targets, strict=True)))


def tokenised(taught: list[Taught], base: Encoder) -> list[Batch]:
    """Make a batch of one for each segment. One that is too long for the network is left out."""
    singles = []
    for item in taught:
        rows = tokenise([item.segment.passage], base.tokenizer, LONGEST_ROW - SPECIAL_TOKENS)
        if len(rows) == 1:
            (row,) = rows
            spans = np.array([(start, end) for _, start, end in row.spans])
            singles.append(Batch(row.ids, spans, [item]))
    return singles


def epoch(singles: list[Batch], rng: random.Random) -> Iterator[Batch]:
    """Yield all the results of `tokenised` once, joined into larger batches in a random order."""
    groups = list(batches(rng.sample(singles, len(singles)), BATCH_TOKENS))
    for group in rng.sample(groups, len(groups)):
        starts = accumulate((len(single.ids) for single in group), initial=0)
        spans = [single.spans + start for single, start in zip(group, starts, strict=False)]
        yield Batch(
            ids=torch.from_numpy(np.array([single.ids for single in group])),
            spans=torch.from_numpy(np.concatenate(spans)),
            taught=[single.taught[0] for single in group],
        )


def train(student: Student, all_batches: list[Batch]) -> Iterator[float]:
    """Train the student on some batches in order, and yield the share done after each step."""
    matrices = [weight for weight in student.transformer.encoder.parameters() if weight.ndim == 2]
    others = [weight for weight in student.parameters() if weight not in set(matrices)]
    optimisers = [
        torch.optim.Muon(matrices, MATRIX_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, OTHER_RATE, (0.9, 0.98), weight_decay=0, fused=True),
    ]
    steps = len(all_batches) // BATCHES_PER_STEP

    def rate_factor(step: int) -> float:
        return min((step + 1) / (WARM_UP * steps), 1 - step / steps)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate_factor) for each in optimisers]
    for step in range(steps):
        for batch in all_batches[step * BATCHES_PER_STEP :][:BATCHES_PER_STEP]:
            with fast_arithmetic():
                loss = student.loss(student.word_vectors(batch), batch.taught)
            (loss / (BATCH_TOKENS * BATCHES_PER_STEP)).backward()
        nn.utils.clip_grad_norm_(student.parameters(), 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        yield (step + 1) / steps
