"""Fit a `Scorer` to lessons, by gradient descent on the log loss."""

import numpy as np
import torch
from lessons import Lesson

from wsd_boot.model.scorer import Scorer, values_and_leads

BATCH = 512
RATE = 6e-3
DECAY = 0.5
NOISE = 0.25
"""The spread of the noise that is added to each standardised input. Words are few, so it is high."""


class Table:
    """All the lessons' inputs, standardised, with a row for each pair of an example and a sense."""

    def __init__(self, lessons: list[Lesson], left_out: tuple[str, ...]) -> None:
        self.names = sorted({name for lesson in lessons for name in lesson.names} - set(left_out))
        self.present = np.array([[name in one.names for name in self.names] for one in lessons])
        pairs = np.array([one.right.size for one in lessons])
        inputs = np.zeros((pairs.sum(), len(self.names), 2), np.float16)
        for one, present, end in zip(lessons, self.present, pairs.cumsum(), strict=True):
            own = {n: one.values[..., one.names.index(n)] for n in self.names if n in one.names}
            inputs[end - one.right.size : end, present] = values_and_leads(own).reshape(
                -1, len(own), 2
            )
        some, is_known = (
            inputs[::11].astype(float),
            self.present.repeat(pairs, axis=0)[::11, :, None],
        )
        self.mean = some.mean(axis=0, where=is_known)
        self.spread = some.std(axis=0, where=is_known)
        self.spread[self.spread < 1e-4] = np.inf
        self.inputs = torch.from_numpy(inputs)
        self.right = torch.from_numpy(
            np.concatenate([one.right.ravel() for one in lessons])
        ).float()
        self.weights = torch.from_numpy(np.concatenate([one.weights for one in lessons]))
        self.lesson = torch.repeat_interleave(torch.tensor([len(one.right) for one in lessons]))
        self.senses = torch.tensor([one.right.shape[1] for one in lessons])[self.lesson]
        self.starts = self.senses.cumsum(0) - self.senses


def fit_scorer(
    lessons: list[Lesson], hidden: int, steps: int, left_out: tuple[str, ...] = ()
) -> Scorer:
    """Fit a scorer with this many hidden units, which reads every measure but those `left_out`."""
    torch.manual_seed(0)
    table = Table([lesson for lesson in lessons if len(lesson.right)], left_out)
    inputs = torch.randn(len(table.names), 3, 1 + hidden) * 0.08
    inputs[:, 2], inputs[:, :, 0] = 0, 0
    inputs, outputs = inputs.requires_grad_(), (torch.randn(hidden) * 0.05).requires_grad_()
    optimiser = torch.optim.AdamW([inputs, outputs], RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    mean, spread, present = (
        torch.tensor(a).float() for a in (table.mean, table.spread, table.present)
    )
    for examples in torch.multinomial(table.weights, steps * BATCH, True).view(steps, BATCH):
        senses = table.senses[examples]
        is_sense = torch.arange(senses.max()) < senses[:, None]
        owner, sense = is_sense.nonzero(as_tuple=True)
        rows, known = table.starts[examples][owner] + sense, present[table.lesson[examples]][owner]
        x = (table.inputs[rows].float() - mean) / spread
        x = (x + NOISE * torch.randn(BATCH, *mean.shape)[owner]) * known[..., None]
        sums = x.flatten(1) @ inputs[:, :2].flatten(0, 1) + known @ inputs[:, 2]
        scores = sums[:, 0] + torch.nn.functional.softplus(sums[:, 1:]) @ outputs
        logs = torch.full(is_sense.shape, -1e4).masked_scatter(is_sense, scores).log_softmax(1)
        right = torch.zeros(is_sense.shape).masked_scatter(is_sense, table.right[rows])
        if lessons[0].stage == "link":
            loss = -(logs * right).sum(1).mean()
        else:
            loss = -(logs - 1e4 * (1 - right)).logsumexp(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    # The standardisation is folded into the weights.
    weights = inputs.detach().numpy().astype(float)
    weights[:, :2] /= table.spread[..., None]
    weights[:, 2] -= np.einsum("mk,mkh->mh", table.mean, weights[:, :2])
    return Scorer(tuple(table.names), weights.astype(np.float32), outputs.detach().numpy())


def judge(scorer: Scorer, lesson: Lesson) -> tuple[float, float]:
    """Return the scorer's accuracy and log loss on a lesson."""
    chances = scorer.chances(dict(zip(lesson.names, np.moveaxis(lesson.values, 2, 0), strict=True)))
    hits = lesson.right[np.arange(len(chances)), chances.argmax(axis=1)]
    losses = -np.log((chances * lesson.right).sum(axis=1) + 1e-6)
    return np.average(hits, weights=lesson.weights), np.average(losses, weights=lesson.weights)
